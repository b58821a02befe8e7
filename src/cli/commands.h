// One function for each command. main prints a failure's message and exits with its status; it
// also notices a failed write to standard output.
#ifndef STARSIFT_CLI_COMMANDS_H
#define STARSIFT_CLI_COMMANDS_H

#include "cli/console.h"
#include "cli/options.h"
#include "cli/syntax.h"

// Both the drop-in form and `run`, which differ only in what they print.
bool command_run(const struct options *options, struct starsift_error *error);
bool command_info(const struct options *options, struct starsift_error *error);
bool command_simulate(const struct options *options, struct starsift_error *error);
bool command_verify(const struct options *options, struct starsift_error *error);
bool command_fit(const struct options *options, struct starsift_error *error);
bool command_separate(const struct options *options, struct starsift_error *error);
bool command_sweep(const struct options *options, struct starsift_error *error);
bool command_plot(const struct options *options, struct starsift_error *error);

// An evaluation or a fit as a BOINC task, or why there can be none. Each returns the exit status,
// unless BOINC has ended the process.
int task_perform(const struct options *options);
int task_refuse(const struct starsift_error *cause);

// For a command that takes no bundle.
bool check_one_set(const struct options *options, const struct workunit *workunit,
                   struct starsift_error *error);

struct command_entry {
    struct usage usage; // without a name for the drop-in form
    bool takes_stars;   // as an operand after the workunit
    bool (*perform)(const struct options *options, struct starsift_error *error);
};

extern const struct command_entry commands[COMMAND_COUNT];

#endif
