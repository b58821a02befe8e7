#include "input/workunit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "input/readers.h"
#include "input/survey_reader.h"
#include "model/parameters.h"

static const double max_cells = 1e13; // over all areas; volunteers' largest grids had 1.5e9

bool check_whole(double value, const char *name, int min, int max, struct place place, int *whole,
                 struct starsift_error *error)
{
    if (value != floor(value) || value < min || value > max)
        return fail_at(error, place, "%s is %.15g; it must be a whole number from %d to %d", name,
                       value, min, max);
    *whole = (int)value;
    return true;
}

bool check_axis(const double values[3], enum area_axis kind, const char *name, struct place place,
                struct area *area, struct starsift_error *error)
{
    static const struct {
        int lowest, highest;
        const char *unit;
    } ranges[AREA_AXIS_COUNT] = {
        [AREA_MAGNITUDE] = {0, MAX_MAGNITUDE, "(these are magnitudes, not kpc)"},
        [AREA_MU] = {-MAX_LONGITUDE, MAX_LONGITUDE, "degrees"},
        [AREA_NU] = {-MAX_LATITUDE, MAX_LATITUDE, "degrees"},
    };
    double min = values[0], max = values[1];
    if (min >= max)
        return fail_at(error, place, "%s runs from %.15g to %.15g; min must be less than max%s",
                       name, min, max, kind == AREA_MU ? " (to pass 360, add 360 to max)" : "");
    if (min < ranges[kind].lowest || max > ranges[kind].highest)
        return fail_at(error, place, "%s runs from %.15g to %.15g; it must stay within %d to %d %s",
                       name, min, max, ranges[kind].lowest, ranges[kind].highest,
                       ranges[kind].unit);
    if (max - min > 360)
        return fail_at(error, place, "%s runs from %.15g to %.15g, which is more than a full turn",
                       name, min, max);

    struct axis *axes[AREA_AXIS_COUNT] = {&area->magnitude, &area->mu, &area->nu};
    *axes[kind] = (struct axis){.min = min, .max = max};
    char steps_name[64];
    (void)snprintf(steps_name, sizeof steps_name, "the number of steps in %s", name);
    return check_whole(values[2], steps_name, 1, MAX_STEPS, place, &axes[kind]->steps, error);
}

bool check_epsilon(const struct workunit *workunit, const char *name, struct place place,
                   struct starsift_error *error)
{
    double epsilon = workunit->bundle.start.background.epsilon;
    return workunit->problem.model.variant == MODEL_CLASSIC || (epsilon >= 0 && epsilon <= 1) ||
           fail_at(error, place,
                   "%s is %.15g; in the thick-disk model it is the halo's share, from 0 to 1", name,
                   epsilon);
}

static bool make_request(struct parameter_request *request, const struct workunit_source *source,
                         struct starsift_error *error)
{
    const struct star_resolver *resolver = &source->star_resolver;
    *request = (struct parameter_request){
        .name = resolver->resolve ? resolver->parameter_name : source->parameter_path,
        .variant_is_given = source->model_name != NULL,
        .values = source->values,
        .value_count = source->value_count,
        .source = source,
    };
    if (!source->parameter_path)
        return fail(error, STARSIFT_BAD_CALL, "no parameter file is given");
    struct model named = {0};
    if (source->model_name && !switch_set_word(&named, SWITCH_VARIANT, source->model_name))
        return fail(error, STARSIFT_BAD_CALL, "unknown model %s; expected classic or thick-disk",
                    source->model_name);
    request->variant = named.variant;
    if ((source->sets_path != NULL) + (source->search_path != NULL) + (source->value_count > 0) > 1)
        return fail(error, STARSIFT_BAD_CALL,
                    "give only one of -p, --sets and --search-parameters");
    return true;
}

// No Lua file can do without braces, and the text format has them only in comments and its title.
// Lua can hold the text format's `number_parameters:` line only within [[ ]] or [=[ ]=].
static bool is_lua(struct text text)
{
    bool has_brace = false, may_be_quoted = false;
    for (struct span line; text_next_line(&text, &line);) {
        struct span code = span_trimmed((struct span){line.start, span_find(line, '#')});
        if (!may_be_quoted && entry_has_key(code, "number_parameters") && !span_has(code, '='))
            return false;
        has_brace |= span_has(code, '{');
        may_be_quoted |= span_has_text(line, "[[") || span_has_text(line, "[=");
    }
    return has_brace;
}

