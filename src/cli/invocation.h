// What a command works on: its options, its workunit, its outputs and its host.
#ifndef STARSIFT_CLI_INVOCATION_H
#define STARSIFT_CLI_INVOCATION_H

#include "base/file.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/standalone.h"
#include "run/run.h"

enum { MAX_DESTINATIONS = 4 };

struct destination {
    const char *path; // NULL for standard output
    struct output output;
};

// Begins zeroed but for the options and, in a BOINC task, the host.
struct invocation {
    const struct options *options;
    const struct host *task_host;
    struct workunit workunit;
    struct standalone standalone;
    int destination_count;
    struct destination destinations[MAX_DESTINATIONS];
    struct run *run;
};

// Reads the workunit, does the options' command, and frees what that leaves in the invocation.
bool invocation_perform(struct invocation *call, struct starsift_error *error);

// Fails, unless the flag is NULL, as one that this kind of workunit has no use for.
bool invocation_refuse_flag(const struct invocation *call, const char *flag,
                            struct starsift_error *error);

// Tries an output, so that a mistake costs no computing. NULL if the path cannot be written, or is
// one of the inputs or another output.
struct destination *invocation_destination(struct invocation *call, const char *path,
                                           struct starsift_error *error);

// NULL on failure. Write without checking each call: destination_commit notices any failure.
FILE *destination_open(struct destination *destination, struct starsift_error *error);
bool destination_commit(struct destination *destination, struct starsift_error *error);

// Until this is called there is nothing to save, and a signal simply ends the process.
const struct host *invocation_host(struct invocation *call);

// Evaluates sets in `run`, which keeps its checkpoint until the command has succeeded. Outside a
// task, whose sets are for the server to judge, it marks the unsound ones.
bool invocation_evaluate(struct invocation *call, const struct bundle *bundle,
                         struct starsift_error *error);
void invocation_warn_of_flaws(const struct invocation *call);

// For a bundle that does not last as long as the invocation.
void invocation_end_run(struct invocation *call, bool delivered);

#endif
