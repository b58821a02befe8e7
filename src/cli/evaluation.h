// From options to delivered results, under any host.
//
// A host takes part in three ways: it settles the file names, threads and device in the options
// that it passes in, it answers the run through `struct host`, and it ends the process afterwards.
#ifndef STARSIFT_CLI_EVALUATION_H
#define STARSIFT_CLI_EVALUATION_H

#include "base/file.h"
#include "cli/options.h"
#include "report/report.h"

enum { MAX_REPORT_FILES = 4 };

struct report_file {
    const char *path;
    void (*write)(FILE *stream, const struct report *report);
    struct output output;
};

struct evaluation {
    const struct options *options;
    struct workunit workunit;
    int file_count;
    struct report_file files[MAX_REPORT_FILES];
};

// Reads the inputs and tries the outputs, so that a mistake costs no computing. On failure nothing
// is left to free.
bool evaluation_prepare(struct evaluation *evaluation, const struct options *options,
                        struct starsift_error *error);

// Computes, writes every output, and removes the checkpoint if they all arrived.
bool evaluation_perform(struct evaluation *evaluation, const struct host *host,
                        struct starsift_error *error);

void evaluation_free(struct evaluation *evaluation);

#endif
