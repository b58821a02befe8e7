// A sample of the posterior: for a person, as JSON, and as tables.
#include "sample/sample.h"

#include "base/number.h"
#include "report/report.h"

#define ROW_FORMAT "%-20s %10s %10s %10s %6s %6s  %s\n"

static struct parameter_name name_at(const struct sample_result *sample, int place)
{
    return parameter_name(&sample->priors->space.problem->model,
                          sample->priors->bundle.free_index[place]);
}

static struct stream_row stream_row(const struct sample_result *sample, int stream)
{
    struct stream_row row;
    for (int i = 0; i < OBSERVABLE_COUNT; i++) {
        const struct summary *summary = &sample->streams[stream][i];
        row.values.values[i] = summary->median;
        row.errors.values[i] = (summary->upper - summary->lower) / 2;
        row.lower.values[i] = summary->lower;
        row.upper.values[i] = summary->upper;
    }
    row.note = stream_remark(&row.values);
    return row;
}

static struct number_text or_dash(double value, struct number_text text)
{
    return isnan(value) ? (struct number_text){"-"} : text;
}

void report_sample_table(FILE *stream, const struct sample_result *sample)
{
    const struct priors *priors = sample->priors;
    const struct problem *problem = priors->space.problem;
    describe_model(stream, &problem->model);
    describe_stars(stream, problem);
    if (sample->ending == SAMPLE_CONVERGED) {
        fprintf(stream, "Draws:   %zu in %zu chains, %s s\n", sample->draw_count,
                sample->chain_count, number_fixed(sample->seconds, 1).text);
        fprintf(stream, "ln Z:    %s +/- %s\n", number_fixed(sample->log_evidence, 2).text,
                number_fixed(sample->log_evidence_error, 2).text);
        describe_goodness(stream, &sample->goodness, "kpc");
    } else {
        fputs("Draws:   they have not converged, so there are no intervals\n", stream);
    }
    fputc('\n', stream);
    fprintf(stream, ROW_FORMAT, "parameter", "median", "16%", "84%", "R-hat", "draws", "prior");
    for (int i = 0; i < priors->bundle.free_count; i++) {
        const struct summary *own = &sample->parameters[i];
        fprintf(stream, ROW_FORMAT, name_at(sample, i).text,
                or_dash(own->median, number_rounded(own->median, 5)).text,
                or_dash(own->lower, number_rounded(own->lower, 5)).text,
                or_dash(own->upper, number_rounded(own->upper, 5)).text,
                or_dash(own->r_hat, number_fixed(own->r_hat, 3)).text,
                or_dash(own->effective_draws, number_fixed(own->effective_draws, 0)).text,
                prior_text(priors, priors->bundle.free_index[i]).text);
    }
    const char *before = "\n";
    for (int k = 0; k < problem->model.stream_count; k++) {
        const char *remark = stream_row(sample, k).note;
        if (*remark) {
            fprintf(stream, "%sStream %d: %s.\n", before, k + 1, remark);
            before = "";
        }
    }
}

static void add_summaries(struct json *json, const struct sample_result *sample)
{
    static const struct {
        const char *key;
        size_t offset;
    } fields[] = {
        {"median", offsetof(struct summary, median)},
        {"lower", offsetof(struct summary, lower)},
        {"upper", offsetof(struct summary, upper)},
        {"lower_95", offsetof(struct summary, wide_lower)},
        {"upper_95", offsetof(struct summary, wide_upper)},
        {"r_hat", offsetof(struct summary, r_hat)},
        {"effective_draws", offsetof(struct summary, effective_draws)},
    };
    for (size_t field = 0; field < COUNT_OF(fields); field++) {
        json_begin_array(json, fields[field].key);
        for (int i = 0; i < sample->priors->bundle.free_count; i++)
            json_number(
                json, NULL,
                *(const double *)((const char *)&sample->parameters[i] + fields[field].offset));
        json_end_array(json);
    }
}

const char *const sample_ending_names[] = {
    [SAMPLE_CONVERGED] = "complete",
    [SAMPLE_UNCONVERGED] = "unconverged",
    [SAMPLE_OUT_OF_TIME] = "time_limit",
    [SAMPLE_STOPPED] = "stopped",
};

void report_sample_json(FILE *stream, const struct sample_result *sample,
                        const struct warning_log *warnings)
{
    const struct priors *priors = sample->priors;
    const struct problem *problem = priors->space.problem;
    struct json json = {.stream = stream};
    json_begin_object(&json, NULL);
    json_bool(&json, "converged", sample->ending == SAMPLE_CONVERGED);
    json_begin_array(&json, "parameter_names");
    for (int i = 0; i < priors->bundle.free_count; i++)
        json_string(&json, NULL, name_at(sample, i).text);
    json_end_array(&json);
    add_summaries(&json, sample);
    json_begin_array(&json, "priors");
    for (int i = 0; i < priors->bundle.free_count; i++)
        json_string(&json, NULL, prior_text(priors, priors->bundle.free_index[i]).text);
    json_end_array(&json);
    json_number(&json, "log_evidence", sample->log_evidence);
    json_number(&json, "log_evidence_error", sample->log_evidence_error);
    describe_goodness_json(&json, &sample->goodness);
    json_begin_array(&json, "stream_remarks");
    for (int k = 0; k < problem->model.stream_count; k++)
        json_string(&json, NULL, stream_row(sample, k).note);
    json_end_array(&json);
    json_integer(&json, "stars", (int64_t)problem->star_count);
    json_integer(&json, "stars_left_out", (int64_t)problem->stars_left_out);
    json_integer(&json, "draw_count", (int64_t)sample->draw_count);
    json_string(&json, "ending", sample_ending_names[sample->ending]);
    json_integer(&json, "evaluations", (int64_t)sample->evaluations);
    json_number(&json, "seconds", sample->seconds);
    json_number(&json, "resumed_fraction", sample->resumed_fraction);
    describe_model_json(&json, &problem->model);
    json_string(&json, "backend", backend_names[sample->backend]);
    json_warnings(&json, warnings);
    json_end_object(&json);
}

void report_sample_streams(FILE *stream, const struct sample_result *sample,
                           const struct warning_log *warnings)
{
    struct stream_row rows[MAX_STREAMS];
    int count = sample->priors->space.problem->model.stream_count;
    for (int k = 0; k < count; k++)
        rows[k] = stream_row(sample, k);
    ecsv_streams(stream, rows, count, true, warnings);
}

// CSV has no comments: a reader would take a warning for a draw.
void report_sample_draws(FILE *stream, const struct sample_result *sample)
{
    size_t width = (size_t)sample->priors->bundle.free_count + 1;
    for (int i = 0; i + 1 < (int)width; i++)
        fprintf(stream, "%s,", name_at(sample, i).text);
    fputs("log_likelihood,chain\n", stream);
    for (size_t chain = 0; chain < sample->chain_count; chain++)
        for (size_t row = chain; row < sample->draw_count; row += sample->chain_count) {
            for (size_t i = 0; i < width; i++)
                fprintf(stream, "%s,", number_exact(sample->draws[row * width + i]).text);
            fprintf(stream, "%zu\n", chain + 1);
        }
}
