// The library's calls, for the workunit of one stripe.
#ifndef STARSIFT_LIBRARY_STRIPE_H
#define STARSIFT_LIBRARY_STRIPE_H

#include "engine/soundness.h"
#include "library/handle.h"

enum { WINDOW_SETS = 1024 }; // put to the engine at a time

struct stripe {
    struct workunit workunit; // derived from the given one
    union parameters window[WINDOW_SETS], gradients[WINDOW_SETS];
    struct set_result results[WINDOW_SETS];
    struct engine *engine;       // if it has stars
    struct engine *reduced;      // for the gradients, if that is on the grid
    struct engine *bulk;         // on a GPU, for calls that repay its start, if those have none
    bool lacks_gpu;              // none could be had for that
    struct soundness *soundness; // made for the first judgement
    bool is_covered;             // the stars are known to fill the area
};

// On a GPU where the command would take one for so many sets. NULL on failure.
struct engine *stripe_engine_for(struct starsift *starsift, size_t set_count, bool gradients,
                                 struct starsift_error *error);

// The given workunit with this set, and with stars of its own, chosen so. It borrows the names.
// Free it after a failure too.
bool derive_workunit(struct workunit *derived, const struct workunit *given,
                     enum star_choice choice, const double *set, const struct warnings *warnings,
                     struct starsift_error *error);
void derived_free(struct workunit *derived);

// The members of `stripe_kind`.
void stripe_describe(struct starsift *starsift, struct inquiry *inquiry);
bool stripe_simulate(struct starsift *starsift, const double *set, struct drawing drawing,
                     struct starsift_error *error);
bool stripe_evaluate(struct starsift *starsift, const double *sets, size_t count,
                     struct answers answers, struct starsift_error *error);
bool stripe_check_coverage(struct starsift *starsift, const double *set,
                           struct starsift_error *error);
bool stripe_memberships(struct starsift *starsift, const double *set, double *rows,
                        struct starsift_error *error);
bool stripe_map(struct starsift *starsift, struct inquiry *inquiry, double cell_size,
                struct starsift_error *error);
bool stripe_fit(struct starsift *starsift, struct inquiry *inquiry, struct fit_options options,
                struct starsift_error *error);
bool stripe_sample(struct starsift *starsift, struct inquiry *inquiry,
                   struct sample_options options, struct starsift_error *error);

#endif
