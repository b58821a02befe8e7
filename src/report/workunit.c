// A workunit as it was understood: for a person, as JSON, or as a Lua parameter file whose numbers
// read back as the same doubles.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "model/fingerprint.h"
#include "model/parameters.h"
#include "report/report.h"

enum { SHOWN_DIGITS = 10 }; // in the tables; the JSON is exact

// Counted from 1; 0 for a parameter that sets leave alone.
static int place_in_set(const struct workunit *workunit, int index)
{
    for (int i = 0; i < workunit->bundle.free_count; i++)
        if (workunit->bundle.free_index[i] == index)
            return i + 1;
    return 0;
}

// Those that the model ignores are left out, unless they take up a place in a set.
static bool is_worth_listing(const struct workunit *workunit, int index)
{
    struct parameter parameter = parameter_of(&workunit->problem.model, index);
    return parameter.key && (!parameter.is_ignored || place_in_set(workunit, index));
}

static void print_axis(FILE *stream, const struct axis *axis, int width)
{
    int length = fprintf(stream, "%s to %s in %d", number_rounded(axis->min, SHOWN_DIGITS).text,
                         number_rounded(axis->max, SHOWN_DIGITS).text, axis->steps);
    if (width)
        fprintf(stream, "%*s  ", length < width ? width - length : 0, "");
}

static void print_areas(FILE *stream, const struct workunit *workunit)
{
    const int width = 22;
    fprintf(stream, "\narea    %-*s  %-*s  nu\n", width, "r (magnitudes)", width, "mu");
    for (int i = 0; i < workunit->problem.area_count; i++) {
        if (i == 0)
            fputs("stripe  ", stream);
        else
            fprintf(stream, "cut %-4d", i);
        print_axis(stream, &workunit->problem.areas[i].magnitude, width);
        print_axis(stream, &workunit->problem.areas[i].mu, width);
        print_axis(stream, &workunit->problem.areas[i].nu, 0);
        fputc('\n', stream);
    }
}

static void print_parameter(FILE *stream, const struct workunit *workunit, int index, double value)
{
    int place = place_in_set(workunit, index);
    double min = workunit->bundle.min.values[index], max = workunit->bundle.max.values[index];
    fprintf(stream, "%-22s  %14s", parameter_name(&workunit->problem.model, index).text,
            number_rounded(value, SHOWN_DIGITS).text);
    if (place)
        fprintf(stream, "  %8d", place);
    if (place && !isnan(min) && !isnan(max))
        fprintf(stream, "  %s to %s", number_rounded(min, SHOWN_DIGITS).text,
                number_rounded(max, SHOWN_DIGITS).text);
    fputc('\n', stream);
}

static void print_parameters(FILE *stream, const struct workunit *workunit)
{
    union parameters first = bundle_parameters(&workunit->bundle, 0);
    fprintf(stream, "\n%-22s  %14s  in a set  bounds\n", "parameter",
            workunit->bundle.set_count > 1 ? "first set" : "value");
    for (int i = 0; i < stream_index(workunit->problem.model.stream_count); i++)
        if (is_worth_listing(workunit, i))
            print_parameter(stream, workunit, i, first.values[i]);
}

void report_workunit(FILE *stream, const struct workunit *workunit)
{
    int64_t cells = workunit_cell_count(workunit);
    describe_model(stream, &workunit->problem.model);
    if (workunit->problem.star_count)
        fprintf(stream, "Stars:   %zu\n", workunit->problem.star_count);
    fprintf(stream, "Sets:    %zu, of %d free parameter%s\n", workunit->bundle.set_count,
            workunit->bundle.free_count, plural((size_t)workunit->bundle.free_count));
    fprintf(stream, "Grid:    %" PRId64 " cells x %d nodes along the line of sight = %s points\n",
            cells, workunit->problem.model.convolve,
            number_rounded((double)cells * workunit->problem.model.convolve, 3).text);
    if (workunit->problem.star_count)
        fprintf(stream, "Fingerprint: %s\n",
                fingerprint_of(&workunit->problem, &workunit->bundle).hex);
    print_areas(stream, workunit);
    print_parameters(stream, workunit);
}

