// A BOINC project's folder, and the programs in its bin/.
#ifndef STARSIFT_BOINC_SERVER_PROJECT_H
#define STARSIFT_BOINC_SERVER_PROJECT_H

#include <limits.h>

#include "base/error.h"

// The status of whatever is neither the caller's fault nor a volunteer's.
#define SERVER_FAULT STARSIFT_CANNOT_WRITE

// Gives the error that status. Always false.
static inline bool blame_server(struct starsift_error *error)
{
    error->status = SERVER_FAULT;
    return false;
}

struct project {
    char folder[PATH_MAX];
};

// With `folder` NULL, it looks where BOINC's own programs do.
bool project_find(struct project *project, const char *folder, struct starsift_error *error);

struct project_path {
    char text[PATH_MAX + 2 * NAME_MAX];
};

struct project_path project_path(const struct project *project, const char *name);

// Waits until no other command is changing the project's work, and keeps them out until this
// process ends, however it ends.
bool project_lock(const struct project *project, struct starsift_error *error);

// The start of what a program wrote to either stream.
struct program_output {
    char text[PATH_MAX];
};

// Runs bin/WORDS[0] in the project's folder, with no shell. The words end with NULL. It fails
// unless the program exits with 0.
bool project_run(const struct project *project, const char *const *words,
                 struct program_output *output, struct starsift_error *error);

#endif