static bool load_parameters(struct workunit *workunit, const struct workunit_source *source,
                            const struct parameter_request *request, bool *took_values,
                            struct starsift_error *error)
{
    const char *path = source->parameter_path;
    struct text text;
    if (!text_load(&text, path, source->parameter_bytes, MAX_PARAMETER_FILE_BYTES, error))
        return false;
    for (int i = 0; i < MAX_PARAMETERS; i++)
        workunit->bundle.min.values[i] = workunit->bundle.max.values[i] = NAN;
    bool read = is_lua(text) ? lua_parameters_read(workunit, &text, request, took_values, error)
                             : text_parameters_read(workunit, &text, request, error);
    text_free(&text);
    double cells = (double)workunit_cell_count(workunit);
    return read && (cells <= max_cells ||
                    fail_at(error, (struct place){path, 0},
                            "the grids have %.3g cells; the limit is %.0e", cells, max_cells));
}

// The problem knows nothing of files, so what it says gets their name here.
struct file_voice {
    const char *path;
    const struct warnings *warnings;
};

static void warn_of_file(void *context, const char *message)
{
    const struct file_voice *voice = context;
    warn(voice->warnings, "%s: %s", voice->path, message);
}

static bool make_problem(struct problem *problem, const struct workunit_source *source,
                         const struct warnings *warnings, struct starsift_error *error)
{
    struct problem read = *problem;
    read.model.modfit |= source->modfit;
    read.model.broken_power_law |= source->broken_power_law;
    struct warnings named = {warn_of_file, &(struct file_voice){source->parameter_path, warnings}};
    if (!problem_init(problem, read.model, read.areas, read.area_count, &named, error))
        return fail(error, error->status, "%s: %s", source->parameter_path, error->message);
    problem->star_choice = source->star_choice ? source->star_choice
                           : read.star_choice  ? read.star_choice
                                               : source->default_star_choice;
    return true;
}

static bool load_parameters_and_sets(struct workunit *workunit,
                                     const struct workunit_source *source,
                                     const struct warnings *warnings, struct starsift_error *error)
{
    struct parameter_request request;
    if (!make_request(&request, source, error))
        return false;
    request.warnings = warnings;
    struct search_set search;
    if (source->search_path) {
        if (!search_file_read(source->search_path, &search, &workunit->search, error))
            return false;
        request.values = search.entry.values;
        request.value_count = (size_t)search.entry.count;
    }
    bool took_values = false;
    if (!load_parameters(workunit, source, &request, &took_values, error))
        return false;
    if (workunit->survey)
        return survey_input_complete(workunit->survey, &request, error);
    if (source->more_star_count > 0)
        return fail(error, STARSIFT_BAD_CALL,
                    "unexpected argument '%s'; only a survey takes several star files",
                    source->more_star_paths[0]);
    if (!(source->is_only_shown || make_problem(&workunit->problem, source, warnings, error)))
        return false;

    if (source->sets_path)
        return sets_from_file(workunit, source->sets_path, source->sets_bytes, warnings, error);
    if (source->search_path && !took_values)
        return sets_from_search(workunit, &search, error);
    if (source->value_count > 0 && !took_values)
        return sets_from_values(workunit, source->values, source->value_count, error);
    return sets_from_start(workunit, error);
}

static bool settle_star_path(struct workunit *workunit, const struct workunit_source *source,
                             struct starsift_error *error)
{
    const char *path = source->star_path ? source->star_path : workunit->named_star_path;
    if (!path)
        path = source->default_star_path;
    if (!path)
        return true;
    const struct star_resolver *resolver = &source->star_resolver;
    if (resolver->resolve && !resolver->resolve(resolver->context, &path, error))
        return false;
    workunit->star_path = span_copy(span_of(path), error);
    return workunit->star_path != NULL;
}

// Only the user may name a pipe or a device: a script could hang the run with one.
static bool load_stars(struct workunit *workunit, const struct workunit_source *source,
                       const struct warnings *warnings, struct starsift_error *error)
{
    bool is_scripts_choice = workunit->named_star_path && !source->star_path;
    if (!settle_star_path(workunit, source, error))
        return false;
    if (source->columns) {
        free(workunit->columns);
        if (!(workunit->columns = span_copy(span_of(source->columns), error)))
            return false;
    }
    const char *path = workunit->star_path;
    if (source->skips_stars)
        return true;
    if (!path)
        return !source->needs_stars ||
               fail(error, STARSIFT_BAD_CALL, "no star file is given, and %s names none",
                    source->parameter_path);
    if (!source->needs_stars && !source->star_path && !file_exists(path))
        return true;
    if (is_scripts_choice && file_exists(path) && !file_is_ordinary(path))
        return fail_at(error, (struct place){source->parameter_path, 0},
                       "stars names %s, which is empty or is no ordinary file", path);
    const struct star_source stars = {path,
                                      source->star_bytes,
                                      source->star_table,
                                      workunit->columns,
                                      source->columns ? NULL : source->parameter_path,
                                      0,
                                      workunit->problem.areas[0].magnitude,
                                      source->keeps_catalogue ? &workunit->catalogue : NULL};
    struct star_list list = {0};
    bool read = stars_read(&list, &stars, warnings, error);
    workunit->problem.stars = list.stars;
    workunit->problem.star_count = list.count;
    return read && (source->defers_stars || workunit_take_stars(workunit, warnings, error));
}

