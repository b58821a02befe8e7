// The result tags, which MilkyWay@home's validator reads from standard error.
#include <stdarg.h>

#include "report/describe.h"
#include "report/number.h"
#include "report/report.h"

enum {
    TAG_DECIMALS = 15,
    KEPT_BYTES = 63 * 1024, // the BOINC client reports only this much, from the end
    OTHER_BYTES = 1024,     // room for the opening lines, and for what BOINC adds as it finishes
};

// Counts what is written to it. Without a stream, that is all it does.
struct sink {
    FILE *stream;
    size_t size;
};

static void put(struct sink *sink, const char *format, ...) PRINTF_LIKE(2, 3);

static void put(struct sink *sink, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int size =
        sink->stream ? vfprintf(sink->stream, format, values) : vsnprintf(NULL, 0, format, values);
    va_end(values);
    if (size > 0)
        sink->size += (size_t)size;
}

// Here and below, %.0zu writes nothing for zero: the first set's tags have no index.
static void put_number(struct sink *sink, const char *name, size_t set, double value)
{
    put(sink, "<%s%.0zu> %s </%s%.0zu>\n", name, set, number_fixed(value, TAG_DECIMALS).text, name,
        set);
}

static void put_list(struct sink *sink, const char *name, size_t set, const double *values,
                     int count)
{
    put(sink, "<%s%.0zu> ", name, set);
    for (int i = 0; i < count; i++)
        put(sink, " %s ", number_fixed(values[i], TAG_DECIMALS).text);
    put(sink, "</%s%.0zu>\n", name, set);
}

static void put_set(struct sink *sink, const struct results *results, size_t set, bool in_full)
{
    struct set_result result = results_at(results, set);
    int stream_count = results->component_count - 1;
    if (in_full) {
        put_number(sink, "background_integral", set, result.integrals[0]);
        put_list(sink, "stream_integral", set, result.integrals + 1, stream_count);
        put_number(sink, "background_likelihood", set, result.likelihoods[0]);
        put_list(sink, "stream_only_likelihood", set, result.likelihoods + 1, stream_count);
    }
    put_number(sink, "search_likelihood", set, result.fitness);
}

static bool fits_in_full(const struct results *results)
{
    struct sink counter = {.size = OTHER_BYTES};
    for (size_t set = 0; set < results->count && counter.size <= KEPT_BYTES; set++)
        put_set(&counter, results, set, true);
    return counter.size <= KEPT_BYTES;
}

void report_tags(FILE *stream, const struct report *report)
{
    describe_model(stream, &report->workunit->model);
    describe_method(stream, &report->summary);
    fprintf(stream, "<search_application> %s %s </search_application>\n", application_description,
            precision_names[report->summary.precision]);
    fprintf(stream, "<number_WUs> %zu </number_WUs>\n", report->results->count);
    fprintf(stream, "<number_params_per_WU> %d </number_params_per_WU>\n",
            report->workunit->free_count);

    struct sink sink = {.stream = stream};
    bool in_full = fits_in_full(report->results);
    for (size_t set = 0; set < report->results->count; set++)
        put_set(&sink, report->results, set, in_full);
}
