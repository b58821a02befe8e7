// Between two steps the run calls progress, checkpoint_due and should_stop, in that order.
#include "boinc/client/client_host.h"

#include <math.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "cli/console.h"
#include "cli/standalone.h"

// A client that holds CPU use down to a tenth pauses for 9 s at a time.
static const double longest_throttle_seconds = 10;

static const char delivery_mark[] = "starsift_delivered";

static bool should_leave(const struct client_host *client)
{
    volatile const BOINC_STATUS *status = client->api->status;
    return status->quit_request || status->abort_request || status->no_heartbeat ||
           stop_signal_arrived();
}

static void wait_while_suspended(const struct client_host *client, double most_seconds)
{
    const struct timespec nap = {.tv_nsec = 50000000}; // the API looks for requests every 0.1 s
    double end = system_seconds() + most_seconds;
    while (client->api->status->suspended && !should_leave(client) && system_seconds() < end)
        nanosleep(&nap, NULL);
}

static void report_progress(void *context, double fraction)
{
    struct client_host *client = context;
    api_measure_cpu_time();
    client->api->fraction_done(fraction);
    client->pausing = client->api->status->suspended;
}

// A suspended task may never be resumed, so it saves first. Throttling is no reason to write to
// the volunteer's disk every second, though: there, only a pause that outlasts it counts.
static bool checkpoint_due(void *context)
{
    struct client_host *client = context;
    if (client->pausing && client->throttled) {
        wait_while_suspended(client, longest_throttle_seconds);
        client->pausing = client->api->status->suspended;
    }
    if (!client->pausing && !should_leave(client))
        return client->api->time_to_checkpoint();
    client->api->begin_critical_section(); // as a true time_to_checkpoint does
    return true;
}

static void checkpoint_done(void *context)
{
    const struct client_host *client = context;
    client->api->checkpoint_completed();
}

static bool should_stop(void *context)
{
    const struct client_host *client = context;
    if (client->pausing)
        wait_while_suspended(client, INFINITY);
    return should_leave(client);
}

// boinc_finish takes two seconds, and a client that quits meanwhile starts the task again. The mark
// spares that start the work, and the log a second copy of the tags. Failing to leave it costs no
// more than that. Only a real client clears a slot between tasks, so only there is it left.
static void mark_delivered(void *context)
{
    const struct client_host *client = context;
    struct output mark;
    struct starsift_error ignored;
    if (!client->api->is_standalone() && fsync(fileno(stderr)) == 0 &&
        output_open(&mark, delivery_mark, &ignored))
        output_commit(&mark, &ignored);
}

bool results_were_delivered(void)
{
    return file_exists(delivery_mark);
}

void client_host_begin(struct client_host *client, const struct api *api, bool throttled)
{
    *client = (struct client_host){
        .host = {.context = client,
                 .warnings = printed_warnings,
                 .progress = report_progress,
                 .should_stop = should_stop,
                 .checkpoint_due = checkpoint_due,
                 .checkpoint_done = checkpoint_done,
                 .delivered = mark_delivered},
        .api = api,
        .throttled = throttled,
    };
    catch_stop_signals();
}
