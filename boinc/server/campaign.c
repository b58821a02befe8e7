#include "boinc/server/campaign.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "boinc/client/client.h"
#include "cli/console.h"

bool campaign_from(struct database *database, int64_t id, struct campaign *campaign,
                   struct starsift_error *error)
{
    struct query query =
        QUERY(database,
              "SELECT id, name, star_path, workunit, stars, budget, stopped, task_seconds,"
              " core_flops, scout_seconds, finalist_seconds, best_is_judged, priors"
              " FROM campaign WHERE id >= ? ORDER BY id LIMIT 1",
              integer(id));
    *campaign = (struct campaign){.database = database};
    if (query_next(&query)) {
        sqlite3_stmt *row = query.row;
        campaign->id = sqlite3_column_int64(row, 0);
        snprintf(campaign->name, sizeof campaign->name, "%s", query_text(&query, 1).start);
        snprintf(campaign->star_path, sizeof campaign->star_path, "%s",
                 query_text(&query, 2).start);
        snprintf(campaign->priors, sizeof campaign->priors, "%s", query_text(&query, 12).start);
        campaign->workunit_file = sqlite3_column_int64(row, 3);
        campaign->star_file = sqlite3_column_int64(row, 4);
        campaign->budget = sqlite3_column_int64(row, 5);
        campaign->stopped = sqlite3_column_int(row, 6);
        campaign->best_is_judged = sqlite3_column_int(row, 11);
        campaign->task_seconds = sqlite3_column_double(row, 7);
        campaign->core_flops = sqlite3_column_double(row, 8);
        campaign->search_cost =
            (struct search_cost){sqlite3_column_double(row, 9), sqlite3_column_double(row, 10)};
    }
    return query_end(&query, error);
}

bool campaign_named(struct database *database, const char *name, struct campaign *campaign,
                    struct starsift_error *error)
{
    int64_t id = 0;
    if (!query_run(QUERY(database, "SELECT id FROM campaign WHERE name = ?", text(name)), &id,
                   error))
        return false;
    return id ? campaign_from(database, id, campaign, error)
              : fail(error, STARSIFT_BAD_INPUT, "no campaign is named '%s'; status lists them all",
                     name);
}

bool with_campaign(const struct request *request,
                   bool (*act)(struct campaign *campaign, const struct request *request,
                               struct starsift_error *error),
                   struct starsift_error *error)
{
    struct database database;
    struct campaign campaign;
    bool done = database_open(&database, request->project_folder, OPEN_EXISTING, error) &&
                campaign_named(&database, request->operands[0], &campaign, error) &&
                act(&campaign, request, error);
    database_close(&database);
    return done;
}

bool campaign_load(const struct campaign *campaign, struct workunit_source source,
                   const struct warnings *warnings, struct workunit *workunit,
                   struct starsift_error *error)
{
    struct stored_file parameters = {0}, stars = {0};
    *workunit = (struct workunit){0};
    bool loaded =
        stored_file_open(campaign->database, campaign->workunit_file, &parameters, error) &&
        (source.skips_stars ||
         stored_file_open(campaign->database, campaign->star_file, &stars, error));
    source.parameter_path = source.star_path = campaign->name;
    source.takes_survey = true;
    source.parameter_bytes = parameters.content;
    source.star_bytes = stars.content;
    loaded = loaded && workunit_load(workunit, &source, warnings, error);
    stored_file_close(&parameters);
    stored_file_close(&stars);
    return loaded;
}

bool campaign_warn(const struct campaign *campaign, const char *message,
                   struct starsift_error *error)
{
    return EXECUTE(campaign->database, error,
                   "INSERT INTO warning VALUES (?, ?) ON CONFLICT DO NOTHING",
                   integer(campaign->id), text(message));
}

bool campaign_keep_warnings(const struct campaign *campaign, struct starsift_error *error)
{
    bool kept = true;
    for (int i = 0; kept && i < warned.count; i++)
        kept = campaign_warn(campaign, warned.messages[i], error);
    return kept;
}

bool campaign_warn_of_flaw(const struct campaign *campaign, struct flaw flaw,
                           struct starsift_error *error)
{
    return !flaw_is_of_model(flaw) ||
           EXECUTE(campaign->database, error,
                   "INSERT INTO warning VALUES (?, 'some sets in its results are unsound, and are"
                   " never its best: ' || ?) ON CONFLICT DO NOTHING",
                   integer(campaign->id), text(flaw_text(flaw).text));
}

