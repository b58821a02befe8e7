// From options to delivered results, under any host.
//
// A host takes part in three ways: it settles the file names, threads and device in the options
// that it passes in, it answers the run through `struct host`, and it ends the process afterwards.
#ifndef STARSIFT_CLI_EVALUATION_H
#define STARSIFT_CLI_EVALUATION_H

#include "cli/destination.h"
#include "report/report.h"

enum { MAX_REPORT_FILES = 4 };

struct report_file {
    struct destination destination;
    void (*write)(FILE *stream, const struct report *report);
};

struct evaluation {
    const struct options *options;
    struct workunit workunit;
    bool is_task; // its sets are for the server to judge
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

// Marks a finished run's unsound sets, and warns of them once.
bool judge_sets(struct run *run, struct starsift_error *error);

// What a command makes of a finished run.
struct delivery {
    bool (*deliver)(void *context, struct run *run, struct starsift_error *error);
    void *context;
};

// evaluation_perform for any sets and any outputs.
bool evaluate_and_deliver(const struct problem *problem, const struct bundle *bundle,
                          const struct settings *settings, const struct host *host,
                          struct delivery delivery, struct starsift_error *error);

#endif
