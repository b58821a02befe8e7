// Where the posterior's peaks may lie, from a fit that knew of the priors only their bounds.
#ifndef STARSIFT_SAMPLE_SEEDS_H
#define STARSIFT_SAMPLE_SEEDS_H

#include "fit/rivals.h"
#include "sample/chart.h"

enum { MAX_SEEDS = 96 };

// The best fit, with its streams in the order that the priors favour. Where they favour none, it is
// the workunit's, which does not depend on the search.
union parameters seeds_pattern(const struct priors *priors, const union parameters *best);

// Returns their number. The pattern is the first.
int seeds_list(const struct chart *chart, const struct rivals *rivals, union parameters *list);

#endif
