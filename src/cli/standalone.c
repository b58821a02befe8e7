#include "cli/standalone.h"

#include <math.h>

#include "base/system.h"
#include "cli/console.h"

static bool should_stop(void *context)
{
    (void)context;
    return system_stop_requested();
}

static const double first_draw_delay = 0.3; // seconds; a quicker run shows nothing
static const double draw_period = 0.1;      // seconds

enum {
    MAX_BAR_COLUMNS = 40,
    TEXT_COLUMNS = 30, // beside the bar: brackets, the percentage and the time left
};

#define ERASE_TO_END_OF_LINE "\033[K"

static void draw_bar(double fraction, int columns)
{
    fputc('[', stderr);
    for (int i = 0; i < columns; i++)
        fputc(i + 1 <= fraction * columns ? '#' : '-', stderr);
    fputs("] ", stderr);
}

static void draw_time_left(double seconds)
{
    double minutes = floor(seconds / 60), hours = floor(minutes / 60);
    if (hours >= 100)
        fputs("  over 100 h left", stderr);
    else if (hours >= 1)
        fprintf(stderr, "  %.0f h %02.0f min left", hours, fmod(minutes, 60));
    else if (minutes >= 1)
        fprintf(stderr, "  %.0f min %02.0f s left", minutes, fmod(seconds, 60));
    else
        fprintf(stderr, "  %.0f s left", seconds);
}

// A line that wrapped could not be drawn over, so a narrow terminal gets less.
static void draw(const struct progress_bar *bar, double fraction, double now)
{
    int spare = system_terminal_columns() - TEXT_COLUMNS;
    double gained = fraction - bar->start_fraction;
    fputc('\r', stderr);
    if (spare > 0)
        draw_bar(fraction, spare < MAX_BAR_COLUMNS ? spare : MAX_BAR_COLUMNS);
    fprintf(stderr, "%3.0f%%", floor(100 * fraction));
    if (spare >= 0 && gained > 0)
        draw_time_left(ceil((now - bar->start_time) * (1 - fraction) / gained));
    fputs(ERASE_TO_END_OF_LINE, stderr);
    fflush(stderr);
}

// Frees the line for other text.
static void clear_bar(struct progress_bar *bar)
{
    if (!bar->visible)
        return;
    bar->visible = false;
    fputs("\r" ERASE_TO_END_OF_LINE, stderr);
    fflush(stderr);
    clearerr(stderr); // a terminal that has gone away must not fail the run
}

static void show_progress(void *context, double fraction)
{
    struct progress_bar *bar = &((struct standalone *)context)->bar;
    if (!bar->enabled)
        return;
    double now = system_seconds();
    if (!bar->started) {
        bar->started = true;
        bar->start_time = now;
        bar->start_fraction = fraction;
        bar->next_draw_time = now + first_draw_delay;
    }
    if (fraction >= 1) {
        clear_bar(bar);
    } else if (now >= bar->next_draw_time) {
        draw(bar, fraction, now);
        bar->visible = true;
        bar->next_draw_time = now + draw_period;
    }
}

static void show_warning(void *context, const char *message)
{
    struct standalone *standalone = context;
    clear_bar(&standalone->bar);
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
        .bar = {.enabled = system_terminal_columns() > 0},
        .checkpoint_interval = checkpoint_interval,
        .last_checkpoint_time = system_seconds(),
    };
    system_catch_stop_requests();
}

void standalone_end(struct standalone *standalone)
{
    clear_bar(&standalone->bar);
}
