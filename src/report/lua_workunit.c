// Writes a workunit as a Lua parameter file. Numbers read back as the same doubles.
#include <math.h>

#include "input/names.h"
#include "report/fit_report.h"
#include "report/number.h"

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static void write_string(FILE *stream, const char *text)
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

static void write_section(FILE *stream, const char *name, const struct model *model,
                          union parameters parameters)
{
    if (!model->aux_term)
        parameters.background.aux_a = parameters.background.aux_b = parameters.background.aux_c =
            NAN;
    fprintf(stream, "\n%s = {\n  background =\n    ", name);
    write_record(stream, background_keys, parameters.values);
    fputs("  streams = {\n", stream);
    for (int k = 0; k < model->stream_count; k++) {
        fputs("    ", stream);
        write_record(stream, stream_keys, &parameters.values[stream_index(k)]);
    }
    fputs("  },\n}\n", stream);
}

static void write_bounds(FILE *stream, const char *name, const struct model *model,
                         const union parameters *bounds)
{
    for (int index = 0; index < stream_index(model->stream_count); index++)
        if (!isnan(bounds->values[index])) {
            write_section(stream, name, model, *bounds);
            return;
        }
}

static bool has_default_flags(const struct workunit *workunit)
{
    const struct model *model = &workunit->model;
    for (int i = 0; i < DEFAULT_BACKGROUND_COUNT; i++)
        if (workunit->free_index[i] != default_background_index(model->variant, i))
            return false;
    return workunit->free_count ==
               DEFAULT_BACKGROUND_COUNT + model->stream_count * STREAM_PARAMETER_COUNT &&
           (model->stream_count == 0 ||
            workunit->free_index[DEFAULT_BACKGROUND_COUNT] == stream_index(0));
}

static void write_flags(FILE *stream, const struct workunit *workunit)
{
    union parameters flags = {.values = {0}};
    for (int i = 0; i < workunit->free_count; i++)
        flags.values[workunit->free_index[i]] = 1;
    struct model every_flag = workunit->model;
    every_flag.aux_term = true;
    write_section(stream, "optimize", &every_flag, flags);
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

// A text file may have aux values, even free ones, with the term switched off.
static bool mentions_aux(const struct workunit *workunit, const union parameters *values)
{
    bool mentions = workunit->model.aux_term;
    for (int index = BACKGROUND_INDEX(aux_a); index <= BACKGROUND_INDEX(aux_c); index++) {
        mentions |= values->values[index] != 0;
        for (int i = 0; i < workunit->free_count; i++)
            mentions |= workunit->free_index[i] == index;
    }
    return mentions;
}

void report_lua_workunit(FILE *stream, const struct workunit *workunit,
                         const union parameters *values, const char *star_path)
{
    const struct model *model = &workunit->model;
    fprintf(stream,
            "model = \"%s\"\nmodfit = %s\nbroken_power_law = %s\nsgr_coordinates = %s\n"
            "wedge = %d\nconvolve = %d\n",
            model_names[model->variant], truth(model->modfit), truth(model->broken_power_law),
            truth(model->sgr_coordinates), model->wedge, model->convolve);
    struct model shown = *model;
    shown.aux_term = mentions_aux(workunit, values);
    if (shown.aux_term)
        fprintf(stream, "aux_term = %s\n", truth(model->aux_term));
    if (star_path) {
        fputs("stars = ", stream);
        write_string(stream, star_path);
        fputc('\n', stream);
    }
    enum star_choice choice = workunit->problem.star_choice;
    if (choice != STARS_AS_GIVEN)
        fprintf(stream, "inside_only = %s\n", choice == STARS_INSIDE ? "true" : "false");
    write_section(stream, "start", &shown, *values);
    write_bounds(stream, "min", &shown, &workunit->min);
    write_bounds(stream, "max", &shown, &workunit->max);
    if (!has_default_flags(workunit))
        write_flags(stream, workunit);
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