bool workunit_take_stars(struct workunit *workunit, const struct warnings *warnings,
                         struct starsift_error *error)
{
    const char *path = workunit->star_path;
    struct problem *problem = &workunit->problem;
    struct warnings named = {warn_of_file, &(struct file_voice){path, warnings}};
    return problem_take_stars(problem, problem->stars, problem->star_count, problem->star_choice,
                              &named, error) ||
           fail(error, error->status, "%s: %s", path, error->message);
}

bool workunit_load(struct workunit *workunit, const struct workunit_source *source,
                   const struct warnings *warnings, struct starsift_error *error)
{
    *workunit = (struct workunit){0};
    if (!load_parameters_and_sets(workunit, source, warnings, error) ||
        !(workunit->survey || load_stars(workunit, source, warnings, error))) {
        workunit_free(workunit);
        return false;
    }
    return true;
}

void workunit_free(struct workunit *workunit)
{
    survey_input_free(workunit->survey);
    free(workunit->bundle.sets);
    problem_free(&workunit->problem);
    free(workunit->star_path);
    free(workunit->named_star_path);
    free(workunit->columns);
    catalogue_free(&workunit->catalogue);
    free(workunit->search.name);
    free(workunit->search.metadata);
    *workunit = (struct workunit){0};
}

int workunit_set_size(const struct workunit *workunit)
{
    return workunit->survey ? workunit->survey->survey.galaxy.dimension
                            : workunit->bundle.free_count;
}

const double *workunit_sets(const struct workunit *workunit)
{
    return workunit->survey ? workunit->survey->sets : workunit->bundle.sets;
}

struct slot_name workunit_value_name(const struct workunit *workunit, int place)
{
    if (workunit->survey)
        return slot_name(&workunit->survey->survey.galaxy, place);
    struct slot_name name;
    (void)snprintf(
        name.text, sizeof name.text, "%s",
        parameter_name(&workunit->problem.model, workunit->bundle.free_index[place]).text);
    return name;
}

size_t workunit_star_count(const struct workunit *workunit)
{
    return workunit->survey ? survey_star_count(&workunit->survey->survey)
                            : workunit->problem.star_count;
}

int64_t workunit_cell_count(const struct workunit *workunit)
{
    int64_t count = 0;
    for (int i = 0; i < workunit->problem.area_count; i++) {
        const struct area *area = &workunit->problem.areas[i];
        count += (int64_t)area->magnitude.steps * area->mu.steps * area->nu.steps;
    }
    return count;
}

static void add_stream(struct workunit *workunit)
{
    const struct axis *mu = &workunit->problem.areas[0].mu;
    int stream = workunit->problem.model.stream_count++;
    workunit->bundle.start.streams[stream] = (struct stream_parameters){
        .epsilon = -20, .mu = (mu->min + mu->max) / 2, .r = 20, .theta = 1, .phi = 1, .sigma = 5};
    for (int index = stream_index(stream); index < stream_index(stream + 1); index++) {
        workunit->bundle.min.values[index] = workunit->bundle.max.values[index] = NAN;
        workunit->bundle.free_index[workunit->bundle.free_count++] = index;
    }
}

bool workunit_set_stream_count(struct workunit *workunit, int count, struct starsift_error *error)
{
    workunit->bundle.start = bundle_parameters(&workunit->bundle, 0);
    while (workunit->problem.model.stream_count < count)
        add_stream(workunit);
    workunit->problem.model.stream_count = count;
    while (workunit->bundle.free_count > 0 &&
           workunit->bundle.free_index[workunit->bundle.free_count - 1] >= stream_index(count))
        workunit->bundle.free_count--;
    free(workunit->bundle.sets);
    return sets_from_start(workunit, error);
}
