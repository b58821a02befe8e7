#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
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

void system_default_variable(const char *name, const char *value)
{
    (void)setenv(name, value, false);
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
