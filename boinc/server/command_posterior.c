// posterior: a campaign's samples as one, in the forms that starsift sample gives.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "boinc/server/campaign.h"
#include "cli/console.h"
#include "report/report.h"
#include "sample/merger.h"

struct samples {
    struct sample_part *parts;
    int64_t *tasks;
    size_t count, part_capacity, task_capacity;
};

static void samples_free(struct samples *samples)
{
    for (size_t i = 0; i < samples->count; i++)
        free(samples->parts[i].draws);
    free(samples->parts);
    free(samples->tasks);
}

enum { TASK, SIZE, BEST_SET, DRAWS, BEST_FITNESS, EVIDENCE, EVIDENCE_ERROR, EVALUATIONS };

static bool add_sample(struct samples *samples, struct query *query, int width,
                       struct starsift_error *error)
{
    if (!RESERVE(samples->parts, samples->part_capacity, samples->count + 1, error) ||
        !RESERVE(samples->tasks, samples->task_capacity, samples->count + 1, error))
        return false;
    int64_t task = samples->tasks[samples->count] = sqlite3_column_int64(query->row, TASK);
    size_t chains = part_chain_count(sqlite3_column_int(query->row, SIZE));
    struct sample_part *part = &samples->parts[samples->count++];
    *part = (struct sample_part){
        .best_fitness = sqlite3_column_double(query->row, BEST_FITNESS),
        .log_evidence = sqlite3_column_double(query->row, EVIDENCE),
        .log_evidence_error = sqlite3_column_double(query->row, EVIDENCE_ERROR),
        .evaluations = sqlite3_column_double(query->row, EVALUATIONS),
        .chain_count = chains,
        .draws = allocate(chains * PART_CHAIN_LENGTH * (size_t)(width + 1), sizeof(double), error)};
    return part->draws &&
           ((rows_read(query_text(query, BEST_SET), part->best, 1, width) &&
             rows_read(query_text(query, DRAWS), part->draws, chains * PART_CHAIN_LENGTH,
                       width + 1)) ||
            fail(error, SERVER_FAULT, "the database has lost the draws of task %" PRId64, task));
}

static bool read_samples(const struct campaign *campaign, int width, struct samples *samples,
                         struct starsift_error *error)
{
    struct query query =
        QUERY(campaign->database,
              "SELECT task.id, size, parameters, content, best_fitness, log_evidence,"
              " log_evidence_error, evaluations FROM sample"
              " CROSS JOIN task ON task.id = sample.task AND task.result = sample.result"
              " CROSS JOIN result ON name = sample.result CROSS JOIN file ON file.id = draws"
              " WHERE task.campaign = ? ORDER BY sample.rowid",
              integer(campaign->id));
    bool read = true;
    while (read && query_next(&query))
        read = add_sample(samples, &query, width, error);
    return query_end(&query, error) && read;
}

// Whoever reads the result must know of it, as any draws converge once all that differ are gone.
static bool leave_out(struct samples *samples, const char *list, struct starsift_error *error)
{
    for (struct span rest = span_of(list); !span_is_empty(rest);) {
        struct span word = {rest.start, span_find(rest, ',')};
        double task = 0;
        size_t i = span_number(word, '.', &task) ? 0 : samples->count;
        while (i < samples->count && (double)samples->tasks[i] != task)
            i++;
        if (i == samples->count)
            return fail(error, STARSIFT_BAD_CALL,
                        "--leave-out names '%.*s', which is no valid sample's task", QUOTED(word));
        double *draws = samples->parts[i].draws;
        samples->parts[i] = samples->parts[--samples->count];
        samples->parts[samples->count].draws = NULL;
        free(draws);
        samples->tasks[i] = samples->tasks[samples->count];
        rest.start = word.end + (word.end < rest.end);
    }
    warn(&printed_warnings, "the samples of these tasks are left out: %s", list);
    return true;
}

static void explain(const struct merger *merger, const struct samples *samples,
                    struct starsift_error *fault)
{
    const struct sample_result *result = &merger->result;
    if (samples->count == 0 || merger->fault == MERGER_TOO_FEW_PARTS)
        error_set(fault, STARSIFT_REFUSED, "it takes two samples to show convergence, not %zu",
                  samples->count);
    else if (merger->fault == MERGER_TOO_FEW_DRAWS)
        error_set(fault, STARSIFT_REFUSED,
                  "there are only %.0f effective draws; submit more samples", result->fewest_draws);
    else
        error_set(fault, STARSIFT_REFUSED,
                  "the samples have not converged, as they disagree on %s; that of task %" PRId64
                  " is furthest off",
                  merger->fault == MERGER_DRAWS_DISAGREE ? "the draws" : "the evidence",
                  samples->tasks[merger->odd_part]);
}

static void write_streams(FILE *stream, const struct sample_result *result)
{
    report_sample_streams(stream, result, &warned);
}

static bool write_file(const struct campaign *campaign, const char *path,
                       void (*write)(FILE *stream, const struct sample_result *result),
                       const struct sample_result *result, struct starsift_error *error)
{
    struct output output = {0};
    if (!path)
        return true;
    if (!campaign_open_output(campaign, path, &output, error))
        return false;
    write(output.stream, result);
    bool written = output_commit(&output, error);
    output_abandon(&output);
    return written;
}

static bool deliver(const struct campaign *campaign, const struct request *request,
                    const struct merger *merger, const struct samples *samples,
                    struct starsift_error *error)
{
    const struct sample_result *result = &merger->result;
    bool delivered = merger->fault == MERGER_SOUND;
    if (delivered) {
        warn_of_best_fit(&printed_warnings, result->evaluation.flaw, &result->goodness);
        delivered = write_file(campaign, request->output_path, report_sample_draws, result, error);
        delivered &= write_file(campaign, request->table_path, write_streams, result, error);
    } else {
        explain(merger, samples, error);
        warning_log_add(&warned, error->message);
    }
    if (request->json)
        report_sample_json(stdout, result, &warned);
    else
        report_sample_table(stdout, result);
    return console_flush(error) && delivered;
}

static bool merge_campaign(struct campaign *campaign, const struct request *request,
                           struct starsift_error *error)
{
    struct workunit workunit = {0};
    struct samples samples = {0};
    struct priors priors;
    struct merger merger = {0};
    bool going =
        campaign_open_results(campaign, &workunit, error) &&
        (!workunit.survey ||
         fail(error, STARSIFT_REFUSED, "%s is of a survey, and has no samples", campaign->name));
    workunit_free(&workunit);
    going = going && campaign_load(campaign, (struct workunit_source){0}, NULL, &workunit, error) &&
            priors_init(&priors, &workunit.problem, &workunit.bundle, campaign->priors, error) &&
            read_samples(campaign, workunit.bundle.free_count, &samples, error) &&
            (!request->left_out || leave_out(&samples, request->left_out, error)) &&
            merge_parts(&merger, &priors, samples.parts, samples.count,
                        request->draw_count ? request->draw_count : DEFAULT_DRAWS, error) &&
            deliver(campaign, request, &merger, &samples, error);
    free(merger.result.draws);
    samples_free(&samples);
    workunit_free(&workunit);
    return going;
}

bool server_posterior(const struct request *request, struct starsift_error *error)
{
    if (request->output_path && request->table_path &&
        same_output(request->output_path, request->table_path))
        return fail(error, STARSIFT_BAD_CALL, "%s: is named for two outputs", request->table_path);
    return with_campaign(request, merge_campaign, error);
}
