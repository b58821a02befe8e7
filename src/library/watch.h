// The caller's watcher, which sees the present call's progress and may stop it.
#ifndef STARSIFT_LIBRARY_WATCH_H
#define STARSIFT_LIBRARY_WATCH_H

#include "base/error.h"

struct watch {
    int (*watcher)(double fraction, void *context);
    void *context;
    double fraction, last_seconds;
    bool is_stopped;
};

void watch_begin(struct watch *watch);

// These two serve a `struct host`, whose context is the watch.
void watch_note(void *watch, double fraction);
bool watch_should_stop(void *context);

// Notes the progress, and fails if the watcher stops the call.
bool watch_allows(struct watch *watch, double fraction, struct starsift_error *error);

#endif
