// submit, stop and resume: a campaign's tasks as BOINC's jobs, made and cancelled by its programs.
#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "boinc/server/campaign.h"
#include "cli/console.h"
#include "fit/fit.h"
#include "report/report.h"
#include "result/survey_result.h"

// BOINC's unit: 200 credits for a day at 1e9 operations a second.
static const double credit_per_flop = 200 / (86400 * 1e9);

// The client aborts a task after the bound divided by its processor's speed. That of a GPU is the
// card's peak, which can be hundreds of times what it reaches in double precision.
static const double flops_bound_factor = 1000;

// With room for the CUDA runtime, and for the stars and their tables.
static const double base_memory_bytes = 256e6, memory_bytes_per_star = 600;
static const double base_disk_bytes = 50e6; // the program's libraries, and a search's checkpoints

struct job_inputs {
    const struct campaign *campaign;
    const struct workunit *workunit;
    struct staged_file parameters, stars; // which all its jobs share
};

struct command_line {
    char text[160 + MAX_PRIORS_BYTES];
};

static struct command_line command_line(const struct order *order, bool is_survey)
{
    // By templates/starsift_in's names. A survey names its pack itself.
    const char *inputs = is_survey ? "--sets sets.txt" : "-s stars.txt --sets sets.txt";
    struct command_line line;
    if (order->kind == KIND_SEARCH)
        snprintf(line.text, sizeof line.text,
                 "fit %s --start %s --starts %d --seed %" PRIu64 " --climb-version %d", inputs,
                 start_names[order->random_start], order->start_count, order->seed,
                 order->climb_version);
    else if (order->kind == KIND_SAMPLE)
        snprintf(line.text, sizeof line.text, "sample %s --draws %d --seed %" PRIu64 "%s%s", inputs,
                 order->draw_count, order->seed, *order->priors ? " --priors " : "", order->priors);
    else
        snprintf(line.text, sizeof line.text, "%s", inputs);
    return line;
}

static bool create_job(const struct job_inputs *inputs, const struct task *task, const char *name,
                       const struct staged_file *sets, struct starsift_error *error)
{
    struct order order = task_order(inputs->campaign, task);
    struct command_line line = command_line(&order, inputs->workunit->survey);
    // A bundle's sets, three checkpoints and two copies of its result file are each under this
    // size.
    double result_bytes =
        inputs->workunit->survey
            ? MAX_SURVEY_RESULT_BYTES
            : (double)result_file_max_bytes(inputs->workunit, &order, (size_t)task->size);
    double sample_bytes =
        3 * sample_most_bytes(order.draw_count, inputs->workunit->bundle.free_count);
    double star_bytes = memory_bytes_per_star * (double)workunit_star_count(inputs->workunit);
    struct number_text flops = number_rounded(task->flops, 4),
                       flops_bound = number_rounded(flops_bound_factor * task->flops, 4),
                       credit = number_rounded(credit_per_flop * task->flops, 4),
                       memory = number_fixed(
                           base_memory_bytes + star_bytes + 2 * result_bytes + sample_bytes, 0),
                       disk = number_fixed(base_disk_bytes + (double)inputs->stars.size +
                                               6 * result_bytes + sample_bytes,
                                           0);
    // clang-format off
    const char *words[] = {
        "create_work",
        "--appname", task->application,
        "--wu_name", name,
        "--wu_template", "templates/starsift_in",
        "--result_template", "templates/starsift_out",
        "--command_line", line.text,
        "--min_quorum", "1",
        "--target_nresults", "1",
        "--max_error_results", "6",
        "--max_total_results", "12",
        "--max_success_results", "6",
        "--delay_bound", "259200", // three days
        "--rsc_fpops_est", flops.text,
        "--rsc_fpops_bound", flops_bound.text,
        "--rsc_memory_bound", memory.text,
        "--rsc_disk_bound", disk.text,
        "--credit", credit.text,
        inputs->parameters.name, inputs->stars.name, sets->name,
        NULL,
    };
    // clang-format on

    // If we were killed just after making the job, MariaDB refuses a second of that name.
    struct program_output output;
    return project_run(&inputs->campaign->database->project, words, &output, error) ||
           strstr(output.text, "Duplicate entry");
}

