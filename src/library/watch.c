#include "library/watch.h"

#include "base/system.h"

void watch_begin(struct watch *watch)
{
    *watch = (struct watch){watch->watcher, watch->context, .last_seconds = system_seconds()};
}

static void watch_note(void *watch, double fraction)
{
    ((struct watch *)watch)->fraction = fraction;
}

// A watcher may have to wait for a lock, as Python's does, so it is not asked at every step.
static bool watch_should_stop(void *context)
{
    const double pause = 0.05; // seconds
    struct watch *watch = context;
    if (watch->watcher && !watch->is_stopped && system_seconds() - watch->last_seconds >= pause) {
        watch->is_stopped = watch->watcher(watch->fraction, watch->context) != 0;
        watch->last_seconds = system_seconds();
    }
    return watch->is_stopped;
}

struct host watch_host(struct watch *watch, struct warning_log *log)
{
    return (struct host){
        watch, {warning_log_add, log}, watch_note, .should_stop = watch_should_stop};
}

bool watch_allows(struct watch *watch, double fraction, struct starsift_error *error)
{
    watch_note(watch, fraction);
    return !watch_should_stop(watch) ||
           fail(error, STARSIFT_STOPPED, "stopped at %.1f%%", 100 * fraction);
}
