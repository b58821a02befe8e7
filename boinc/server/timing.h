// What work costs, from trials on one core of this machine. MilkyWay@home's formula counts every
// cell of the grid, and would be thousands of times too high. Times are the processor's, so a busy
// server gives much the same.
#ifndef STARSIFT_BOINC_SERVER_TIMING_H
#define STARSIFT_BOINC_SERVER_TIMING_H

#include "boinc/server/campaign.h"

// The mean over a sample of the workunit's sets.
bool time_sets(const struct workunit *workunit, double *set_seconds, struct starsift_error *error);

bool time_search(const struct workunit *workunit, struct search_cost *cost,
                 struct starsift_error *error);

double search_seconds(struct search_cost cost, int start_count);

// At least one.
int starts_within(struct search_cost cost, double seconds);

#endif