// BOINC deletes a job's sets when it is over, so each job has a copy of its own.
static bool send_task(const struct job_inputs *inputs, int64_t id, struct starsift_error *error)
{
    struct database *database = inputs->campaign->database;
    struct task task;
    if (!task_numbered(database, id, &task, error))
        return false;
    task.climb_version =
        task.kind == TASK_SEARCH || task.kind == TASK_FOLLOW_UP ? CLIMB_VERSION : 0;
    struct job_name name = job_name(&task);
    struct staged_file sets;
    return stored_file_stage(database, task.set_file, name.text, "_sets.txt", &sets, error) &&
           create_job(inputs, &task, name.text, &sets, error) &&
           EXECUTE(database, error,
                   "UPDATE task SET state = 'out', climb_version = nullif(?, 0)"
                   " WHERE id = ? AND state = 'unsent'",
                   integer(task.climb_version), integer(id));
}

// The first after `id`, or else 0. The + has SQLite walk on from there, and not sort them all.
static bool next_unsent(const struct campaign *campaign, int64_t *id, struct starsift_error *error)
{
    struct query query =
        QUERY(campaign->database,
              "SELECT id FROM task WHERE id > ?2 AND +campaign = ?1 AND state = 'unsent'"
              " AND NOT (SELECT stopped FROM campaign WHERE id = ?1) ORDER BY id LIMIT 1",
              integer(campaign->id), integer(*id));
    *id = 0;
    return query_run(query, id, error);
}

// The caller has the project's lock, and the workunit has its stars. It ends early if the campaign
// is stopped. If it fails or is killed, the next call goes on, and no task becomes two jobs.
static bool send_tasks(const struct campaign *campaign, const struct workunit *workunit,
                       int64_t *sent_count, struct starsift_error *error)
{
    struct job_inputs inputs = {.campaign = campaign, .workunit = workunit};
    int64_t id = 0;
    // A star file's name follows from its content, so hosts keep one copy for all campaigns.
    bool going = query_run(QUERY(campaign->database,
                                 "SELECT min(id) FROM task WHERE campaign = ? AND state = 'unsent'",
                                 integer(campaign->id)),
                           &id, error) &&
                 (!id || (stored_file_stage(campaign->database, campaign->workunit_file, NULL,
                                            "_workunit.lua", &inputs.parameters, error) &&
                          stored_file_stage(campaign->database, campaign->star_file, NULL,
                                            "_stars.txt", &inputs.stars, error)));
    for (*sent_count = 0; going && id; ++*sent_count)
        going = send_task(&inputs, id, error) && next_unsent(campaign, &id, error);
    return going || fail(error, error->status,
                         "%s; submit --searches 0 sends the tasks that are left", error->message);
}

static bool check_call(const struct request *request, struct starsift_error *error)
{
    bool has_sets = request->sets_path != NULL;
    bool has_samples = request->sample_count > 0;
    if (has_sets + has_samples + (request->search_count >= 0) + (request->queue_length > 0) > 1)
        return fail(error, STARSIFT_BAD_CALL,
                    "give only one of --queue, --searches, --samples and --sets");
    const char *misfit = request->start_count && (has_sets || has_samples)
                             ? "--starts is for searches, not for --sets or --samples"
                         : request->bundle_size && !has_sets   ? "--bundle-size needs --sets"
                         : request->draw_count && !has_samples ? "--draws needs --samples"
                                                               : NULL;
    if (misfit)
        return fail(error, STARSIFT_BAD_CALL, "%s", misfit);
    const char *name = request->application; // create_work puts it in SQL as it is
    bool is_plain = strlen(name) <= MAX_APPLICATION_BYTES;
    for (const char *c = name; *c; c++)
        is_plain &= is_alphanumeric(*c) || strchr("_.-", *c);
    return is_plain || fail(error, STARSIFT_BAD_CALL,
                            "--app takes up to %d letters, digits, '_', '.' and '-', not '%s'",
                            MAX_APPLICATION_BYTES, name);
}

// Another submit may have run while this one waited for the lock.
static bool lock_and_reload(struct campaign *campaign, struct starsift_error *error)
{
    return project_lock(&campaign->database->project, error) &&
           campaign_from(campaign->database, campaign->id, campaign, error) &&
           (!campaign->stopped ||
            fail(error, STARSIFT_REFUSED, "%s is stopped; resume lets it submit again",
                 campaign->name));
}

