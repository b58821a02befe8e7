// With file.h, every call that differs between operating systems: see posix.c and windows.c.
#ifndef STARSIFT_BASE_SYSTEM_H
#define STARSIFT_BASE_SYSTEM_H

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

#if defined __linux__
#define SYSTEM_NAME "Linux"
#elif defined _WIN32
#define SYSTEM_NAME "Windows"
#elif defined __APPLE__
#define SYSTEM_NAME "macOS"
#else
#define SYSTEM_NAME "other"
#endif

#if defined __x86_64__
#define PROCESSOR_NAME "x86_64"
#elif defined __aarch64__
#define PROCESSOR_NAME "aarch64"
#else
#define PROCESSOR_NAME "other"
#endif

// Seconds since an arbitrary moment; never steps back.
double system_seconds(void);
void system_sleep(double seconds);

// Of processor time, which this process has used.
double system_cpu_seconds(void);

// The cores that this process may use.
int system_core_count(void);

enum { THREAD_STACK_BYTES = 8 << 20 }; // Linux's usual size

// pthread_create, for a thread with the caller's priority and rounding, and that much stack.
int thread_start(pthread_t *thread, void *(*work)(void *), void *argument);

// One that nobody can predict.
bool system_random_seed(uint64_t *seed, struct starsift_error *error);

// As in libNAME.so.VERSION, for any version from `oldest` to `newest`. On Windows, NAME.dll.
struct library {
    const char *name;
    int oldest, newest;
};

struct symbol {
    const char *name;
    void *destination; // the address of the pointer to fill
};

// Lets the program start without a library that it may not need. A copy beside the program comes
// first, then the system's usual search. The library stays loaded.
bool library_load(struct library library, const struct symbol *symbols, size_t symbol_count,
                  struct starsift_error *error);

// Between these two, a GPU's driver is at work for the calling thread.
void system_enter_driver(void);
void system_leave_driver(void);

// The rest changes or concerns the whole process, so it is for programs, not for the library.

// main's arguments in UTF-8, as are all paths. They end with NULL. NULL on failure.
char **system_arguments(char **argv, struct starsift_error *error);

// From now on, library_load also looks in the current folder, which is a BOINC task's.
void library_search_slot(void);

// Sets an environment variable. One that is set already changes only if it `replaces`.
bool system_set_variable(const char *name, const char *value, bool replaces);

// The next two are for the server, which does not run on Windows.

// Waits for a lock on that file, and holds it until the process ends. A failure sets errno.
bool system_lock(const char *path);

// Runs a program in a folder, with no shell, and keeps the start of what it wrote to either stream.
// The words end with NULL. Returns whether it exited with 0.
bool system_run(const char *program, const char *const *words, const char *folder, char *output,
                size_t size);

// From now on, a write to a closed stream, a closed pipe or past a limit on file size just fails.
// The standard streams take UTF-8, and change no byte.
void system_prepare_streams(void);

// Whether what was written to the stream has reached the disk.
bool system_sync(FILE *stream);

// Of the terminal that standard error goes to; 0 if there is none that can erase a line.
int system_terminal_columns(void);

// From now on, SIGINT and SIGTERM only make system_stop_requested true. So do Ctrl-C, Ctrl-Break
// and the closing of a console on Windows.
void system_catch_stop_requests(void);
bool system_stop_requested(void);

// From now on, a crash while a driver is at work ends the process with this line and status. Any
// other crash goes its usual way. Call it once.
void system_explain_driver_crashes(const char *line, int status);

// Lets a waiting SIGALRM through, and then blocks it in this thread and those that it starts.
void system_hold_alarms(void);

#endif
