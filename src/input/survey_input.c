// A survey's script, its parameter sets and its stars.
#include <stdlib.h>

#include "input/pack.h"
#include "input/survey_reader.h"
#include "input/table.h"

const char *const sky_frame_names[] = {"equatorial", "galactic", NULL};
const char *const pixel_order_names[] = {"ring", "nested", NULL};

struct member push_member(const struct script *script, const char *table, const char *key)
{
    return (struct member){script_name("%s.%s", table, key),
                           lua_getfield(script->lua, -1, key) != LUA_TNIL};
}

bool read_member(const struct script *script, const char *table, const char *key,
                 struct interval range, double *value)
{
    struct member member = push_member(script, table, key);
    if ((member.is_given || isnan(*value)) && !script_number(script, member.name.text, value))
        return false;
    lua_pop(script->lua, 1);
    return !member.is_given || (*value >= range.low && *value <= range.high) ||
           refuse_value(script, member.name.text, "is %.10g; it must be from %g to %g", *value,
                        range.low, range.high);
}

bool read_path(const struct survey_reader *reader, const char *name, char **path)
{
    const struct script *script = reader->script;
    if (!script_expect(script, name, LUA_TSTRING, "a file name in quotes"))
        return false;
    const char *given = lua_tostring(script->lua, -1), *own = reader->request->name;
    lua_pushlstring(script->lua, own,
                    path_is_absolute(given) ? 0 : (size_t)path_directory_length(own));
    lua_pushstring(script->lua, given);
    lua_concat(script->lua, 2);
    const char *found = lua_tostring(script->lua, -1);
    const struct star_resolver *resolver = &reader->request->source->star_resolver;
    if (resolver->resolve && !resolver->resolve(resolver->context, &found, script->error))
        return false;
    if (file_exists(found) && !file_is_ordinary(found)) // a script could hang the run with a pipe
        return refuse_value(script, name, "names %s, which is empty or is no ordinary file", found);
    *path = span_copy(span_of(found), script->error);
    lua_pop(script->lua, 1);
    return *path != NULL;
}

static struct span pack_of(const struct survey_input *input)
{
    return input->pack.bytes
               ? (struct span){input->pack.bytes, input->pack.bytes + input->pack.size}
               : FROM_FILE;
}

// Stars that are in memory already are the pack.
static bool read_pack(struct survey_input *input, struct survey_reader *reader)
{
    const struct workunit_source *source = reader->request->source;
    char **path = &input->survey.pack_path;
    if (lua_getglobal(reader->script->lua, "pack") == LUA_TNIL)
        return true;
    if (!read_path(reader, "pack", path) ||
        !(source->is_only_shown || content_load(&input->pack, *path, source->star_bytes,
                                                MAX_TABLE_BYTES, reader->script->error)))
        return false;
    reader->pack = pack_of(input);
    return true;
}

bool survey_read(struct survey_input **input, const struct script *script,
                 const struct parameter_request *request)
{
    if (!request->source->takes_survey)
        return fail_at(script->error, (struct place){script->text->place.path, 0},
                       "is a survey, but only the workunit of one stripe will do here");
    *input = allocate(1, sizeof **input, script->error);
    if (!*input)
        return false;
    struct survey_reader reader = {script, request, &(*input)->survey,
                                   .track_paths = (*input)->track_paths};
    return read_pack(*input, &reader) && read_fields(&reader) && read_galaxy(&reader);
}

static bool check_flags(const struct survey *survey, const struct workunit_source *source,
                        struct starsift_error *error)
{
    bool has_modfit = true;
    for (int i = 0; i < survey->population_count; i++)
        has_modfit &= survey->populations[i].tracer.preset == TRACER_SDSS_TURNOFF;
    const char *flag = source->model_name                 ? "--model"
                       : source->modfit && !has_modfit    ? "--modfit"
                       : source->broken_power_law         ? "--newbg"
                       : source->search_path              ? "a search file"
                       : source->star_choice == STARS_ALL ? "--all-stars"
                                                          : NULL;
    return !flag || fail(error, STARSIFT_BAD_CALL, "%s is a survey, to which %s does not apply",
                         source->parameter_path, flag);
}

static int slot_role(const void *galaxy, struct span name)
{
    for (int slot = 0; slot < ((const struct milky_way *)galaxy)->dimension; slot++)
        if (!strcmp(bare_name(name).text, bare_name(span_of(slot_name(galaxy, slot).text)).text))
            return slot;
    return NO_COLUMN;
}

