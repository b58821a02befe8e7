// status: a campaign's tasks and its best fit, for a person or as JSON.
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "boinc/server/campaign.h"
#include "cli/console.h"
#include "report/report.h"
#include "result/result.h"

struct status {
    const struct campaign *campaign;
    struct workunit workunit; // without its stars
    struct task_counts tasks;
    int64_t invalid_count; // results; each costs its task one more try
    char last_refusal[sizeof(struct starsift_error)];
    struct best_set best;
    struct task best_task;
    int64_t searches_at_best, follow_ups_at_best;
};

static bool count_refusals(struct status *status, struct starsift_error *error)
{
    struct query query =
        QUERY(status->campaign->database,
              "SELECT total, refusal FROM result, (SELECT count(*) AS total, max(rowid) AS last"
              " FROM result WHERE campaign = ? AND refusal IS NOT NULL) WHERE result.rowid = last",
              integer(status->campaign->id));
    if (query_next(&query)) {
        status->invalid_count = sqlite3_column_int64(query.row, 0);
        snprintf(status->last_refusal, sizeof status->last_refusal, "%s",
                 query_text(&query, 1).start);
    }
    return query_end(&query, error);
}

static bool find_finders(struct status *status, struct starsift_error *error)
{
    struct query query = QUERY(status->campaign->database,
                               "SELECT sum(kind = 'search'), sum(kind = 'follow-up') FROM task"
                               " WHERE campaign = ? AND state = 'valid' AND fitness >= ?",
                               integer(status->campaign->id),
                               real(status->best.fitness - DEFAULT_FITNESS_TOLERANCE));
    if (query_next(&query)) {
        status->searches_at_best = sqlite3_column_int64(query.row, 0);
        status->follow_ups_at_best = sqlite3_column_int64(query.row, 1);
    }
    return query_end(&query, error) &&
           task_numbered(status->campaign->database, status->best.task, &status->best_task, error);
}

static const char *state_of(const struct status *status)
{
    const struct task_counts *tasks = &status->tasks;
    if (status->campaign->stopped)
        return "stopped";
    if (tasks->unsent + tasks->out > 0)
        return "running";
    return tasks->all >= status->campaign->budget ? "finished" : "idle";
}

static void print_table(const struct status *status, bool with_parameters)
{
    const struct task_counts *tasks = &status->tasks;
    const struct workunit *workunit = &status->workunit;
    printf("Name:    %s (%s)\n", status->campaign->name, state_of(status));
    if (!workunit->survey)
        describe_model(stdout, &workunit->problem.model);
    printf("Tasks:   %" PRId64 " of %" PRId64 ": %" PRId64 " out, %" PRId64 " valid, %" PRId64
           " failed",
           tasks->all, status->campaign->budget, tasks->out, tasks->valid, tasks->failed);
    if (tasks->unsent)
        printf(", %" PRId64 " that wait for submit", tasks->unsent);
    printf("\nInvalid: %" PRId64 " result%s%s%s\n", status->invalid_count,
           plural((size_t)status->invalid_count), status->invalid_count ? "; the last: " : "",
           status->last_refusal);
    if (tasks->samples)
        printf("Samples: %" PRId64 ", which posterior merges\n", tasks->samples);
    if (!status->best.task) {
        puts("Best:    none yet");
        return;
    }
    printf("Best:    %s, from job %s\n", number_fixed(status->best.fitness, 12).text,
           job_name(&status->best_task).text);
    if (tasks->searches + tasks->follow_ups > 0)
        printf("Found:   by %" PRId64 " of %" PRId64 " fresh searches, and %" PRId64 " of %" PRId64
               " follow-ups\n",
               status->searches_at_best, tasks->searches, status->follow_ups_at_best,
               tasks->follow_ups);
    for (int i = 0; with_parameters && i < workunit_set_size(workunit); i++)
        printf("%s  %-22s %12s\n", i ? "" : "\n", workunit_value_name(workunit, i).text,
               number_fixed(status->best.set[i], 6).text);
}

static void add_best_json(struct json *json, const struct status *status)
{
    const struct workunit *workunit = &status->workunit;
    const struct best_set *best = &status->best;
    json_number(json, "search_likelihood", best->task ? best->fitness : NAN);
    json_string(json, "best_job", best->task ? job_name(&status->best_task).text : NULL);
    if (best->task)
        json_numbers(json, "parameters", best->set, workunit_set_size(workunit));
    else
        json_null(json, "parameters");
    json_begin_array(json, "parameter_names");
    for (int i = 0; i < workunit_set_size(workunit); i++)
        json_string(json, NULL, workunit_value_name(workunit, i).text);
    json_end_array(json);
    json_integer(json, "searches", status->tasks.searches);
    json_integer(json, "searches_at_best", status->searches_at_best);
    json_integer(json, "follow_ups", status->tasks.follow_ups);
    json_integer(json, "follow_ups_at_best", status->follow_ups_at_best);
    json_integer(json, "samples", status->tasks.samples);
}

static void print_json(const struct status *status)
{
    const struct task_counts *tasks = &status->tasks;
    struct json json = {.stream = stdout};
    json_begin_object(&json, NULL);
    json_string(&json, "name", status->campaign->name);
    json_string(&json, "state", state_of(status));
    json_integer(&json, "budget", status->campaign->budget);
    json_integer(&json, "tasks", tasks->all);
    json_integer(&json, "unsent", tasks->unsent);
    json_integer(&json, "out", tasks->out);
    json_integer(&json, "valid", tasks->valid);
    json_integer(&json, "failed", tasks->failed);
    json_integer(&json, "invalid", status->invalid_count);
    json_string(&json, "last_refusal", status->invalid_count ? status->last_refusal : NULL);
    add_best_json(&json, status);
    if (!status->workunit.survey)
        describe_model_json(&json, &status->workunit.problem.model);
    json_warnings(&json, &warned);
    json_end_object(&json);
}

// In one transaction, so that the counts agree while results arrive.
static bool show(struct campaign *campaign, const struct request *request,
                 struct starsift_error *error)
{
    struct status status = {.campaign = campaign};
    bool known =
        campaign_open_results(campaign, &status.workunit, error) &&
        database_execute(campaign->database, "BEGIN", error) &&
        database_end(campaign->database,
                     count_tasks(campaign, &status.tasks, error) &&
                         count_refusals(&status, error) &&
                         campaign_best(campaign, INFINITY, workunit_set_size(&status.workunit),
                                       &status.best, error) &&
                         (!status.best.task || find_finders(&status, error)),
                     error);
    if (known && request->json)
        print_json(&status);
    else if (known)
        print_table(&status, request->operand_count > 0);
    workunit_free(&status.workunit);
    return known;
}

bool server_status(const struct request *request, struct starsift_error *error)
{
    if (request->operand_count > 0)
        return with_campaign(request, show, error);
    struct database database;
    struct campaign campaign = {0};
    bool shown = database_open(&database, request->project_folder, OPEN_EXISTING, error);
    for (int64_t last = 0;
         shown && (shown = campaign_from(&database, last + 1, &campaign, error)) && campaign.id;
         last = campaign.id) {
        if (last > 0 && !request->json)
            putchar('\n');
        shown = show(&campaign, request, error);
    }
    database_close(&database);
    return shown;
}
