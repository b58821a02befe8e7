// The other optima that come near a fit's: those that its search met, mirror images, and what a
// short search around it finds.
#ifndef STARSIFT_FIT_RIVALS_H
#define STARSIFT_FIT_RIVALS_H

#include "fit/search.h"

enum { MAX_RIVALS = 24 };

#define RIVAL_MARGIN 20.0 // in ln L

struct rival {
    union parameters parameters; // with its streams in the fit's order, if their bounds allow
    double fitness;              // exact
    double margin;               // in ln L, below the fit; negative if it is better
    uint32_t mirrored;           // a bit for each stream, if mirror images are all that differs
    int changed;                 // the stream that differs most
};

struct rivals {
    bool are_known;
    size_t evaluations;
    int count;
    struct rival list[MAX_RIVALS]; // from the highest down
};

// Of the search's best. `explores` adds starts of its own, for a search that had none. They stay
// unknown if the objective is stopped.
bool rivals_find(struct rivals *rivals, const struct search *search, struct objective *objective,
                 bool explores, struct starsift_error *error);

#endif
