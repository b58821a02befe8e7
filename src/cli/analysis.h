// What separate, sweep and plot share: one parameter set with its stars, a table and a picture.
#ifndef STARSIFT_CLI_ANALYSIS_H
#define STARSIFT_CLI_ANALYSIS_H

#include "cli/destination.h"
#include "cli/evaluation.h"

struct analysis {
    const struct options *options;
    struct workunit workunit;
    struct destination table, picture; // at the options' table_path and picture_path
};

// Reads the inputs, tries the outputs, and then does the command's own work.
bool analysis_perform(const struct options *options,
                      bool (*work)(struct analysis *analysis, struct starsift_error *error),
                      struct starsift_error *error);

// Evaluates sets with a progress bar and checkpoints, and hands the run to `delivery`.
bool analysis_evaluate(const struct analysis *analysis, const struct bundle *bundle,
                       struct delivery delivery, struct starsift_error *error);

#endif
