// Hands a campaign's unsent tasks to BOINC, through the project's own create_work.
#ifndef STARSIFT_BOINC_SERVER_SENDING_H
#define STARSIFT_BOINC_SERVER_SENDING_H

#include "boinc/server/campaign.h"

// The caller has the project's lock, and the workunit has its stars. It ends early if the campaign
// is stopped. If it fails or is killed, the next call goes on, and no task becomes two jobs.
bool send_tasks(const struct campaign *campaign, const struct workunit *workunit,
                int64_t *sent_count, struct starsift_error *error);

#endif
