#include "cli/standalone.h"

#include "base/system.h"
#include "cli/console.h"

static bool should_stop(void *context)
{
    (void)context;
    return system_stop_requested();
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
    system_catch_stop_requests();
}

void standalone_end(struct standalone *standalone)
{
    progress_bar_clear(&standalone->bar);
}
