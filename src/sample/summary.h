// What draws say of one quantity, and whether to believe it (Vehtari et al. 2021).
#ifndef STARSIFT_SAMPLE_SUMMARY_H
#define STARSIFT_SAMPLE_SUMMARY_H

#include "base/error.h"

struct summary {
    double median;
    double lower, upper;           // hold the central 68%
    double wide_lower, wide_upper; // and 95%
    double r_hat;                  // of ranks, in halves of chains; the worse of bulk and folded
    double effective_draws;        // of the bulk; like r_hat, NaN if the quantity never changes
};

// Draw i of chain c is values[(i * chains + c) * stride]. Each chain must have at least four.
bool summarise_draws(struct summary *summary, const double *values, size_t stride, size_t length,
                     size_t chains, struct starsift_error *error);

#endif