// Prints those that were kept, and leaves just them in `warned`.
static bool repeat_warnings(const struct campaign *campaign, struct starsift_error *error)
{
    struct query query =
        QUERY(campaign->database, "SELECT message FROM warning WHERE campaign = ? ORDER BY rowid",
              integer(campaign->id));
    warned.count = 0;
    while (query_next(&query))
        warn(&printed_warnings, "%s: %s", campaign->name, query_text(&query, 0).start);
    return query_end(&query, error);
}

static const char *const kind_names[] = {[TASK_BUNDLE] = "bundle",
                                         [TASK_SEARCH] = "search",
                                         [TASK_FOLLOW_UP] = "follow-up",
                                         [TASK_SAMPLE] = "sample"};

static const char job_prefix[] = JOB_PREFIX;

bool task_numbered(struct database *database, int64_t id, struct task *task,
                   struct starsift_error *error)
{
    struct query query =
        QUERY(database,
              "SELECT campaign, kind, sets, size, flops, token, application, climb_version"
              " FROM task WHERE id = ?",
              integer(id));
    *task = (struct task){0};
    if (query_next(&query)) {
        *task = (struct task){.id = id,
                              .campaign = sqlite3_column_int64(query.row, 0),
                              .set_file = sqlite3_column_int64(query.row, 2),
                              .size = sqlite3_column_int(query.row, 3),
                              .flops = sqlite3_column_double(query.row, 4),
                              .climb_version = sqlite3_column_int(query.row, 7)};
        snprintf(task->token, sizeof task->token, "%s", query_text(&query, 5).start);
        snprintf(task->application, sizeof task->application, "%s", query_text(&query, 6).start);
        for (enum task_kind kind = 0; kind < COUNT_OF(kind_names); kind++)
            if (span_is(query_text(&query, 1), kind_names[kind]))
                task->kind = kind;
    }
    return query_end(&query, error);
}

bool task_add(struct database *database, const struct task *task, const char *origin,
              size_t first_set, struct starsift_error *error)
{
    return EXECUTE(
        database, error,
        "INSERT INTO task (campaign, application, kind, sets, size, flops, origin, first_set,"
        " is_for_gpus) VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?)",
        integer(task->campaign), text(task->application), text(kind_names[task->kind]),
        integer(task->set_file), integer(task->size), real(task->flops), text(origin),
        integer((int64_t)first_set), integer(task->is_for_gpus));
}

// No two tasks of a project share a seed, so each result names its own.
struct order task_order(const struct campaign *campaign, const struct task *task)
{
    if (task->kind == TASK_SAMPLE) {
        struct order order = {KIND_SAMPLE, .seed = (uint64_t)task->id, .draw_count = task->size};
        memcpy(order.priors, campaign->priors, sizeof order.priors);
        return order;
    }
    if (task->kind == TASK_BUNDLE)
        return (struct order){.kind = KIND_BUNDLE};
    return (struct order){.kind = KIND_SEARCH,
                          .random_start = task->kind == TASK_SEARCH,
                          .seed = (uint64_t)task->id,
                          .start_count = task->size,
                          .climb_version = task->climb_version};
}

struct job_name job_name(const struct task *task)
{
    struct job_name name;
    snprintf(name.text, sizeof name.text, "%s%s_%" PRId64, job_prefix, task->token, task->id);
    return name;
}

struct task_reference task_reference(const char *name)
{
    struct task_reference reference = {0};
    if (strncmp(name, job_prefix, strlen(job_prefix)) != 0)
        return reference;
    const char *token = name + strlen(job_prefix);
    if (strspn(token, "0123456789abcdef") != TOKEN_DIGITS || token[TOKEN_DIGITS] != '_')
        return reference;
    const char *number = token + TOKEN_DIGITS + 1;
    const char *rest = number + strspn(number, DIGITS);
    if (rest > number && (!*rest || *rest == '_')) {
        memcpy(reference.token, token, TOKEN_DIGITS);
        reference.id = strtoll(number, NULL, 10);
    }
    return reference;
}

