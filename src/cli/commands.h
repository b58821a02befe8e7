// One function for each command. main prints a failure's message and exits with its status; it
// also notices a failed write to standard output.
#ifndef STARSIFT_CLI_COMMANDS_H
#define STARSIFT_CLI_COMMANDS_H

#include "cli/options.h"

// Prints "starsift: warning: ..." on standard error.
extern const struct warnings printed_warnings;

bool command_drop_in(const struct options *options, struct starsift_error *error);
bool command_run(const struct options *options, struct starsift_error *error);
bool command_info(const struct options *options, struct starsift_error *error);
bool command_simulate(const struct options *options, struct starsift_error *error);

#endif