// A new budget is kept only if the rest of the call was good.
static bool plan(struct campaign *campaign, const struct request *request,
                 const struct workunit *workunit, struct starsift_error *error)
{
    if (workunit->survey && (request->sets_path || request->sample_count))
        return fail(error, STARSIFT_BAD_CALL, "%s is of a survey, whose tasks can only be searches",
                    campaign->name);
    if (request->budget)
        campaign->budget = request->budget;
    bool planned = request->sets_path      ? plan_bundles(campaign, request, workunit, error)
                   : request->sample_count ? plan_samples(campaign, request, workunit, error)
                                           : plan_searches(campaign, request, workunit, error);
    bool redirects = request->search_count == 0 && request->names_application;
    return planned && campaign_keep_warnings(campaign, error) &&
           EXECUTE(campaign->database, error, "UPDATE campaign SET budget = ? WHERE id = ?",
                   integer(campaign->budget), integer(campaign->id)) &&
           (!redirects ||
            EXECUTE(campaign->database, error,
                    "UPDATE task SET application = ? WHERE campaign = ? AND state = 'unsent'"
                    " AND is_for_gpus = ?",
                    text(request->application), integer(campaign->id),
                    integer(request->is_for_gpus)));
}

// The stars were reviewed when the campaign began, so only new sets can deserve a warning.
static bool submit(struct campaign *campaign, const struct request *request,
                   struct starsift_error *error)
{
    struct workunit workunit;
    if (!lock_and_reload(campaign, error) ||
        !campaign_load(campaign, (struct workunit_source){.sets_path = request->sets_path},
                       request->sets_path ? &printed_warnings : NULL, &workunit, error))
        return false;
    int64_t sent_count = 0;
    bool sent = plan(campaign, request, &workunit, error) &&
                send_tasks(campaign, &workunit, &sent_count, error);
    if (sent)
        printf("Sent %" PRId64 " task%s to BOINC.\n", sent_count, plural((size_t)sent_count));
    workunit_free(&workunit);
    return sent;
}

bool server_submit(const struct request *request, struct starsift_error *error)
{
    return check_call(request, error) && with_campaign(request, submit, error);
}

// BOINC then reports it to the assimilator as failed. An unsent task may have become a job just
// before its submit was killed, so it is tried too. cancel_jobs says "No workunit named" of any
// look-up that fails, so only for such a task, and with no complaint before it, is that a success.
static bool cancel_job(const struct project *project, const struct task *task, bool is_unsent,
                       struct starsift_error *error)
{
    struct job_name name = job_name(task);
    struct program_output output;
    return project_run(project, (const char *[]){"cancel_jobs", "--name", name.text, NULL}, &output,
                       error) ||
           (is_unsent && strstr(output.text, "No workunit named") == output.text);
}

// A job that cannot be cancelled is no reason to leave the others.
static bool cancel_jobs(const struct campaign *campaign, struct starsift_error *error)
{
    const struct project *project = &campaign->database->project;
    if (!project_lock(project, error))
        return false;
    struct query tasks = QUERY(campaign->database,
                               "SELECT id, state = 'unsent' FROM task"
                               " WHERE campaign = ? AND state IN ('unsent', 'out')",
                               integer(campaign->id));
    size_t left = 0;
    while (query_next(&tasks)) {
        struct task task;
        left +=
            !task_numbered(campaign->database, sqlite3_column_int64(tasks.row, 0), &task, error) ||
            !cancel_job(project, &task, sqlite3_column_int(tasks.row, 1), error);
    }
    return query_end(&tasks, error) &&
           (left == 0 || fail(error, SERVER_FAULT, "%s is stopped, but %zu job%s not cancelled: %s",
                              campaign->name, left, left == 1 ? " is" : "s are", error->message));
}

static bool stop_or_resume(struct campaign *campaign, const struct request *request,
                           struct starsift_error *error)
{
    bool stops = request->command == SERVER_STOP;
    struct task_counts counts;
    if (!EXECUTE(campaign->database, error, "UPDATE campaign SET stopped = ? WHERE id = ?",
                 integer(stops), integer(campaign->id)) ||
        !count_tasks(campaign, &counts, error) ||
        (request->cancel && !cancel_jobs(campaign, error)))
        return false;
    if (stops)
        printf("Stopped %s, %s %" PRId64 " task%s out.\n", campaign->name,
               request->cancel ? "and cancelled the" : "with", counts.out,
               plural((size_t)counts.out));
    else
        printf("%s may submit again.\n", campaign->name);
    return true;
}

bool server_stop(const struct request *request, struct starsift_error *error)
{
    return with_campaign(request, stop_or_resume, error);
}
