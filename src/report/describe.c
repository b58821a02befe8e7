#include "report/describe.h"

#include "input/names.h"
#include "report/number.h"

#if defined __linux__
#define SYSTEM_NAME "Linux"
#else
#define SYSTEM_NAME "other"
#endif

#if defined __x86_64__
#define PROCESSOR_NAME "x86_64"
#elif defined __aarch64__
#define PROCESSOR_NAME "aarch64"
#else
#define PROCESSOR_NAME "other"
#endif

const char application_description[] =
    "starsift " STARSIFT_VERSION " " SYSTEM_NAME " " PROCESSOR_NAME;

void describe_model(FILE *stream, const struct model *model)
{
    fprintf(stream, "Model:   %s%s%s%s; %s %d, %d stream%s\n", model_names[model->variant],
            model->modfit ? ", modified fit" : "",
            model->broken_power_law ? ", broken power law" : "",
            model->aux_term ? ", aux term" : "",
            model->sgr_coordinates ? "Sagittarius stripe" : "stripe", model->wedge,
            model->stream_count, plural((size_t)model->stream_count));
}

void describe_model_json(struct json *json, const struct model *model)
{
    json_string(json, "model", model_names[model->variant]);
    json_bool(json, "modfit", model->modfit);
    json_bool(json, "broken_power_law", model->broken_power_law);
    json_bool(json, "aux_term", model->aux_term);
    json_bool(json, "sgr_coordinates", model->sgr_coordinates);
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
    if (summary->backend == BACKEND_CUDA)
        describe_gpu(stream, summary);
    fprintf(stream, "%d CPU thread%s (%s)\n", summary->threads, plural((size_t)summary->threads),
            simd_names[summary->simd]);
}

void describe_time(FILE *stream, const struct run_summary *summary)
{
    fprintf(stream, "Time:    %s s for the integrals, %s s for the stars\n",
            number_fixed(summary->integral_seconds, 3).text,
            number_fixed(summary->likelihood_seconds, 3).text);
}
