// starsift-server's command line, and a function for each command. docs/campaigns.md describes
// them.
#ifndef STARSIFT_BOINC_SERVER_REQUEST_H
#define STARSIFT_BOINC_SERVER_REQUEST_H

#include "cli/syntax.h"
#include "input/workunit.h"

enum server_command {
    SERVER_CREATE,
    SERVER_SUBMIT,
    SERVER_STATUS,
    SERVER_EXPORT,
    SERVER_RESULTS,
    SERVER_POSTERIOR,
    SERVER_STOP,
    SERVER_RESUME,
    SERVER_CHECK,
    SERVER_COMPARE,
    SERVER_ASSIMILATE,
    SERVER_COMMAND_COUNT,
};

// A number that is zero, or a string that is NULL, was not given.
struct request {
    int command; // -1 for --help or --version alone
    bool help, version;
    const char *project_folder;
    int operand_count;
    const char *operands[MAX_OPERANDS];

    // For create.
    struct workunit_source source;
    int stream_count; // negative unless given
    double task_minutes, core_gflops;
    const char *priors;

    // For submit.
    int budget, queue_length, start_count, bundle_size, sample_count;
    int draw_count;   // also for posterior
    int search_count; // negative unless given
    const char *sets_path, *application;
    bool names_application; // otherwise that is the default
    bool is_for_gpus;

    // For posterior.
    const char *table_path, *left_out;

    bool json, cancel;
    const char *output_path;
    double tolerance; // of each fitness, for compare
    int error_mask;   // negative unless BOINC reports a job that failed
};

extern const struct syntax server_syntax;

bool request_parse(struct request *request, int argc, char **argv, struct starsift_error *error);

// Does what the request asks, or prints the help or the version.
bool request_perform(const struct request *request, struct starsift_error *error);

// The operator's.
bool server_create(const struct request *request, struct starsift_error *error);
bool server_submit(const struct request *request, struct starsift_error *error);
bool server_status(const struct request *request, struct starsift_error *error);
bool server_export(const struct request *request, struct starsift_error *error); // and results
bool server_posterior(const struct request *request, struct starsift_error *error);
bool server_stop(const struct request *request, struct starsift_error *error); // and resume

// Those of BOINC's script_validator and script_assimilator.
bool server_check(const struct request *request, struct starsift_error *error);
bool server_compare(const struct request *request, struct starsift_error *error);
bool server_assimilate(const struct request *request, struct starsift_error *error);

#endif
