#include "boinc/server/standing.h"

#include <inttypes.h>

#include "cli/console.h"
#include "fit/review.h"
#include "run/results.h"

// Each query here reads the index task_standing alone, or one row.
bool count_tasks(const struct campaign *campaign, struct task_counts *counts,
                 struct starsift_error *error)
{
    struct query query =
        QUERY(campaign->database,
              "SELECT state, count(*), sum(kind = 'search'), sum(kind = 'follow-up')"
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
        }
    }
    return query_end(&query, error);
}

// As draft_rows wrote it.
static bool parse_set(struct span line, int width, double *set)
{
    for (int i = 0; i < width; i++) {
        struct span word = {line.start, span_find(line, i + 1 < width ? ' ' : '\n')};
        if (word.end == line.end || !span_number(word, '.', &set[i]))
            return false;
        line.start = word.end + 1;
    }
    return true;
}

bool best_finding(const struct campaign *campaign, double ceiling, int width,
                  struct finding *finding, struct starsift_error *error)
{
    struct query query =
        QUERY(campaign->database,
              "SELECT id, fitness, (SELECT parameters FROM result"
              " WHERE name = task.result) FROM task"
              " WHERE campaign = ? AND state = 'valid' AND fitness > ? AND fitness < ?"
              " ORDER BY fitness DESC LIMIT 1",
              integer(campaign->id), real(FAILED_FITNESS), real(ceiling));
    *finding = (struct finding){0};
    bool whole = true;
    if (query_next(&query)) {
        finding->task = sqlite3_column_int64(query.row, 0);
        finding->fitness = sqlite3_column_double(query.row, 1);
        whole = parse_set(query_text(&query, 2), width, finding->set);
    }
    return query_end(&query, error) &&
           (whole || fail(error, SERVER_FAULT, "the database has lost the result of task %" PRId64,
                          finding->task));
}

void finding_review(const struct finding *finding, const struct workunit *workunit)
{
    union parameters parameters = workunit_parameters(workunit, finding->set);
    warn_of_thin_streams(workunit, &parameters, &printed_warnings);
}
