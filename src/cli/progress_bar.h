// A progress bar with the time left, on standard error if that is a terminal.
#ifndef STARSIFT_CLI_PROGRESS_BAR_H
#define STARSIFT_CLI_PROGRESS_BAR_H

#include <stdbool.h>

struct progress_bar {
    bool enabled, started, visible;
    double start_time, start_fraction; // at the first update; a resumed run starts above zero
    double next_draw_time;
};

struct progress_bar progress_bar_create(void);

// A fraction of 1 clears the bar.
void progress_bar_update(struct progress_bar *bar, double fraction);

// Frees the line for other text. A later update draws the bar again.
void progress_bar_clear(struct progress_bar *bar);

#endif
