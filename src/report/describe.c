#include "report/describe.h"

#include "model/parameters.h"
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
