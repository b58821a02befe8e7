// The caller's watcher, which sees the present call's progress and may stop it.
#ifndef STARSIFT_LIBRARY_WATCH_H
#define STARSIFT_LIBRARY_WATCH_H

#include "run/host.h"

struct watch {
    int (*watcher)(double fraction, void *context);
    void *context;
    double fraction, last_seconds;
    bool is_stopped;
};

void watch_begin(struct watch *watch);

// A host that asks the watch, and adds its warnings to the log.
struct host watch_host(struct watch *watch, struct warning_log *log);

// Notes the progress, and fails if the watcher stops the call.
bool watch_allows(struct watch *watch, double fraction, struct starsift_error *error);

#endif
