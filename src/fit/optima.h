// The places where a search's climbs have ended, and how they compare.
#ifndef STARSIFT_FIT_OPTIMA_H
#define STARSIFT_FIT_OPTIMA_H

#include "fit/climb.h"
#include "fit/objective.h"

enum { MAX_OPTIMA = 256 };

// Where some climbs ended on the coarse lattice, and what came of that. If that lattice scored it
// far too well, its coarse fitness is the fine one's opinion.
struct optimum {
    union parameters parameters; // at the last stage that it has been through
    int stage;
    double fitness[STAGE_COUNT]; // FAILED_FITNESS at a stage that it skipped or has not reached
    double pressure;             // as climb_pressure, on its last lattice
    double shares[STAGE_EXACT];  // tells optima of equal fitness apart
    int starts, fresh_starts;    // that ended there; fresh ones owe nothing to earlier ones
    int is_due;                  // it is to go on to the next stage
    struct flaw flaw;            // of its exact climb
};

struct optima {
    int count;
    struct optimum list[MAX_OPTIMA];
};

extern const struct optimum unclimbed;

// Notes where a finished climb has taken it.
void optimum_record(struct optimum *optimum, enum stage stage, const struct climb *climb,
                    const struct climb_rules *rules);

// How high it may turn out to be.
double optimum_promise(const struct optimum *optimum);

// Fitnesses on a lattice that differ by less than this count as one.
double same_height(const struct space *space, enum stage stage);

// A full list gives up its least promising, unless that is still needed. NULL if there is no room.
struct optimum *optima_add(struct optima *optima, const struct optimum *optimum);

// Another that is the same at this one's stage, or NULL. `highest` is as optima_highest.
struct optimum *optima_find_equal(struct optima *optima, const struct optimum *optimum,
                                  const struct space *space, double highest);

// The highest of those that have been climbed exactly, or NULL.
const struct optimum *optima_best(const struct optima *optima);

// Whether an optimum bears out the best.
bool optimum_confirms(const struct optimum *optimum, const struct optimum *best,
                      const struct space *space);

// The best fitness at a stage, as far as the next stage has borne it out.
double optima_highest(const struct optima *optima, enum stage stage);

// Lists them from the most promising down, and returns their number.
int optima_rank(const struct optima *optima, const struct optimum **ranked);

#endif