static bool read_set_table(struct survey_input *input, struct table *table,
                           struct starsift_error *error)
{
    const struct milky_way *galaxy = &input->survey.galaxy;
    int columns[MAX_SURVEY_PARAMETERS];
    if (table->header.count == 0 && table->column_count != galaxy->dimension)
        return fail_at(error, table_next_place(table),
                       "this set has %d values, but the survey has %d free", table->column_count,
                       galaxy->dimension);
    for (int slot = 0; slot < galaxy->dimension; slot++) {
        columns[slot] = slot;
        if (table->header.count > 0 && !table_find(table, slot, &columns[slot], error))
            return false;
        if (columns[slot] == NO_COLUMN)
            return fail_at(error, table->header_place, "the header has no column %s",
                           slot_name(galaxy, slot).text);
    }
    for (size_t capacity = 0, n = (size_t)galaxy->dimension; table_has_row(table);
         input->set_count++)
        if (!RESERVE(input->sets, capacity, (input->set_count + 1) * n + 1, error) ||
            !table_read_row(table, columns, galaxy->dimension, input->sets + input->set_count * n,
                            error))
            return false;
    return table_check_count(table, input->set_count, error);
}

static bool read_sets(struct survey_input *input, const struct parameter_request *request,
                      struct starsift_error *error)
{
    const struct workunit_source *source = request->source;
    const struct milky_way *galaxy = &input->survey.galaxy;
    size_t n = (size_t)galaxy->dimension, count = source->value_count;
    if (source->sets_path) {
        struct table_kind kind = {slot_role, galaxy,   MAX_SURVEY_PARAMETERS,
                                  "sets",    MAX_SETS, .other_mend = ""};
        struct file_content content;
        if (!table_load(&content, source->sets_path, source->sets_bytes, error))
            return false;
        struct table *table =
            table_open(source->sets_path, content, &kind, request->warnings, error);
        bool read = table && read_set_table(input, table, error);
        table_close(table);
        return read;
    }
    if (count > 0 && (n == 0 || count % n != 0))
        return fail(error, STARSIFT_BAD_CALL,
                    "-p has %zu values, but each set for this survey has %zu", count, n);
    input->set_count = count ? count / n : 1;
    input->sets = allocate(input->set_count * n, sizeof(double), error);
    if (input->sets && count)
        memcpy(input->sets, source->values, count * sizeof(double));
    else if (input->sets)
        milky_way_set(galaxy, input->sets);
    return input->sets != NULL;
}

// The field that speaks for a file.
static const struct field *field_of_file(const struct survey *survey, const struct star_file *file)
{
    const struct field *field = &survey->fields[file->field == ALL_FIELDS ? 0 : file->field];
    while (field->population != file->population)
        field++;
    return field;
}

static bool takes_packed_stars(const struct survey_input *input,
                               const struct workunit_source *source)
{
    return input->survey.pack_path && (!source->star_path || source->star_bytes.start);
}

static bool read_star_file(struct survey_input *input, int index,
                           const struct parameter_request *request, struct starsift_error *error)
{
    const struct workunit_source *source = request->source;
    struct survey *survey = &input->survey;
    struct star_file *file = &input->files[index];
    const struct field *field = field_of_file(survey, file);
    const struct tracer *tracer = &survey->populations[file->population].tracer;
    struct star_source stars = {file->path,
                                index ? FROM_FILE : source->star_bytes,
                                index ? source->more_star_tables[index - 1] : source->star_table,
                                source->columns ? source->columns : field->columns,
                                source->columns ? NULL : source->parameter_path,
                                preset_tracer(TRACER_SDSS_TURNOFF).magnitude - tracer->magnitude,
                                .catalogue = source->keeps_catalogue ? &file->catalogue : NULL};
    if (tracer->preset != TRACER_OWN)
        stars.magnitudes = (struct axis){magnitude_of_distance(exp(field->depths.low)),
                                         magnitude_of_distance(exp(field->depths.high)), 1};
    if (takes_packed_stars(input, source) &&
        !pack_find(pack_of(input), survey->pack_path, file->path, &stars.bytes, error))
        return false;
    size_t outside = survey->stars_outside, shared = survey->stars_shared;
    if (!stars_read(&file->list, &stars, request->warnings, error) ||
        !survey_add_stars(survey, file->population, file->field, file->list.stars, file->list.count,
                          error))
        return false;
    outside = survey->stars_outside - outside;
    shared = survey->stars_shared - shared;
    if (survey_star_count(survey) > MAX_STARS)
        return fail_at(error, (struct place){file->path, 0},
                       "brings the survey to more than %d stars, which is the limit", MAX_STARS);
    // A catalogue of the whole sky may well be cut down, but one field's file should be its own.
    bool is_anothers = input->file_count > 1 && file->field != ALL_FIELDS &&
                       source->star_choice != STARS_INSIDE && 2 * outside > file->list.count;
    if (is_anothers)
        return fail_at(error, (struct place){file->path, 0},
                       "%zu of its %zu stars lie outside field %d; give the files in the order of "
                       "the fields, or --inside-only if they are",
                       outside, file->list.count, file->field + 1);
    if (2 * shared > file->list.count && !same_file(file->path, input->files->path))
        warn(request->warnings,
             "%s: %zu of its %zu stars are left out, as an earlier field has their sky; if they "
             "are another kind of star, give field %d a tracer that differs",
             file->path, shared, file->list.count, file->field + 1);
    return true;
}

