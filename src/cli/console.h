// The program's standard output and standard error.
#ifndef STARSIFT_CLI_CONSOLE_H
#define STARSIFT_CLI_CONSOLE_H

#include "base/error.h"

// Call before any output.
void console_init(void);

// Whether all that was written to either stream has arrived.
bool console_flush(struct starsift_error *error);

// Each prints one line on standard error: "starsift: ..." and "starsift: warning: ...".
void console_say(const char *message);
extern const struct warnings printed_warnings;
extern struct warning_log warned; // all that went there, for the JSON and for written files

// Says what share of the work a checkpoint held, if any.
void console_note_resumption(double fraction);

// Another name for those lines to start with.
void console_name_program(const char *name);

// For a log that will be placed in XML as it is. From now on those lines are ASCII, and text that
// they quote cannot pass for a tag.
void console_escape_markup(void);

// From now on, a crash in a GPU's driver gives one line and STARSIFT_GPU_FAILED.
void console_explain_driver_crashes(void);

#endif
