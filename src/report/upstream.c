// MilkyWay@home's formats: the result tags that its validator reads from standard error, the files
// from which its optimisers read a fitness, and the separation output.
#include <stdarg.h>
#include <string.h>

#include "base/number.h"
#include "base/random.h"
#include "model/coordinates.h"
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
    if (sink->stream && strchr(format, '\n'))
        (void)fflush(sink->stream); // a line at a time, as Windows would not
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
    describe_model(stream, &report->workunit->problem.model);
    describe_method(stream, &report->summary);
    fprintf(stream, "<search_application> %s %s </search_application>\n", application_description,
            precision_names[report->summary.precision]);
    fprintf(stream, "<number_WUs> %zu </number_WUs>\n", report->results->count);
    fprintf(stream, "<number_params_per_WU> %d </number_params_per_WU>\n",
            report->workunit->bundle.free_count);

    struct sink sink = {.stream = stream};
    bool in_full = fits_in_full(report->results);
    for (size_t set = 0; set < report->results->count; set++)
        put_set(&sink, report->results, set, in_full);
}

enum { SEARCH_DECIMALS = 20, FITNESS_DECIMALS = 15 };

void report_search_answer(FILE *stream, const struct report *report)
{
    const struct workunit *workunit = report->workunit;
    const double *set = bundle_set(&workunit->bundle, 0);
    fprintf(stream, "%s\nparameters[%d]:", workunit->search.name, workunit->bundle.free_count);
    for (int i = 0; i < workunit->bundle.free_count; i++)
        fprintf(stream, "%s %s", i ? "," : "", number_fixed(set[i], SEARCH_DECIMALS).text);
    fprintf(stream, "\nmetadata: %s\n", workunit->search.metadata);
    fprintf(stream, "fitness: %s\n",
            number_fixed(results_at(report->results, 0).fitness, SEARCH_DECIMALS).text);
    fprintf(stream, "starsift: %s %s\n", STARSIFT_VERSION,
            precision_names[report->summary.precision]);
}

// As MilkyWay@home's application writes it, with no newline.
void report_fitness(FILE *stream, const struct report *report)
{
    struct set_result last = results_at(report->results, report->results->count - 1);
    fputs(number_fixed(last.fitness, FITNESS_DECIMALS).text, stream);
}

enum { SEPARATION_DECIMALS = 6 };

// Stars are placed at their magnitude less this, as MilkyWay@home's application places them.
static const double magnitude_origin = 11;

// Probabilities that are NaN leave the star in the background.
static int draw_component(const double *probabilities, int count, struct random *random)
{
    double left = random_between(random, 0, 1);
    for (int k = 1; k < count; k++) {
        left -= probabilities[k];
        if (left < 0)
            return k;
    }
    return 0;
}

static struct vector stripe_normal(const struct model *model)
{
    struct stripe_frame frame = stripe_frame(model);
    return stripe_direction(&frame, 0, model->sgr_coordinates ? -90 : 90);
}

// Rodrigues' formula for the shortest rotation that takes `normal` to the z axis. No stripe's
// normal is near -z, where there would be no such rotation.
static struct vector turned_upright(struct vector point, struct vector normal)
{
    struct vector axis = vector_cross(normal, (struct vector){0, 0, 1});
    struct vector sideways = vector_cross(axis, point);
    return vector_step(vector_step(point, 1, sideways), 1 / (1 + normal.z),
                       vector_cross(axis, sideways));
}

void report_separation(FILE *stream, const struct report *report)
{
    const struct workunit *workunit = report->workunit;
    int component_count = model_component_count(&workunit->problem.model);
    struct vector normal = stripe_normal(&workunit->problem.model);
    struct random random = {report->seed};
    for (size_t i = 0; i < workunit->problem.star_count; i++) {
        const struct star *star = &workunit->problem.stars[i];
        const double *probabilities = report->memberships + i * (size_t)component_count;
        struct vector point =
            vector_scaled(turned_upright(galactic_direction(star->l, star->b), normal),
                          magnitude_of_distance(star->r) - magnitude_origin);
        fprintf(stream, "%d %s %s %s\n", draw_component(probabilities, component_count, &random),
                number_fixed(point.x, SEPARATION_DECIMALS).text,
                number_fixed(point.y, SEPARATION_DECIMALS).text,
                number_fixed(point.z, SEPARATION_DECIMALS).text);
    }
}