static bool name_star_files(struct survey_input *input, const struct parameter_request *request,
                            struct starsift_error *error)
{
    const struct workunit_source *source = request->source;
    const struct survey *survey = &input->survey;
    int count = source->star_path ? 1 + source->more_star_count : survey->field_count;
    if (count != survey->field_count && count != survey->population_count)
        return fail(
            error, STARSIFT_BAD_CALL,
            "%s has %d fields and %d kind%s of tracer; give one star file for each field or "
            "for each tracer, not %d",
            source->parameter_path, survey->field_count, survey->population_count,
            survey->population_count > 1 ? "s" : "", count);
    for (int i = 0; i < count; i++) {
        const char *path = !source->star_path ? survey->fields[i].star_path
                           : i == 0           ? source->star_path
                                              : source->more_star_paths[i - 1];
        const struct star_resolver *resolver = &source->star_resolver;
        if (!path)
            return fail(error, STARSIFT_BAD_CALL,
                        "no star file is given, and %s names none for field %d",
                        source->parameter_path, i + 1);
        if (source->star_path && resolver->resolve &&
            !resolver->resolve(resolver->context, &path, error))
            return false;
        bool is_by_field = count == survey->field_count;
        input->files[input->file_count++] = (struct star_file){
            span_copy(span_of(path), error), is_by_field ? survey->fields[i].population : i,
            .field = is_by_field ? i : ALL_FIELDS};
        if (!input->files[i].path)
            return false;
    }
    return true;
}

static bool name_packed_stars(struct survey_input *input, struct starsift_error *error)
{
    for (int i = 0; i < input->survey.population_count; i++) {
        input->files[input->file_count++] = (struct star_file){
            span_copy(span_of(packed_name("stars", i).text), error), i, .field = ALL_FIELDS};
        if (!input->files[i].path)
            return false;
    }
    return true;
}

// So that a script which is written from the survey reads its stars in the same way.
static bool keep_columns(struct survey *survey, const char *columns, struct starsift_error *error)
{
    for (struct field *at = survey->fields; columns && at < survey->fields + survey->field_count;
         at++) {
        free(at->columns);
        at->columns = span_copy(span_of(columns), error);
        if (!at->columns)
            return false;
    }
    return true;
}

static bool warn_of_repeats(const struct survey *survey, const struct warnings *warnings,
                            struct starsift_error *error)
{
    const double least_share = 0.05; // a few may coincide where places are rounded
    double share = 0;
    if (!survey_repeated_share(survey, &share, error))
        return false;
    if (share > least_share)
        warn(warnings,
             "about %.0f%% of the stars repeat another's place and distance; each counts every "
             "time, so a fit's errors will be too small",
             100 * share);
    return true;
}

bool survey_input_complete(struct survey_input *input, const struct parameter_request *request,
                           struct starsift_error *error)
{
    const struct workunit_source *source = request->source;
    const struct survey *survey = &input->survey;
    if (!check_flags(survey, source, error) || !read_sets(input, request, error) ||
        !keep_columns(&input->survey, source->columns, error))
        return false;
    if (source->skips_stars || (!source->needs_stars && !source->star_path))
        return true;
    if (!(takes_packed_stars(input, source) ? name_packed_stars(input, error)
                                            : name_star_files(input, request, error)))
        return false;
    for (int i = 0; i < input->file_count; i++)
        if (!read_star_file(input, i, request, error))
            return false;
    for (const struct star_file *at = input->files; at < input->files + input->file_count; at++)
        if (survey->populations[at->population].star_count == 0)
            return fail_at(error, (struct place){at->path, 0},
                           "none of its stars lies in the survey");
    if (survey->stars_outside > (survey_star_count(survey) + survey->stars_outside) / 10 &&
        source->star_choice != STARS_INSIDE)
        warn(request->warnings, "%zu stars lie outside the survey and are left out; %zu count",
             survey->stars_outside, survey_star_count(survey));
    return warn_of_repeats(survey, request->warnings, error);
}

bool survey_input_has_file(const struct survey_input *input, const char *path)
{
    for (int i = 0; i < MAX_FIELDS; i++) {
        const struct field *field = &input->survey.fields[i];
        const char *paths[] = {input->files[i].path, field->star_path, field->map.path,
                               i < MAX_TUBES ? input->track_paths[i] : NULL,
                               input->survey.pack_path};
        for (size_t j = 0; j < COUNT_OF(paths); j++)
            if (paths[j] && same_file(path, paths[j]))
                return true;
    }
    return false;
}

void survey_input_free(struct survey_input *input)
{
    if (!input)
        return;
    survey_free(&input->survey);
    for (struct star_file *file = input->files; file < input->files + input->file_count; file++) {
        free(file->path);
        free(file->list.stars);
        catalogue_free(&file->catalogue);
    }
    for (int i = 0; i < MAX_TUBES; i++)
        free(input->track_paths[i]);
    free(input->pack.bytes);
    free(input->sets);
    free(input);
}
