// In a slot, each of a job's files is a small text file that says where the real one is.
#ifndef STARSIFT_BOINC_CLIENT_LOGICAL_NAMES_H
#define STARSIFT_BOINC_CLIENT_LOGICAL_NAMES_H

#include <stdio.h>

#include "boinc/client/api.h"
#include "cli/options.h"

enum { OTHER_FILE_COUNT = 8 };

struct physical_names {
    const struct api *api;
    char of_stars[FILENAME_MAX], of_others[OTHER_FILE_COUNT][FILENAME_MAX];
};

// Points every file name in the options at the real file's, which is kept in `names`; that of the
// stars follows as the workunit is read. A task always gets a result file.
bool resolve_logical_names(const struct api *api, struct options *options,
                           struct physical_names *names, struct starsift_error *error);

#endif
