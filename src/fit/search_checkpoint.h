// Saves a search as it stands, and finds it again. checkpoints/README.md gives the format.
#ifndef STARSIFT_FIT_SEARCH_CHECKPOINT_H
#define STARSIFT_FIT_SEARCH_CHECKPOINT_H

#include "fit/search.h"

// Version 1 held finished climbs alone, under a name with its number of scouts or with none.
enum { VERSION_1_NAMES = 2 };

struct search_checkpoint {
    struct search *search;
    const struct warnings *warnings;
    struct checkpoint_place place; // without a directory if no checkpoints are kept
    struct checkpoint_place old_places[VERSION_1_NAMES];
    int old_place_count;
    double saved_evaluations;
    bool may_save, save_failed;

    // Of a version 1 checkpoint: its best climbs' ends, for the search to adopt.
    bool has_old;
    int old_count, old_starts;
    struct old_climb {
        double fitness;
        union parameters parameters;
    } old_climbs[8];
};

// Resumes the search, which must be fresh, from its checkpoint. False if it has none.
bool search_checkpoint_open(struct search_checkpoint *checkpoint, struct search *search,
                            const struct settings *settings, const struct warnings *warnings);

bool search_checkpoint_is_behind(const struct search_checkpoint *checkpoint);

// Does nothing unless it is behind. A failure costs one warning, not the fit.
void search_checkpoint_save(struct search_checkpoint *checkpoint);
void search_checkpoint_remove(const struct search_checkpoint *checkpoint);

#endif