static void add_axis(struct json *json, const char *key, const struct axis *axis)
{
    json_begin_object(json, key);
    json_short_number(json, "min", axis->min);
    json_short_number(json, "max", axis->max);
    json_integer(json, "steps", axis->steps);
    json_end_object(json);
}

static void add_areas(struct json *json, const struct workunit *workunit)
{
    json_begin_array(json, "areas");
    for (int i = 0; i < workunit->problem.area_count; i++) {
        json_begin_object(json, NULL);
        add_axis(json, "r", &workunit->problem.areas[i].magnitude);
        add_axis(json, "mu", &workunit->problem.areas[i].mu);
        add_axis(json, "nu", &workunit->problem.areas[i].nu);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_parameters(struct json *json, const struct workunit *workunit)
{
    union parameters first = bundle_parameters(&workunit->bundle, 0);
    json_begin_array(json, "parameters");
    for (int i = 0; i < stream_index(workunit->problem.model.stream_count); i++) {
        if (!is_worth_listing(workunit, i))
            continue;
        json_begin_object(json, NULL);
        json_string(json, "name", parameter_name(&workunit->problem.model, i).text);
        json_short_number(json, "value", first.values[i]);
        json_bool(json, "free", place_in_set(workunit, i) > 0);
        json_short_number(json, "min", workunit->bundle.min.values[i]);
        json_short_number(json, "max", workunit->bundle.max.values[i]);
        json_end_object(json);
    }
    json_end_array(json);
}

void report_workunit_json(FILE *stream, const struct workunit *workunit,
                          const struct warning_log *warnings)
{
    struct json json = {.stream = stream};
    json_begin_object(&json, NULL);
    describe_model_json(&json, &workunit->problem.model);
    json_integer(&json, "wedge", workunit->problem.model.wedge);
    json_integer(&json, "convolve", workunit->problem.model.convolve);
    json_integer(&json, "stream_count", workunit->problem.model.stream_count);
    json_integer(&json, "star_count", (int64_t)workunit->problem.star_count);
    json_integer(&json, "set_count", (int64_t)workunit->bundle.set_count);
    json_integer(&json, "cell_count", workunit_cell_count(workunit));
    json_string(&json, "fingerprint",
                workunit->problem.star_count
                    ? fingerprint_of(&workunit->problem, &workunit->bundle).hex
                    : NULL);
    add_areas(&json, workunit);
    add_parameters(&json, workunit);
    json_warnings(&json, warnings);
    json_end_object(&json);
}

void report_lua_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            fprintf(stream, "\\%03d", *c);
        else
            fputc(*c, stream);
    }
    fputc('"', stream);
}

static void write_string(FILE *stream, const char *global, const char *text)
{
    if (!text)
        return;
    fprintf(stream, "%s = ", global);
    report_lua_string(stream, text);
    fputc('\n', stream);
}

// Leaves out what is NaN.
static void write_record(FILE *stream, const char *const *keys, const double *values)
{
    const char *separator = " ";
    fputc('{', stream);
    for (int i = 0, written = 0; keys[i]; i++) {
        if (isnan(values[i]))
            continue;
        fprintf(stream, "%s%s = %s", separator, keys[i], number_short(values[i]).text);
        separator = ++written % 3 == 0 ? ",\n      " : ", ";
    }
    fputs(" },\n", stream);
}

static void write_switches(FILE *stream, const struct model *model)
{
    for (int which = 0; which < SWITCH_COUNT; which++) {
        const struct model_switch *row = &model_switches[which];
        int value = switch_value(model, which);
        if (which == SWITCH_STREAM_COUNT || !switch_is_recorded(which, value))
            continue;
        if (row->kind == WORD)
            fprintf(stream, "%s = \"%s\"\n", row->key, row->words[value]);
        else if (row->kind == WHOLE_NUMBER)
            fprintf(stream, "%s = %d\n", row->key, value);
        else
            fprintf(stream, "%s = %s\n", row->key, value ? "true" : "false");
    }
}

