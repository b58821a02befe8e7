#include "boinc/client/client.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/system.h"

enum { GPU_RETRY_SECONDS = 300 }; // the client allows 100 tries without a checkpoint: 8 hours

// A client that holds CPU use down to a tenth pauses for 9 s at a time.
static const double longest_throttle_seconds = 10;

static const char delivery_mark[] = "starsift_delivered";

// BOINC 7 and 8 agree on these. They are declared here, as few systems have BOINC's headers.
enum { ABORTED_BY_CLIENT = 194 };
struct boinc_options {
    int normal_thread_priority, main_program, check_heartbeat, handle_process_control;
    int send_status_msgs, direct_process_action, multi_thread, multi_process;
};
struct boinc_status { // its first members
    int no_heartbeat, suspended, quit_request, reread_init_data_file, abort_request;
};

// Each is BOINC's own symbol of that name, less "boinc_". Linking to them instead would make every
// standalone run load the API and the C++ library, and fail on a machine without them.
static struct {
    volatile struct boinc_status *status;
    int (*init_options)(struct boinc_options *options);
    int (*is_standalone)(void);
    int (*resolve_filename)(const char *name, char *path, int size);
    int (*fraction_done)(double fraction);
    int (*time_to_checkpoint)(void);
    void (*begin_critical_section)(void);
    int (*checkpoint_completed)(void);
    int (*finish)(int status);
    int (*temporary_exit)(int delay_seconds, const char *reason, bool is_notice);
} api;

static bool pausing; // a suspension was seen in time for the run to save first

bool client_is_present(void)
{
    return file_exists(INIT_DATA_PATH);
}

bool client_connect(struct starsift_error *error)
{
    const struct symbol symbols[] = {
        {"boinc_status", &api.status},
        {"boinc_init_options", &api.init_options},
        {"boinc_is_standalone", &api.is_standalone},
        {"boinc_resolve_filename", &api.resolve_filename},
        {"boinc_fraction_done", &api.fraction_done},
        {"boinc_time_to_checkpoint", &api.time_to_checkpoint},
        {"boinc_begin_critical_section", &api.begin_critical_section},
        {"boinc_checkpoint_completed", &api.checkpoint_completed},
        {"boinc_finish", &api.finish},
        {"_Z20boinc_temporary_exitiPKcb", &api.temporary_exit}, // declared for C++ alone
    };
    // Where the API is two libraries, the second would not look for the first beside itself.
    struct starsift_error ignored;
    library_search_slot();
    (void)library_load((struct library){"boinc", 7, 8}, NULL, 0, &ignored);
    if (!library_load((struct library){"boinc_api", 7, 8}, symbols, COUNT_OF(symbols), error))
        return fail(error, error->status,
                    "init_data.xml makes this a BOINC task, but BOINC's library does not load: %s",
                    error->message);

    // With direct_process_action, the API would stop threads one at a time, exit without a last
    // checkpoint, and ignore a quit while suspended. Without, requests only set flags in `status`.
    // On Windows the API gives this thread idle priority, at which it would starve a GPU.
    struct init_data data;
    bool has_gpu = init_data_read(&data, &ignored) && data.has_gpu;
    struct boinc_options options = {.normal_thread_priority = has_gpu,
                                    .main_program = 1,
                                    .check_heartbeat = 1,
                                    .handle_process_control = 1,
                                    .send_status_msgs = 1,
                                    .direct_process_action = 0};
    // The API raises an alarm ten times a second, to read the CPU time in its handler. Held back,
    // it interrupts no system call in any later thread, the CUDA driver's included.
    system_hold_alarms();
    int failure = api.init_options(&options);
    return !failure ||
           fail(error, STARSIFT_BAD_INPUT, "the BOINC API does not start: its error %d", failure);
}

bool client_resolve(const char **name, char path[PATH_SIZE], struct starsift_error *error)
{
    if (!*name)
        return true;
    if (strlen(*name) >= PATH_SIZE || api.resolve_filename(*name, path, PATH_SIZE) != 0)
        return fail(error, STARSIFT_BAD_CALL, "cannot resolve the file name %s", *name);
    *name = path;
    return true;
}

static bool should_leave(void)
{
    return api.status->quit_request || api.status->abort_request || api.status->no_heartbeat ||
           system_stop_requested();
}

static void wait_while_suspended(double most_seconds)
{
    double end = system_seconds() + most_seconds;
    while (api.status->suspended && !should_leave() && system_seconds() < end)
        system_sleep(0.05); // the API looks for requests every 0.1 s
}

// Between two steps a run calls progress, checkpoint_due and should_stop, in that order.
// A suspended task may never be resumed, so it saves first. Throttling is no reason to write to
// the volunteer's disk every second, though: there, only a pause that outlasts it counts.
static void report_progress(void *context, double fraction)
{
    const struct init_data *data = context;
    system_hold_alarms();
    api.fraction_done(fraction);
    if (data->throttled)
        wait_while_suspended(longest_throttle_seconds);
    pausing = api.status->suspended;
}

static bool is_pausing(void *context)
{
    (void)context;
    return pausing;
}

static bool checkpoint_due(void *context)
{
    if (!is_pausing(context) && !should_leave())
        return api.time_to_checkpoint();
    api.begin_critical_section(); // as a true time_to_checkpoint does
    return true;
}

static void checkpoint_done(void *context)
{
    (void)context;
    api.checkpoint_completed();
}

static bool should_stop(void *context)
{
    if (is_pausing(context))
        wait_while_suspended(INFINITY);
    return should_leave();
}

// boinc_finish takes two seconds, and a client that quits meanwhile starts the task again. The mark
// spares that start the work, and the log a second copy of the tags. Failing to leave it costs no
// more than that. It names its task, as a client sometimes fails to clear a slot.
static void mark_delivered(void *context)
{
    const char *name = ((const struct init_data *)context)->result_name;
    struct starsift_error ignored;
    if (!api.is_standalone() && system_sync(stderr))
        (void)file_write(delivery_mark, name, strlen(name) + 1, &ignored);
}

bool client_has_result(const struct init_data *data, const char *result_path)
{
    struct file_content mark;
    struct starsift_error ignored;
    if (!file_is_ordinary(result_path) ||
        !file_read(delivery_mark, sizeof data->result_name, &mark, &ignored))
        return false;
    bool is_ours = mark.size > 0 && strcmp(mark.bytes, data->result_name) == 0;
    free(mark.bytes);
    return is_ours;
}

struct host client_host(struct init_data *data, struct warnings warnings)
{
    system_catch_stop_requests();
    return (struct host){.context = data,
                         .warnings = warnings,
                         .progress = report_progress,
                         .should_stop = should_stop,
                         .is_pausing = is_pausing,
                         .checkpoint_due = checkpoint_due,
                         .checkpoint_done = checkpoint_done,
                         .delivered = mark_delivered};
}

// Status 0 without boinc_finish tells the client to start the task again.
int client_finish(const struct starsift_error *outcome)
{
    if (outcome->status == STARSIFT_STOPPED)
        return api.status->abort_request ? ABORTED_BY_CLIENT : 0;
    system_hold_alarms();
    if (outcome->status == STARSIFT_GPU_BUSY)
        api.temporary_exit(GPU_RETRY_SECONDS, outcome->message, false); // returns only if it fails
    api.finish((int)outcome->status);
    return (int)outcome->status;
}
