#include "base/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

double system_seconds(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now); // cannot fail for this clock
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void system_sleep(double seconds)
{
    (void)usleep((useconds_t)(1e6 * seconds));
}

int system_core_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

bool system_random_seed(uint64_t *seed, struct starsift_error *error)
{
    return getentropy(seed, sizeof *seed) == 0 ||
           fail(error, STARSIFT_OUT_OF_MEMORY, "the system gives no random seed: %s",
                strerror(errno));
}

// The error gives each version's cause.
static void *open_library(struct library library, const char *folder, struct starsift_error *error)
{
    error_set(error, STARSIFT_BAD_INPUT, "%s", "");
    for (int version = library.oldest; version <= library.newest; version++) {
        char path[2 * PATH_MAX];
        (void)snprintf(path, sizeof path, "%s%slib%s.so.%d", folder, *folder ? "/" : "",
                       library.name, version);
        void *handle = dlopen(path, RTLD_NOW);
        if (handle)
            return handle;
        error_set(error, error->status, "%s%s%s", error->message, *error->message ? "; " : "",
                  dlerror());
    }
    return NULL;
}

bool library_load(struct library library, const struct symbol *symbols, size_t symbol_count,
                  struct starsift_error *error)
{
    char program[PATH_MAX];
    struct starsift_error cause;
    void *handle = realpath("/proc/self/exe", program)
                       ? open_library(library, dirname(program), &cause)
                       : NULL;
    if (!handle)
        handle = open_library(library, "", &cause);
    if (!handle)
        return fail(error, cause.status, "%s", cause.message);
    for (size_t i = 0; i < symbol_count; i++) {
        void *address = dlsym(handle, symbols[i].name);
        if (!address)
            return fail(error, STARSIFT_BAD_INPUT, "%s", dlerror());
        memcpy(symbols[i].destination, &address, sizeof address);
    }
    return true;
}

bool system_set_variable(const char *name, const char *value, bool replaces)
{
    return setenv(name, value, replaces) == 0;
}

bool system_lock(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    return descriptor >= 0 && flock(descriptor, LOCK_EX) == 0;
}

// It reads to the end, so that the program never waits for room in the pipe.
bool system_run(const char *program, const char *const *words, const char *folder, char *output,
                size_t size)
{
    union { // execv changes no word, but its type does not say so
        const char *const *given;
        char *const *taken;
    } arguments = {words};
    int ends[2] = {-1, -1}, status = -1;
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0 && dup2(ends[1], STDOUT_FILENO) >= 0 && dup2(ends[1], STDERR_FILENO) >= 0 &&
        chdir(folder) == 0)
        execv(program, arguments.taken);
    (void)snprintf(output, size, "%s%s",
                   child > 0 ? "" : "cannot run: ", child > 0 ? "" : strerror(errno));
    if (child == 0)
        _exit(write(ends[1], output, strlen(output)) < 0 ? 126 : 127);
    (void)close(ends[1]);
    char block[BUFSIZ];
    for (ssize_t count; (count = read(ends[0], block, sizeof block)) > 0;)
        (void)snprintf(output + strlen(output), size - strlen(output), "%.*s", (int)count, block);
    (void)close(ends[0]);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

// The next file to be opened would take a closed stream's number, and get its text. With a
// directory in its place, writing to the stream still fails.
void system_guard_writes(void)
{
    int descriptor = 0;
    do
        descriptor = open("/", O_RDONLY);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        (void)close(descriptor);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool system_sync(FILE *stream)
{
    return fsync(fileno(stream)) == 0;
}

int system_terminal_columns(void)
{
    const int usual = 80;
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
        return 0;
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : usual;
}

static atomic_bool stop_requested; // any thread may take the signal

static void request_stop(int signal_number)
{
    (void)signal_number;
    stop_requested = true;
}

// The handler stays, so that a second signal cannot cut a save short. Without SA_RESTART, a signal
// also ends a wait for a stalled pipe.
void system_catch_stop_requests(void)
{
    struct sigaction action = {.sa_handler = request_stop};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool system_stop_requested(void)
{
    return stop_requested;
}

void system_hold_alarms(void)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
}