// Each query here reads the index task_state alone, or one row.
bool count_tasks(const struct campaign *campaign, struct task_counts *counts,
                 struct starsift_error *error)
{
    struct query query =
        QUERY(campaign->database,
              "SELECT state, count(*), sum(kind = 'search'), sum(kind = 'follow-up'),"
              " sum(kind = 'sample')"
              " FROM task WHERE campaign = ? GROUP BY state",
              integer(campaign->id));
    *counts = (struct task_counts){0};
    while (query_next(&query)) {
        struct span state = query_text(&query, 0);
        int64_t count = sqlite3_column_int64(query.row, 1);
        counts->all += count;
        if (span_is(state, "unsent")) {
            counts->unsent = count;
        } else if (span_is(state, "out")) {
            counts->out = count;
        } else if (span_is(state, "failed")) {
            counts->failed = count;
        } else {
            counts->valid = count;
            counts->searches = sqlite3_column_int64(query.row, 2);
            counts->follow_ups = sqlite3_column_int64(query.row, 3);
            counts->samples = sqlite3_column_int64(query.row, 4);
        }
    }
    return query_end(&query, error);
}

bool campaign_best(const struct campaign *campaign, double ceiling, int width,
                   struct best_set *best, struct starsift_error *error)
{
    struct query query =
        QUERY(campaign->database,
              "SELECT id, fitness, (SELECT parameters FROM result"
              " WHERE name = task.result) FROM task"
              " WHERE campaign = ? AND state = 'valid' AND fitness > ? AND fitness < ?"
              " ORDER BY fitness DESC LIMIT 1",
              integer(campaign->id), real(FAILED_FITNESS), real(ceiling));
    *best = (struct best_set){0};
    bool whole = true;
    if (query_next(&query)) {
        best->task = sqlite3_column_int64(query.row, 0);
        best->fitness = sqlite3_column_double(query.row, 1);
        whole = rows_read(query_text(&query, 2), best->set, 1, width);
    }
    return query_end(&query, error) &&
           (whole || fail(error, SERVER_FAULT, "the database has lost the result of task %" PRId64,
                          best->task));
}

bool campaign_judge_best(const struct campaign *campaign, struct starsift_error *error)
{
    if (campaign->best_is_judged)
        return true;
    struct workunit workunit;
    bool loaded = campaign_load(campaign, (struct workunit_source){0}, NULL, &workunit, error);
    bool judged = loaded || (error->status == STARSIFT_BAD_INPUT &&
                             EXECUTE(campaign->database, error,
                                     "INSERT INTO warning VALUES (?, 'its results mean nothing, as"
                                     " its workunit is now refused: ' || ?) ON CONFLICT DO NOTHING",
                                     integer(campaign->id), text(error->message)));
    for (bool is_unsound = loaded; judged && is_unsound;) {
        struct best_set best;
        struct flaw flaw = {.kind = FLAW_NONE};
        judged = campaign_best(campaign, INFINITY, workunit.bundle.free_count, &best, error) &&
                 (!best.task || flaw_of_set(&workunit, best.set, false, &flaw, error));
        is_unsound = judged && flaw_is_of_model(flaw);
        if (is_unsound)
            judged = EXECUTE(campaign->database, error, "UPDATE task SET fitness = ? WHERE id = ?",
                             real(FAILED_FITNESS), integer(best.task)) &&
                     campaign_warn_of_flaw(campaign, flaw, error);
    }
    workunit_free(&workunit);
    return judged &&
           EXECUTE(campaign->database, error, "UPDATE campaign SET best_is_judged = 1 WHERE id = ?",
                   integer(campaign->id));
}

bool campaign_open_results(const struct campaign *campaign, struct workunit *workunit,
                           struct starsift_error *error)
{
    struct workunit_source source = {.skips_stars = true, .is_only_shown = true};
    return campaign_judge_best(campaign, error) && repeat_warnings(campaign, error) &&
           campaign_load(campaign, source, NULL, workunit, error);
}

bool campaign_open_output(const struct campaign *campaign, const char *path, struct output *output,
                          struct starsift_error *error)
{
    const char *database_path = sqlite3_db_filename(campaign->database->connection, "main");
    if (same_output(path, database_path) ||
        same_output(path, sqlite3_filename_wal(database_path)) ||
        same_output(path, campaign->star_path))
        return fail(error, STARSIFT_BAD_CALL,
                    "%s: holds the campaign or its stars, and is not replaced", path);
    return output_open(output, path, error);
}
