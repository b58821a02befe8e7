#include "boinc/client/task.h"

#include <boinc/error_numbers.h>

#include "boinc/client/client_host.h"
#include "boinc/client/grant.h"
#include "boinc/client/logical_names.h"
#include "cli/console.h"
#include "cli/evaluation.h"
#include "cli/fitting.h"
#include "report/describe.h"

enum { GPU_RETRY_SECONDS = 300 }; // the client allows 100 tries without a checkpoint: 8 hours

bool task_is_offered(void)
{
    return file_exists(INIT_DATA_PATH);
}

static bool start(struct api *api)
{
    struct starsift_error error;
    bool started = api_start(api, &error);
    console_init(); // again, as the API reopens standard error
    console_escape_markup();
    if (!started)
        console_say(error.message);
    return started;
}

// Each start of the task adds this line to its log.
static void announce(const struct settings *settings)
{
    fprintf(stderr, "starsift: BOINC task on %d CPU thread%s", settings->threads,
            plural((size_t)settings->threads));
    if (settings->backend == BACKEND_CUDA) {
        fprintf(stderr, " and GPU %d", settings->device);
        if (settings->long_launches)
            fputs(", with long launches", stderr);
        else if (settings->launch_frequency > 0)
            fprintf(stderr, ", with %g launches a second", settings->launch_frequency);
        if (settings->no_gpu_checkpoints)
            fputs(", without checkpoints", stderr);
    }
    fputc('\n', stderr);
}

static bool evaluate(const struct api *api, const struct options *options, bool throttled,
                     struct starsift_error *error)
{
    struct evaluation evaluation;
    if (!evaluation_prepare(&evaluation, options, error))
        return false;
    struct client_host client;
    client_host_begin(&client, api, throttled);
    bool done = evaluation_perform(&evaluation, &client.host, error);
    evaluation_free(&evaluation);
    return done;
}

// The line in the log is for a curious volunteer.
static bool search(const struct api *api, const struct options *options, bool throttled,
                   struct starsift_error *error)
{
    struct fitting fitting;
    if (!fitting_prepare(&fitting, options, error))
        return false;
    struct client_host client;
    client_host_begin(&client, api, throttled);
    bool done = fitting_search(&fitting, &client.host, error) && fitting_hand_in(&fitting, error);
    if (done)
        fprintf(stderr, "starsift: the best of %zu start%s has the fitness %.12f\n",
                fitting.result->tally.starts, plural(fitting.result->tally.starts),
                fitting.result->evaluation.fitness);
    fitting_free(&fitting);
    return done;
}

static bool work(const struct api *api, struct options options, struct starsift_error *error)
{
    struct grant grant;
    if (!grant_read(&grant, error))
        return false;
    grant_apply(&grant, &options.settings);
    announce(&options.settings);

    struct physical_names names;
    return resolve_logical_names(api, &options, &names, error) &&
           (options.command == COMMAND_FIT ? search : evaluate)(api, &options, grant.throttled,
                                                                error);
}

static int finish(const struct api *api, enum starsift_status status)
{
    api_measure_cpu_time();
    api->finish((int)status);
    return (int)status;
}

// Status 0 without boinc_finish tells the client to start the task again.
static int end_early(const struct api *api, const struct starsift_error *cause)
{
    console_say(cause->message);
    if (cause->status == STARSIFT_STOPPED)
        return api->status->abort_request ? EXIT_ABORTED_BY_CLIENT : 0;
    if (cause->status == STARSIFT_GPU_BUSY)
        api->temporary_exit(GPU_RETRY_SECONDS, cause->message, false); // returns only if it fails
    return finish(api, cause->status);
}

int task_perform(const struct options *options)
{
    struct api api;
    struct starsift_error error;
    if (!start(&api))
        return STARSIFT_BAD_INPUT;
    if (!results_were_delivered() && !work(&api, *options, &error))
        return end_early(&api, &error);
    return finish(&api, STARSIFT_OK);
}

int task_refuse(const struct starsift_error *cause)
{
    struct api api;
    return start(&api) ? end_early(&api, cause) : STARSIFT_BAD_INPUT;
}
