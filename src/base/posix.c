// system.h for Linux and macOS.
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
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "base/file.h"

double system_seconds(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now); // cannot fail for this clock
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double system_cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

void system_sleep(double seconds)
{
    (void)usleep((useconds_t)(1e6 * seconds));
}

int system_core_count(void)
{
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

// macOS would give it 512 KB of stack.
int thread_start(pthread_t *thread, void *(*work)(void *), void *argument)
{
    pthread_attr_t attributes;
    int failure = pthread_attr_init(&attributes);
    if (failure)
        return failure;
    failure = pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    if (!failure)
        failure = pthread_create(thread, &attributes, work, argument);
    (void)pthread_attr_destroy(&attributes);
    return failure;
}

// getentropy came with glibc 2.25.
bool system_random_seed(uint64_t *seed, struct starsift_error *error)
{
    FILE *source = file_open("/dev/urandom");
    bool drawn =
        (source && fread(seed, sizeof *seed, 1, source) == 1) ||
        fail(error, STARSIFT_OUT_OF_MEMORY, "the system gives no random seed: %s", strerror(errno));
    if (source)
        (void)fclose(source);
    return drawn;
}

#ifdef __APPLE__
#define LIBRARY_NAME "lib%s.%d.dylib"
static bool find_program(char path[PATH_MAX])
{
    char given[PATH_MAX];
    return _NSGetExecutablePath(given, &(uint32_t){sizeof given}) == 0 && realpath(given, path);
}
#else
#define LIBRARY_NAME "lib%s.so.%d"
static bool find_program(char path[PATH_MAX])
{
    return realpath("/proc/self/exe", path) != NULL;
}
#endif

// The error gives each version's cause.
static void *open_library(struct library library, const char *folder, struct starsift_error *error)
{
    error_set(error, STARSIFT_BAD_INPUT, "%s", "");
    for (int version = library.oldest; version <= library.newest; version++) {
        char path[2 * PATH_MAX];
        (void)snprintf(path, sizeof path, "%s%s" LIBRARY_NAME, folder, *folder ? "/" : "",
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
    void *handle = find_program(program) ? open_library(library, dirname(program), &cause) : NULL;
    if (!handle)
        handle = open_library(library, "", &cause);
#ifdef __APPLE__
    if (!handle && strcmp(library.name, "OpenCL") == 0)
        handle = dlopen("/System/Library/Frameworks/OpenCL.framework/OpenCL", RTLD_NOW);
#endif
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

bool memory_file_open(struct memory_file *file, struct starsift_error *error)
{
    *file = (struct memory_file){0};
    file->stream = open_memstream(&file->bytes, &file->size);
    return file->stream || fail(error, STARSIFT_OUT_OF_MEMORY, "out of memory for a text");
}

bool memory_file_close(struct memory_file *file, struct starsift_error *error)
{
    bool whole = !ferror(file->stream);
    whole &= fclose(file->stream) == 0;
    file->stream = NULL;
    return (whole && file->bytes) ||
           fail(error, STARSIFT_OUT_OF_MEMORY, "out of memory for a text");
}

char **system_arguments(char **argv, struct starsift_error *error)
{
    (void)error;
    return argv;
}

// BOINC's client has put it on the search path.
void library_search_slot(void)
{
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
    bool piped = pipe(ends) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
                 fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
    pid_t child = piped ? fork() : -1;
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
void system_prepare_streams(void)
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

static atomic_int driver_calls;
static const char *crash_line;
static int crash_status;

void system_enter_driver(void)
{
    driver_calls++;
}

void system_leave_driver(void)
{
    driver_calls--;
}

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static struct sigaction usual_ways[COUNT_OF(crash_signals)];

// A fault comes again when this returns. A signal that was sent must be sent again.
static void on_crash(int number, siginfo_t *cause, void *context)
{
    (void)context;
    if (driver_calls > 0) {
        ssize_t written = write(STDERR_FILENO, crash_line, strlen(crash_line));
        (void)written; // there is nobody else to tell
        _exit(crash_status);
    }
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        (void)sigaction(crash_signals[i], &usual_ways[i], NULL);
    if (cause->si_code <= 0 || cause->si_code == SI_USER)
        (void)raise(number);
}

void system_explain_driver_crashes(const char *line, int status)
{
    crash_line = line;
    crash_status = status;
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        (void)sigaction(crash_signals[i], &action, &usual_ways[i]);
}
