// From options to a delivered fit, under any host, as evaluation.h does for an evaluation.
#ifndef STARSIFT_CLI_FITTING_H
#define STARSIFT_CLI_FITTING_H

#include "cli/destination.h"
#include "fit/fit.h"

struct fitting {
    const struct options *options;
    struct workunit workunit;
    struct fit_request request;
    struct destination parameters_file, result_file; // each without a path if it is not wanted
    struct fit *fit;
    const struct fit_result *result;
};

// Reads the inputs and tries the outputs. On failure nothing is left to free.
bool fitting_prepare(struct fitting *fitting, const struct options *options,
                     struct starsift_error *error);

// Also succeeds if the host stops it, with the best so far as its result.
bool fitting_search(struct fitting *fitting, const struct host *host, struct starsift_error *error);

// Writes every output, and removes the checkpoint if the fit is complete and they all arrived. A
// fit that was stopped then fails with STARSIFT_STOPPED.
bool fitting_deliver(struct fitting *fitting, struct starsift_error *error);

// The same for a task, which nobody watches: only the files of a complete fit, and no advice.
bool fitting_hand_in(struct fitting *fitting, struct starsift_error *error);

void fitting_free(struct fitting *fitting);

#endif
