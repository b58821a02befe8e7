// One function for each command. main prints a failure's message and exits with its status; it
// also notices a failed write to standard output.
#ifndef STARSIFT_CLI_COMMANDS_H
#define STARSIFT_CLI_COMMANDS_H

#include "cli/invocation.h"

bool command_run(struct invocation *call, struct starsift_error *error);
bool command_simulate(struct invocation *call, struct starsift_error *error);
bool command_verify(struct invocation *call, struct starsift_error *error);
bool command_fit(struct invocation *call, struct starsift_error *error);
bool command_sample(struct invocation *call, struct starsift_error *error);
bool command_separate(struct invocation *call, struct starsift_error *error);
bool command_sweep(struct invocation *call, struct starsift_error *error);
bool command_plot(struct invocation *call, struct starsift_error *error);

bool survey_command_run(struct invocation *call, struct starsift_error *error);
bool survey_command_info(struct invocation *call, struct starsift_error *error);
bool survey_command_simulate(struct invocation *call, struct starsift_error *error);
bool survey_command_fit(struct invocation *call, struct starsift_error *error);
bool survey_command_sample(struct invocation *call, struct starsift_error *error);
bool survey_command_separate(struct invocation *call, struct starsift_error *error);
bool survey_command_plot(struct invocation *call, struct starsift_error *error);

// An evaluation or a fit as a BOINC task. Without options, it only reports `error`. Returns the
// exit status, unless BOINC has ended the process.
int task_perform(const struct options *options, struct starsift_error *error);

struct command_entry {
    struct usage usage; // without a name for the drop-in form
    bool takes_stars;   // as an operand after the workunit
    bool (*perform)(struct invocation *call, struct starsift_error *error);
    bool (*perform_survey)(struct invocation *call, struct starsift_error *error); // may be NULL
};

extern const struct command_entry commands[COMMAND_COUNT];

#endif
