// With file.c and library.c, every call that differs between operating systems.
#ifndef STARSIFT_BASE_SYSTEM_H
#define STARSIFT_BASE_SYSTEM_H

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

// Seconds since an arbitrary moment; never steps back.
double system_seconds(void);
void system_sleep(double seconds);

// The cores that this process may use.
int system_core_count(void);

// One that nobody can predict.
bool system_random_seed(uint64_t *seed, struct starsift_error *error);

// The rest changes or concerns the whole process, so it is for programs, not for the library.

// Sets an environment variable, unless it is set.
void system_default_variable(const char *name, const char *value);

// From now on, a write to a closed stream, a closed pipe or past a limit on file size just fails.
void system_guard_writes(void);

// Whether what was written to the stream has reached the disk.
bool system_sync(FILE *stream);

// Of the terminal that standard error goes to; 0 if there is none that can erase a line.
int system_terminal_columns(void);

// From now on, SIGINT and SIGTERM only make system_stop_requested true.
void system_catch_stop_requests(void);
bool system_stop_requested(void);

// Lets a waiting SIGALRM through, and then blocks it in this thread and those that it starts.
void system_hold_alarms(void);

#endif
