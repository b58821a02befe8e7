// An evaluation or a fit as a BOINC task, from starting the API to telling the client how it ended.
#ifndef STARSIFT_BOINC_CLIENT_TASK_H
#define STARSIFT_BOINC_CLIENT_TASK_H

#include "cli/options.h"

// Whether the current folder is a slot that a client has prepared.
bool task_is_offered(void);

// Each returns the exit status, unless BOINC has ended the process.
int task_perform(const struct options *options);
int task_refuse(const struct starsift_error *cause);

#endif
