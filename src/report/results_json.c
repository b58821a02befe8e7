#include "report/describe.h"
#include "report/report.h"

static void add_result(struct json *json, const struct set_result *result, int stream_count)
{
    json_number(json, "search_likelihood", result->fitness);
    json_number(json, "background_integral", result->integrals[0]);
    json_numbers(json, "stream_integral", result->integrals + 1, stream_count);
    json_number(json, "background_likelihood", result->likelihoods[0]);
    json_numbers(json, "stream_only_likelihood", result->likelihoods + 1, stream_count);
    json_number(json, "estimated_error", result->estimated_error);
    json_integer(json, "points", (int64_t)result->points);
}

static void add_summary(struct json *json, const struct run_summary *summary)
{
    bool on_gpu = summary->backend == BACKEND_CUDA;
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
    const struct model *model = &report->workunit->model;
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
