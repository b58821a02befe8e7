// Holds a claim against the workunit itself: is it for this work, and are its figures true?
#ifndef STARSIFT_RESULT_VERIFICATION_H
#define STARSIFT_RESULT_VERIFICATION_H

#include "result/claim.h"
#include "run/run.h"

struct verification {
    // The caller's part.
    double tolerance;   // of each fitness, absolute
    size_t sample_size; // how many sets to recompute; 0: all
    uint64_t seed;      // picks the sample; whoever can guess it can cheat on the rest
    struct settings settings;

    // What was done, also if the claim is then refused.
    size_t checked_count;
    size_t *checked_sets; // ascending, from 0; the caller frees them
    double largest_difference;
};

// The workunit with the sets that a result file lists in place of its own, if they are of its
// shape. The copy borrows from both, and must not be freed.
struct workunit workunit_with_claimed_sets(const struct workunit *workunit,
                                           const struct claim *claim);

// Fails with STARSIFT_REFUSED if the claim does not hold. Reads and writes no checkpoint.
bool claim_verify(const struct claim *claim, const struct workunit *workunit,
                  const struct host *host, struct verification *verification,
                  struct starsift_error *error);

// Its steps, for a caller that recomputes in another way. The first two fail as it does.
bool claim_is_for(const struct claim *claim, const struct workunit *workunit,
                  struct starsift_error *error);

// A search's best fit, which must lie within the workunit's bounds.
bool admit_found_set(const struct claim *claim, const struct workunit *workunit, double *set,
                     struct starsift_error *error);

// In ascending order. Every choice of `count` sets is equally likely.
void draw_sample(size_t *sample, size_t count, size_t set_count, uint64_t seed);

#endif
