// An evaluation or a fit as a BOINC task, from starting the API to telling the client how it ended.
#ifndef STARSIFT_CLI_TASK_H
#define STARSIFT_CLI_TASK_H

#include "cli/options.h"

// Each returns the exit status, unless BOINC has ended the process.
int task_perform(const struct options *options);
int task_refuse(const struct starsift_error *cause);

#endif
