#include "cli/standalone.h"

#include <signal.h>
#include <stdatomic.h>

#include "base/system.h"
#include "cli/console.h"

static atomic_bool stop_requested; // any thread may take the signal

static void request_stop(int signal_number)
{
    (void)signal_number;
    stop_requested = true;
}

// The handler stays, so that a second signal cannot cut the save short. Without SA_RESTART, a
// signal also ends a wait for a stalled pipe.
void catch_stop_signals(void)
{
    struct sigaction action = {.sa_handler = request_stop};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool stop_signal_arrived(void)
{
    return stop_requested;
}

static bool should_stop(void *context)
{
    (void)context;
    return stop_requested;
}

static void show_progress(void *context, double fraction)
{
    struct standalone *standalone = context;
    progress_bar_update(&standalone->bar, fraction);
}

static void show_warning(void *context, const char *message)
{
    struct standalone *standalone = context;
    progress_bar_clear(&standalone->bar);
    warn(&printed_warnings, "%s", message);
}

static bool checkpoint_due(void *context)
{
    const struct standalone *standalone = context;
    return system_seconds() - standalone->last_checkpoint_time >= standalone->checkpoint_interval;
}

static void checkpoint_done(void *context)
{
    struct standalone *standalone = context;
    standalone->last_checkpoint_time = system_seconds();
}

void standalone_begin(struct standalone *standalone, double checkpoint_interval)
{
    *standalone = (struct standalone){
        .host = {.context = standalone,
                 .warnings = {show_warning, standalone},
                 .progress = show_progress,
                 .should_stop = should_stop,
                 .checkpoint_due = checkpoint_due,
                 .checkpoint_done = checkpoint_done},
        .bar = progress_bar_create(),
        .checkpoint_interval = checkpoint_interval,
        .last_checkpoint_time = system_seconds(),
    };
    catch_stop_signals();
}

void standalone_end(struct standalone *standalone)
{
    progress_bar_clear(&standalone->bar);
}
