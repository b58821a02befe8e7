// A command as a BOINC task, from starting the API to telling the client how it ended.
#include <string.h>

#include "boinc/client/client.h"
#include "cli/commands.h"
#include "report/report.h"

static const char default_result_name[] = "starsift_result"; // as in templates/starsift_out

// Each start of the task adds this line to its log.
static void announce(const struct settings *settings)
{
    fprintf(stderr, "starsift: BOINC task on %d CPU thread%s", settings->threads,
            plural((size_t)settings->threads));
    if (backend_is_gpu(settings->backend)) {
        fprintf(stderr, " and GPU %d", settings->devices.numbers[0]);
        if (settings->long_launches)
            fputs(", with long launches", stderr);
        else if (settings->launch_frequency > 0)
            fprintf(stderr, ", with %g launches a second", settings->launch_frequency);
        if (settings->no_gpu_checkpoints)
            fputs(", without checkpoints", stderr);
    }
    fputc('\n', stderr);
    fflush(stderr);
}

static bool resolve_stars(void *path, const char **name, struct starsift_error *error)
{
    return client_resolve(name, path, error);
}

// The stars' name is resolved as the workunit is read. A task always gets a result file.
static bool work(struct options options, struct starsift_error *error)
{
    struct workunit_source *source = &options.source;
    const char **const names[] = {
        &source->parameter_path, &source->sets_path,       &source->search_path,
        &options.answer_path,    &options.fitness_path,    &options.output_path,
        &options.result_path,    &options.parameters_path, &options.table_path,
    };
    char star_path[PATH_SIZE], paths[COUNT_OF(names)][PATH_SIZE];
    source->star_resolver =
        (struct star_resolver){resolve_stars, star_path, source->parameter_path};
    if (!options.result_path)
        options.result_path = default_result_name;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!client_resolve(names[i], paths[i], error))
            return false;

    struct init_data data;
    if (!init_data_read(&data, error))
        return false;
    if (client_has_result(&data, options.result_path))
        return true;
    // A campaign of release 0.1.0 counts every star, and only the jobs that it sent do not say so.
    if (strncmp(data.result_name, JOB_PREFIX, strlen(JOB_PREFIX)) == 0)
        source->default_star_choice = STARS_ALL;
    if (!init_data_apply(&data, &options.settings, error))
        return false;
    announce(&options.settings);
    struct host host = client_host(&data, printed_warnings);
    struct invocation call = {&options, .task_host = &host};
    return invocation_perform(&call, error);
}

int task_perform(const struct options *options, struct starsift_error *error)
{
    struct starsift_error cause;
    bool connected = client_connect(&cause);
    console_init(); // again, as the API reopens standard error
    console_escape_markup();
    console_explain_driver_crashes(); // before the API's own handlers do
    if (!connected) {
        console_say(cause.message);
        return STARSIFT_BAD_INPUT;
    }
    if (options && work(*options, error))
        *error = (struct starsift_error){STARSIFT_OK, ""};
    else
        console_say(error->message);
    return client_finish(error);
}
