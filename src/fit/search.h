// The search for the highest optimum, in two stages. Many scouts climb on a thinned sample of the
// stars. Then finalists climb on all the stars, from the best places that the scouts found.
//
// Each climb follows from the seed and from earlier climbs alone, so those that are finished are
// all the state there is.
#ifndef STARSIFT_FIT_SEARCH_H
#define STARSIFT_FIT_SEARCH_H

#include "fit/climb.h"

enum { MAX_FINALISTS = 8 };

// Where a search starts, by whether that is at random; then NULL.
extern const char *const start_names[];

struct search {
    struct optimiser optimiser;
    struct space space;
    uint64_t seed;
    bool uses_start;        // the workunit's own values are the first scout's and finalist's start
    union parameters start; // within bounds

    struct soundness *soundness; // for the finalists

    size_t scout_count;
    struct climb *scouts;
    size_t finalist_count; // 0 until they are chosen
    struct climb finalists[MAX_FINALISTS];
    union parameters finalist_starts[MAX_FINALISTS];
    const struct climb *origins[MAX_FINALISTS]; // the scout that each continues, or NULL
};

// A scout builds on none of the so many just before it, and can therefore climb beside them.
size_t search_lag(const struct search *search);

// Tasks for workers. Each does nothing if its climb is finished already.
bool search_scout(struct search *search, struct worker *worker, size_t index,
                  struct starsift_error *error);
bool search_refine(struct search *search, struct worker *worker, size_t index,
                   struct starsift_error *error);

void search_choose_finalists(struct search *search);

// The best finalist, else the best scout, else NULL.
const struct climb *search_best(const struct search *search);

// Whether the best is a finalist that has finished its climb.
bool search_has_optimum(const struct search *search);

struct search_tally {
    size_t starts, starts_at_best;
    size_t fresh_starts, fresh_starts_at_best; // those that owe nothing to earlier ones
    size_t evaluations;
};

struct search_tally search_tally(const struct search *search);

#endif
