// The host of a run that a person or a script started: a progress bar, checkpoints by the clock,
// and SIGINT or SIGTERM to save and stop.
#ifndef STARSIFT_CLI_STANDALONE_H
#define STARSIFT_CLI_STANDALONE_H

#include "run/host.h"

// With the time left, on standard error if that is a terminal.
struct progress_bar {
    bool enabled, started, visible;
    double start_time, start_fraction; // at the first update; a resumed run starts above zero
    double next_draw_time;
};

struct standalone {
    struct host host; // points back here, so the whole must stay in place
    struct progress_bar bar;
    double checkpoint_interval, last_checkpoint_time; // seconds
};

void standalone_begin(struct standalone *standalone, double checkpoint_interval);
void standalone_end(struct standalone *standalone);

#endif
