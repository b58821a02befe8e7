// Seeded random workunits, made to reach every variant and awkward corner of the model.
#ifndef STARSIFT_TESTS_RANDOM_WORKUNIT_H
#define STARSIFT_TESTS_RANDOM_WORKUNIT_H

#include "input/workunit.h"

struct count_range {
    int min, max; // both included; small counts are the likelier
};

struct workunit_ranges {
    struct count_range r_steps, mu_steps, nu_steps; // of the stripe and of each cut
    struct count_range convolve;
    struct count_range cuts;
    struct count_range stars;
    struct count_range streams;
    struct count_range sets;
    double sigma_min, sigma_max; // kpc; drawn log-uniformly, with either sign
    double max_sigmas_away;      // of a stream from the grid; past 37 its integral underflows
};

// Every feature, on grids that the reference sums in milliseconds.
extern const struct workunit_ranges small_workunits;

// The same for the same seed and ranges. Release it with workunit_free. Aborts without memory.
void random_workunit(struct workunit *workunit, uint64_t seed,
                     const struct workunit_ranges *ranges);

#endif
