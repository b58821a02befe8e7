// What a campaign's work costs, in seconds on one core of the server. A task's estimate and its
// credit follow from that alone, whichever processor it is for.
#ifndef STARSIFT_BOINC_SERVER_COSTS_H
#define STARSIFT_BOINC_SERVER_COSTS_H

#include "input/workunit.h"

// So many such cores do the work of a fast GPU: an H100 against an EPYC's, from the tasks that
// docs/campaigns.md has timed.
enum { GPU_CORES_ON_SAMPLES = 6, GPU_CORES_ON_EXACT_SETS = 115 };
int gpu_cores_on_searches(const struct workunit *workunit);

struct search_cost {
    double scout_seconds, finalist_seconds; // each; zero until they are timed
};

// The mean over a sample of the workunit's sets.
bool time_sets(const struct workunit *workunit, double *set_seconds, struct starsift_error *error);
bool time_search(const struct workunit *workunit, struct search_cost *cost,
                 struct starsift_error *error);

double search_seconds(struct search_cost cost, int start_count);
double sample_seconds(struct search_cost cost, double set_seconds, int stream_count,
                      int draw_count);

#endif
