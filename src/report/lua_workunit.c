// Writes a workunit as a Lua parameter file. Numbers read back as the same doubles.
#include <math.h>
#include <string.h>

#include "model/parameters.h"
#include "report/fit_report.h"
#include "report/number.h"

static void write_string(FILE *stream, const char *global, const char *text)
{
    if (!text)
        return;
    fprintf(stream, "%s = \"", global);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            fprintf(stream, "\\%03d", *c);
        else
            fputc(*c, stream);
    }
    fputs("\"\n", stream);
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
    for (int i = 0; i < workunit->area_count; i++) {
        fputs("  {\n", stream);
        write_axis(stream, "r", &workunit->areas[i].magnitude);
        write_axis(stream, "mu", &workunit->areas[i].mu);
        write_axis(stream, "nu", &workunit->areas[i].nu);
        fputs("  },\n", stream);
    }
    fputs("}\n", stream);
}

void report_lua_workunit(FILE *stream, const struct workunit *workunit,
                         const union parameters *values, const char *star_path)
{
    const struct model *model = &workunit->model;
    write_switches(stream, model);
    write_string(stream, "stars", star_path);
    write_string(stream, "columns", star_path ? workunit->columns : NULL);
    enum star_choice choice = workunit->problem.star_choice;
    if (choice != STARS_AS_GIVEN)
        fprintf(stream, "inside_only = %s\n", choice == STARS_INSIDE ? "true" : "false");
    write_start(stream, model, *values);
    write_bounds(stream, "min", model, &workunit->min);
    write_bounds(stream, "max", model, &workunit->max);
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