static void write_section(FILE *stream, const char *name, const struct model *model,
                          const union parameters *parameters)
{
    fprintf(stream, "\n%s = {\n  background =\n    ", name);
    write_record(stream, parameter_keys(model, 0).keys, parameters->values);
    fputs("  streams = {\n", stream);
    for (int k = 1; k <= model->stream_count; k++) {
        fputs("    ", stream);
        write_record(stream, parameter_keys(model, k).keys,
                     &parameters->values[component_index(k)]);
    }
    fputs("  },\n}\n", stream);
}

static void write_start(FILE *stream, const struct model *model, union parameters start)
{
    for (int index = 0; index < model_parameter_count(model) && !model->aux_term; index++)
        if (parameter_of(model, index).role == PARAMETER_AUX && start.values[index] == 0)
            start.values[index] = NAN;
    write_section(stream, "start", model, &start);
}

static void write_bounds(FILE *stream, const char *name, const struct model *model,
                         const union parameters *bounds)
{
    for (int index = 0; index < stream_index(model->stream_count); index++)
        if (!isnan(bounds->values[index])) {
            write_section(stream, name, model, bounds);
            return;
        }
}

static void write_flags(FILE *stream, const struct model *model, const struct bundle *bundle)
{
    int usual[MAX_PARAMETERS], count = usual_free_parameters(model, usual);
    if (count == bundle->free_count &&
        memcmp(usual, bundle->free_index, (size_t)count * sizeof *usual) == 0)
        return;
    union parameters flags = {.values = {0}};
    for (int i = 0; i < bundle->free_count; i++)
        flags.values[bundle->free_index[i]] = 1;
    write_section(stream, "optimize", model, &flags);
}

static void write_axis(FILE *stream, const char *name, const struct axis *axis)
{
    fprintf(stream, "    %s_min = %s, %s_max = %s, %s_steps = %d,\n", name,
            number_short(axis->min).text, name, number_short(axis->max).text, name, axis->steps);
}

static void write_areas(FILE *stream, const struct workunit *workunit)
{
    fputs("\narea = {\n", stream);
    for (int i = 0; i < workunit->problem.area_count; i++) {
        fputs("  {\n", stream);
        write_axis(stream, "r", &workunit->problem.areas[i].magnitude);
        write_axis(stream, "mu", &workunit->problem.areas[i].mu);
        write_axis(stream, "nu", &workunit->problem.areas[i].nu);
        fputs("  },\n", stream);
    }
    fputs("}\n", stream);
}

void report_lua_workunit(FILE *stream, const struct workunit *workunit,
                         const union parameters *values, const char *star_path)
{
    const struct model *model = &workunit->problem.model;
    write_switches(stream, model);
    write_string(stream, "stars", star_path);
    write_string(stream, "columns", star_path ? workunit->columns : NULL);
    enum star_choice choice = workunit->problem.star_choice;
    if (choice != STARS_AS_GIVEN)
        fprintf(stream, "inside_only = %s\n", choice == STARS_INSIDE ? "true" : "false");
    write_start(stream, model, *values);
    write_bounds(stream, "min", model, &workunit->bundle.min);
    write_bounds(stream, "max", model, &workunit->bundle.max);
    write_flags(stream, model, &workunit->bundle);
    write_areas(stream, workunit);
}

// In plain ASCII, so that no editor or reader finds a line end within one.
void report_lua_warnings(FILE *stream, const struct warning_log *warnings)
{
    for (int i = 0; i < warnings->count; i++) {
        fputs("-- Warning: ", stream);
        for (const char *c = warnings->messages[i]; *c; c++)
            fputc(*c < ' ' || *c > '~' ? '?' : *c, stream);
        fputc('\n', stream);
    }
}
