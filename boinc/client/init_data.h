// What the client grants a task and what the volunteer prefers, as init_data.xml gives them.
#ifndef STARSIFT_BOINC_CLIENT_INIT_DATA_H
#define STARSIFT_BOINC_CLIENT_INIT_DATA_H

#include "base/error.h"
#include "engine/settings.h"

#define INIT_DATA_PATH "init_data.xml"

struct init_data {
    char result_name[256]; // BOINC's name for this task; empty if the file has none
    bool has_gpu;
    int device; // negative if the client names none
    int threads;
    bool throttled; // the client holds down CPU use, by suspending us every few seconds

    // Project preferences, as in `struct settings`.
    double launch_frequency;
    bool long_launches, no_gpu_checkpoints;
};

bool init_data_read(struct init_data *data, struct starsift_error *error);

// The client's choice of processor wins over flags. Flags win over all the rest.
void init_data_apply(const struct init_data *data, struct settings *settings);

#endif
