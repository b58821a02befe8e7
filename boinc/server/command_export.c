// export and results: what a campaign has found, as a workunit and as CSV.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "boinc/server/campaign.h"
#include "cli/console.h"
#include "report/survey.h"

// Its maps and stars go beside it, in a pack of the same name and ".pack".
static bool write_survey(FILE *stream, const struct campaign *campaign, const struct survey *survey,
                         const double *set, const char *path, struct starsift_error *error)
{
    char pack_path[PATH_SIZE];
    if (!path || snprintf(pack_path, sizeof pack_path, "%s.pack", path) >= PATH_SIZE)
        return fail(error, STARSIFT_BAD_CALL,
                    "a survey is exported as two files; name one with -o");
    struct milky_way galaxy = survey->galaxy;
    milky_way_take_set(&galaxy, set);
    report_packed_survey_lua(stream, survey, &galaxy, pack_path + path_directory_length(pack_path));
    struct stored_file pack;
    bool written = stored_file_open(campaign->database, campaign->star_file, &pack, error) &&
                   file_write(pack_path, pack.content.start, span_length(pack.content), error);
    stored_file_close(&pack);
    return written;
}

static bool write_best(FILE *stream, const struct campaign *campaign,
                       const struct workunit *workunit, const char *path,
                       struct starsift_error *error)
{
    struct best_set best;
    if (!campaign_best(campaign, INFINITY, workunit_set_size(workunit), &best, error))
        return false;
    if (!best.task)
        return fail(error, STARSIFT_REFUSED, "%s has no valid fit yet", campaign->name);
    report_lua_warnings(stream, &warned);
    if (workunit->survey)
        return write_survey(stream, campaign, &workunit->survey->survey, best.set, path, error);
    union parameters parameters = parameters_of_set(&workunit->bundle, best.set);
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

enum { TASK, KIND, FIRST_SET, FITNESS, SETS, FITNESSES, BEST_SET };

static struct span first_line(struct span lines)
{
    return (struct span){lines.start, span_find(lines, '\n')};
}

// The server judges only a task's best set, and those of a bundle that score higher.
static const char *verdict_of(struct query *task, struct span sets, struct span fitnesses)
{
    struct span set = first_line(sets), best_set = first_line(query_text(task, BEST_SET));
    double best = sqlite3_column_double(task->row, FITNESS), fitness = FAILED_FITNESS;
    if (best != FAILED_FITNESS && span_length(set) == span_length(best_set) &&
        memcmp(set.start, best_set.start, span_length(set)) == 0)
        return "sound";
    (void)span_number(first_line(fitnesses), '.', &fitness);
    return fitness == FAILED_FITNESS || fitness > best + DEFAULT_FITNESS_TOLERANCE ? "ruled-out"
                                                                                   : "unjudged";
}

static void write_rows(FILE *stream, struct query *task)
{
    struct span sets = query_text(task, SETS), fitnesses = query_text(task, FITNESSES);
    for (int64_t set = sqlite3_column_int64(task->row, FIRST_SET); !span_is_empty(sets); set++) {
        const char *verdict = verdict_of(task, sets, fitnesses);
        fprintf(stream, "%s,%s,", query_text(task, TASK).start, query_text(task, KIND).start);
        if (set > 0) {
            fprintf(stream, "%" PRId64, set);
            write_cells(stream, &fitnesses);
        } else {
            fprintf(stream, ",%s", number_short(sqlite3_column_double(task->row, FITNESS)).text);
        }
        write_cells(stream, &sets);
        fprintf(stream, ",%s\n", verdict);
    }
}

static bool write_results(FILE *stream, const struct campaign *campaign,
                          const struct workunit *workunit, struct starsift_error *error)
{
    fputs("task,kind,set,search_likelihood", stream);
    for (int i = 0; i < workunit_set_size(workunit); i++)
        fprintf(stream, ",%s", workunit_value_name(workunit, i).text);
    fputs(",verdict\n", stream);
    // The + keeps SQLite from the index, by which it would have to sort every file of sets.
    struct query tasks = QUERY(campaign->database,
                               "SELECT task.id, kind, first_set, result.fitness,"
                               " iif(kind = 'bundle', content, parameters), fitnesses, parameters"
                               " FROM task CROSS JOIN result ON name = task.result"
                               " CROSS JOIN file ON file.id = sets"
                               " WHERE +task.campaign = ? ORDER BY task.id",
                               integer(campaign->id));
    while (!ferror(stream) && query_next(&tasks))
        write_rows(stream, &tasks);
    return query_end(&tasks, error);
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
        (!path || campaign_open_output(campaign, path, &output, error)) &&
        (is_best ? write_best(path ? output.stream : stdout, campaign, &workunit, path, error)
                 : write_results(path ? output.stream : stdout, campaign, &workunit, error)) &&
        (!path || output_commit(&output, error));
    output_abandon(&output);
    workunit_free(&workunit);
    return written;
}

bool server_export(const struct request *request, struct starsift_error *error)
{
    return with_campaign(request, export_campaign, error);
}
