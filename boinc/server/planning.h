// Decides a campaign's next tasks, and records them as unsent: all of them or none. The caller has
// the project's lock, and the workunit has its stars.
#ifndef STARSIFT_BOINC_SERVER_PLANNING_H
#define STARSIFT_BOINC_SERVER_PLANNING_H

#include "boinc/server/campaign.h"

// As many as the request asks for and the budget allows.
bool plan_searches(struct campaign *campaign, const struct request *request,
                   const struct workunit *workunit, struct starsift_error *error);

// Bundles of the workunit's sets. If these very sets were submitted before, only the bundles that
// failed are planned again.
bool plan_bundles(const struct campaign *campaign, const struct request *request,
                  const struct workunit *workunit, struct starsift_error *error);

#endif
