// An evaluation's results, for a person or as JSON, and the phrases that other reports share.
#include "base/number.h"
#include "base/system.h"
#include "model/parameters.h"
#include "report/report.h"

const char application_description[] =
    "starsift " STARSIFT_VERSION " " SYSTEM_NAME " " PROCESSOR_NAME;

void describe_model(FILE *stream, const struct model *model)
{
    fprintf(stream, "Model:   %s%s; %s %d, %d stream%s\n", model_names[model->variant],
            model_phrases(model).text, model->sgr_coordinates ? "Sagittarius stripe" : "stripe",
            model->wedge, model->stream_count, plural((size_t)model->stream_count));
}

void describe_model_json(struct json *json, const struct model *model)
{
    for (int which = 0; which < SWITCH_COUNT; which++) {
        const struct model_switch *row = &model_switches[which];
        int value = switch_value(model, which);
        if (row->kind == ON_OR_OFF && switch_is_recorded(which, value))
            json_bool(json, row->key, value);
        if (row->kind == WORD && switch_is_recorded(which, value))
            json_string(json, row->key, row->words[value]);
    }
}

// The name is the driver's, and may end up among the result tags.
static void describe_gpu(FILE *stream, const struct run_summary *summary)
{
    fprintf(stream, "GPU %d (", summary->device);
    for (const char *c = summary->device_name; *c; c++)
        fputc(*c < ' ' || *c > '~' || *c == '<' || *c == '>' ? '?' : *c, stream);
    fputs(") and ", stream);
}

void describe_method(FILE *stream, const struct run_summary *summary)
{
    fprintf(stream, "Method:  %s, %s precision, on ", method_names[summary->method],
            precision_names[summary->precision]);
    if (backend_is_gpu(summary->backend))
        describe_gpu(stream, summary);
    fprintf(stream, "%d CPU thread%s (%s)\n", summary->threads, plural((size_t)summary->threads),
            simd_names[summary->simd]);
}

static void describe_time(FILE *stream, const struct run_summary *summary)
{
    fprintf(stream, "Time:    %s s for the integrals, %s s for the stars\n",
            number_fixed(summary->integral_seconds, 3).text,
            number_fixed(summary->likelihood_seconds, 3).text);
}

enum { DECIMALS = 12 }; // two more than the default tolerance vouches for

static void print_fitness(FILE *stream, const struct report *report,
                          const struct set_result *result)
{
    fprintf(stream, "%17s", number_fixed(result->fitness, DECIMALS).text);
    if (result->fitness == FAILED_FITNESS)
        fputs("  (stands for a result that is not finite)", stream);
    else if (result->flaw.kind)
        fputs("  (unsound: it is no likelihood)", stream);
    else if (report->summary.method == METHOD_REDUCED)
        fprintf(stream, "  +/- %s", number_scientific(result->estimated_error, 0).text);
    fputc('\n', stream);
}

static void print_components(FILE *stream, const struct report *report)
{
    struct set_result result = results_at(report->results, 0);
    fprintf(stream, "%-10s  %20s  %17s\n", "", "integral", "likelihood");
    for (int k = 0; k < report->results->component_count; k++) {
        if (k == 0)
            fputs("background", stream);
        else
            fprintf(stream, "stream %-3d", k);
        fprintf(stream, "  %20s  %17s\n", number_scientific(result.integrals[k], DECIMALS).text,
                number_fixed(result.likelihoods[k], DECIMALS).text);
    }
    fprintf(stream, "%-10s  %20s  ", "fitness", "");
    print_fitness(stream, report, &result);
}

static void print_bundle(FILE *stream, const struct report *report)
{
    fprintf(stream, "%7s  %17s\n", "set", "fitness");
    for (size_t set = 0; set < report->results->count; set++) {
        struct set_result result = results_at(report->results, set);
        fprintf(stream, "%7zu  ", set + 1);
        print_fitness(stream, report, &result);
    }
}

void report_table(FILE *stream, const struct report *report)
{
    describe_model(stream, &report->workunit->problem.model);
    fprintf(stream, "Stars:   %zu\n", report->workunit->problem.star_count);
    describe_method(stream, &report->summary);
    describe_time(stream, &report->summary);
    fputc('\n', stream);
    if (report->results->count == 1)
        print_components(stream, report);
    else
        print_bundle(stream, report);
}

static void add_result(struct json *json, const struct set_result *result, int stream_count)
{
    json_number(json, "search_likelihood", result->fitness);
    json_number(json, "background_integral", result->integrals[0]);
    json_numbers(json, "stream_integral", result->integrals + 1, stream_count);
    json_number(json, "background_likelihood", result->likelihoods[0]);
    json_numbers(json, "stream_only_likelihood", result->likelihoods + 1, stream_count);
    json_number(json, "estimated_error", result->estimated_error);
    json_bool(json, "sound", !result->flaw.kind);
    json_string(json, "flaw", result->flaw.kind ? flaw_text(result->flaw).text : NULL);
    json_integer(json, "points", (int64_t)result->points);
}

static void add_summary(struct json *json, const struct run_summary *summary)
{
    bool on_gpu = backend_is_gpu(summary->backend);
    json_string(json, "method", method_names[summary->method]);
    json_number(json, "tolerance", summary->tolerance);
    json_string(json, "backend", backend_names[summary->backend]);
    json_string(json, "precision", precision_names[summary->precision]);
    json_string(json, "simd", simd_names[summary->simd]);
    json_integer(json, "threads", summary->threads);
    if (on_gpu)
        json_integer(json, "device", summary->device);
    else
        json_null(json, "device");
    json_string(json, "device_name", on_gpu ? summary->device_name : NULL);
    json_bool(json, "gpu_likelihood", summary->gpu_likelihood);
    json_number(json, "resumed_fraction", summary->resumed_fraction);
    json_number(json, "integral_seconds", summary->integral_seconds);
    json_number(json, "likelihood_seconds", summary->likelihood_seconds);
    json_number(json, "longest_launch_seconds", summary->longest_launch_seconds);
}

void report_json(FILE *stream, const struct report *report)
{
    const struct model *model = &report->workunit->problem.model;
    struct json json = {.stream = stream};
    for (size_t set = 0; set < report->results->count && !ferror(stream); set++) {
        struct set_result result = results_at(report->results, set);
        json_begin_object(&json, NULL);
        add_result(&json, &result, model->stream_count);
        describe_model_json(&json, model);
        add_summary(&json, &report->summary);
        json_warnings(&json, report->warnings);
        json_end_object(&json);
    }
}
