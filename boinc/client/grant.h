// What the client grants a task and what the volunteer prefers, as init_data.xml gives them.
#ifndef STARSIFT_BOINC_CLIENT_GRANT_H
#define STARSIFT_BOINC_CLIENT_GRANT_H

#include "base/error.h"
#include "run/settings.h"

#define INIT_DATA_PATH "init_data.xml"

struct grant {
    bool has_gpu;
    int device; // negative if the client names none
    int threads;
    bool throttled; // the client holds down CPU use, by suspending us every few seconds

    // Project preferences, as in `struct settings`.
    double launch_frequency;
    bool long_launches, no_gpu_checkpoints;
};

bool grant_read(struct grant *grant, struct starsift_error *error);

// The client's choice of processor wins over flags. Flags win over all the rest.
void grant_apply(const struct grant *grant, struct settings *settings);

#endif
