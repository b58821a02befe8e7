// Holds a result against the workunit itself: is it for this work, and are its figures true?
#ifndef STARSIFT_RESULT_VERIFICATION_H
#define STARSIFT_RESULT_VERIFICATION_H

#include "result/result.h"
#include "run/run.h"

struct verification {
    // The caller's part.
    double tolerance;   // of each fitness, absolute
    size_t sample_size; // how many sets to recompute; 0: all
    uint64_t seed;      // picks the sample; whoever can guess it can cheat on the rest
    struct settings settings;

    // What was done, also if the result is then refused.
    size_t checked_count;
    size_t *checked_sets; // ascending, from 0; the caller frees them
    double largest_difference;
};

// Fails with STARSIFT_REFUSED if the result does not hold. Reads and writes no checkpoint.
bool result_verify(const struct result *result, const struct workunit *workunit,
                   const struct host *host, struct verification *verification,
                   struct starsift_error *error);

// A sound set within the workunit's bounds, and our own figure for it.
struct checked_set {
    double fitness; // FAILED_FITNESS if there is no such set
    double values[MAX_PARAMETERS];
    struct flaw flaw; // of a set that would have been the best, if it is of the model

    // For a search.
    int inner_count;  // of the values, those that no bound or jump holds in place
    bool is_at_start; // it was given a start, and gained nothing on it
};

// The same for a server, on one core and at a cost that no host can raise: it recomputes the best
// set of a result file, and a random sample of its other sets, its climbs or its draws.
bool result_audit(const struct result *result, const struct workunit *workunit,
                  struct checked_set *best, struct starsift_error *error);

// On one core. If it is `of_background`, only whether the grid normalises that.
bool flaw_of_set(const struct workunit *workunit, const double *set, bool of_background,
                 struct flaw *flaw, struct starsift_error *error);

#endif
