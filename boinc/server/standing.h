// How far a campaign has come: its tasks, and its best fits.
#ifndef STARSIFT_BOINC_SERVER_STANDING_H
#define STARSIFT_BOINC_SERVER_STANDING_H

#include "boinc/server/campaign.h"

struct task_counts {
    int64_t all, unsent, out, valid, failed;
    int64_t searches, follow_ups; // among the valid
};

bool count_tasks(const struct campaign *campaign, struct task_counts *counts,
                 struct starsift_error *error);

// The best set of a valid task.
struct finding {
    int64_t task; // 0 if there is none
    double fitness;
    double set[MAX_PARAMETERS];
};

// The best with a finite fitness under `ceiling`. A set has `width` values.
bool best_finding(const struct campaign *campaign, double ceiling, int width,
                  struct finding *finding, struct starsift_error *error);

// Prints a warning if it may owe its fitness to the grid.
void finding_review(const struct finding *finding, const struct workunit *workunit);

#endif
