// export and results: what a campaign has found, as a workunit and as CSV.
#include <inttypes.h>
#include <math.h>

#include "base/file.h"
#include "base/number.h"
#include "boinc/server/campaign.h"
#include "cli/console.h"
#include "report/report.h"

static bool write_best(FILE *stream, const struct campaign *campaign,
                       const struct workunit *workunit, struct starsift_error *error)
{
    struct best_set best;
    if (!campaign_best(campaign, INFINITY, workunit->bundle.free_count, &best, error))
        return false;
    if (!best.task)
        return fail(error, STARSIFT_REFUSED, "%s has no valid fit yet", campaign->name);
    union parameters parameters = parameters_of_set(&workunit->bundle, best.set);
    report_lua_warnings(stream, &warned);
    report_lua_workunit(stream, workunit, &parameters,
                        *campaign->star_path ? campaign->star_path : NULL);
    return true;
}

// Takes a line of numbers off the text, and writes each after a comma.
static void write_cells(FILE *stream, struct span *lines)
{
    fputc(',', stream);
    for (; !span_is_empty(*lines) && !span_take(lines, "\n"); lines->start++)
        fputc(*lines->start == ' ' ? ',' : *lines->start, stream);
}

enum { TASK, KIND, FIRST_SET, FITNESS, SETS, FITNESSES };

static void write_rows(FILE *stream, struct query *task)
{
    struct span sets = query_text(task, SETS), fitnesses = query_text(task, FITNESSES);
    for (int64_t set = sqlite3_column_int64(task->row, FIRST_SET); !span_is_empty(sets); set++) {
        fprintf(stream, "%s,%s,", query_text(task, TASK).start, query_text(task, KIND).start);
        if (set > 0) {
            fprintf(stream, "%" PRId64, set);
            write_cells(stream, &fitnesses);
        } else {
            fprintf(stream, ",%s", number_short(sqlite3_column_double(task->row, FITNESS)).text);
        }
        write_cells(stream, &sets);
        fputc('\n', stream);
    }
}

static bool write_results(FILE *stream, const struct campaign *campaign,
                          const struct workunit *workunit, struct starsift_error *error)
{
    fputs("task,kind,set,search_likelihood", stream);
    for (int i = 0; i < workunit->bundle.free_count; i++)
        fprintf(stream, ",%s",
                parameter_name(&workunit->problem.model, workunit->bundle.free_index[i]).text);
    fputc('\n', stream);
    // The + keeps SQLite from the index, by which it would have to sort every file of sets.
    struct query tasks = QUERY(campaign->database,
                               "SELECT task.id, kind, first_set, result.fitness,"
                               " iif(kind = 'bundle', content, parameters), fitnesses"
                               " FROM task CROSS JOIN result ON name = task.result"
                               " CROSS JOIN file ON file.id = sets"
                               " WHERE +task.campaign = ? ORDER BY task.id",
                               integer(campaign->id));
    while (!ferror(stream) && query_next(&tasks))
        write_rows(stream, &tasks);
    return query_end(&tasks, error);
}

static bool check_output(const struct campaign *campaign, const char *path,
                         struct starsift_error *error)
{
    const char *database_path = sqlite3_db_filename(campaign->database->connection, "main");
    return (!same_output(path, database_path) &&
            !same_output(path, sqlite3_filename_wal(database_path)) &&
            !same_output(path, campaign->star_path)) ||
           fail(error, STARSIFT_BAD_CALL,
                "%s: holds the campaign or its stars, and is not replaced", path);
}

static bool export_campaign(struct campaign *campaign, const struct request *request,
                            struct starsift_error *error)
{
    const char *path = request->output_path;
    bool is_best = request->command == SERVER_EXPORT;
    struct workunit workunit = {0};
    struct output output = {0};
    bool written =
        campaign_open_results(campaign, &workunit, error) &&
        (!path || (check_output(campaign, path, error) && output_open(&output, path, error))) &&
        (is_best ? write_best : write_results)(path ? output.stream : stdout, campaign, &workunit,
                                               error) &&
        (!path || output_commit(&output, error));
    output_abandon(&output);
    workunit_free(&workunit);
    return written;
}

bool server_export(const struct request *request, struct starsift_error *error)
{
    return with_campaign(request, export_campaign, error);
}
