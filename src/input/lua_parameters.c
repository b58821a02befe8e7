// The Lua parameter file: a script that sets globals.
#include <lauxlib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "input/readers.h"
#include "input/script.h"
#include "input/survey_reader.h"
#include "model/coordinates.h"
#include "model/parameters.h"

enum { DEFAULT_CONVOLVE = 120 };
enum { DEFAULT_BACKGROUND_COUNT = 2 }; // free values of MilkyWay@home's halos

static void set_from_argument(lua_State *lua, const char *key, int position)
{
    (void)lua_rawgeti(lua, 1, position);
    lua_setfield(lua, -2, key);
}

// defaultArgMapping(list) sets `background` and `streams` from one set in the default order. If no
// model is named, MilkyWay@home 1.46 reads q and epsilon; no epsilon is above 1, but an r0 is.
static int default_arg_mapping(lua_State *lua)
{
    const struct parameter_request *request = lua_touserdata(lua, lua_upvalueindex(1));
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_Integer stream_values = (lua_Integer)lua_rawlen(lua, 1) - DEFAULT_BACKGROUND_COUNT;
    if (stream_values < 0 || stream_values % STREAM_PARAMETER_COUNT != 0 ||
        stream_values / STREAM_PARAMETER_COUNT > MAX_STREAMS)
        return luaL_error(lua,
                          "defaultArgMapping needs one set after -p (2 values, then 6 for each of "
                          "at most %d streams), but got %I values",
                          MAX_STREAMS, stream_values + DEFAULT_BACKGROUND_COUNT);

    struct model model = {.variant = request->variant};
    bool is_named = request->variant_is_given ||
                    (lua_getglobal(lua, "model") == LUA_TSTRING &&
                     switch_set_word(&model, SWITCH_VARIANT, lua_tostring(lua, -1)));
    (void)lua_rawgeti(lua, 1, 2);
    bool is_upstreams = !is_named && lua_tonumber(lua, -1) <= 1;
    int position = 1;
    lua_newtable(lua);
    if (is_upstreams) {
        set_from_argument(lua, "q", position++);
        set_from_argument(lua, "epsilon", position++);
    }
    for (int index = 0; !is_upstreams && index < BACKGROUND_PARAMETER_COUNT; index++)
        if (parameter_of(&model, index).is_free)
            set_from_argument(lua, parameter_of(&model, index).key, position++);
    lua_setglobal(lua, "background");

    lua_newtable(lua);
    for (int k = 1; k <= stream_values / STREAM_PARAMETER_COUNT; k++) {
        lua_newtable(lua);
        for (int i = 0; i < STREAM_PARAMETER_COUNT; i++)
            set_from_argument(lua, parameter_keys(&model, k).keys[i], position++);
        lua_rawseti(lua, -2, k);
    }
    lua_setglobal(lua, "streams");
    return 0;
}

// A script that reads `...` gets a set there.
static bool script_run(const struct script *script, const struct parameter_request *request,
                       bool *took_values)
{
    lua_State *lua = script->lua;
    lua_pushglobaltable(lua);
    (void)luaL_getmetafield(lua, -1, "__index"); // the library
    lua_pushinteger(lua, DEFAULT_CONVOLVE);
    lua_setfield(lua, -2, "convolve");
    lua_pushnumber(lua, SUN_DISTANCE);
    lua_setfield(lua, -2, "sun_r0");
    *(struct parameter_request *)lua_newuserdatauv(lua, sizeof *request, 0) = *request;
    lua_pushcclosure(lua, default_arg_mapping, 1);
    lua_setfield(lua, -2, "defaultArgMapping");

    size_t count = sandbox_push_script(lua, script->text->unread) ? request->value_count : 0;
    if (count > MAX_PARAMETERS)
        return fail_at(script->error, script->text->place,
                       "a script that reads ... takes one set, not %zu values", count);
    luaL_checkstack(lua, MAX_PARAMETERS, NULL);
    for (size_t i = 0; i < count; i++)
        lua_pushnumber(lua, request->values[i]);
    lua_call(lua, (int)count, 0);
    *took_values = count > 0;
    (void)lua_getglobal(lua, "sun_r0");
    return lua_tonumber(lua, -1) == SUN_DISTANCE ||
           fail_at(script->error, script_place(script, "sun_r0"),
                   "sun_r0 cannot be changed from %g kpc", SUN_DISTANCE);
}

// Reads `background` and `streams` from the table on the stack. Bounds may leave out either.
static bool read_parameters(const struct script *script, const struct model *model,
                            const char *prefix, bool are_bounds, union parameters *parameters,
                            int *stream_count)
{
    lua_State *lua = script->lua;
    struct script_name background = script_name("%sbackground", prefix);
    if ((lua_getfield(lua, -1, "background") != LUA_TNIL || !are_bounds) &&
        !script_record(script, background.text, parameter_keys(model, 0).keys, parameters->values))
        return false;
    struct script_name streams = script_name("%sstreams", prefix);
    *stream_count = 0;
    if ((lua_getfield(lua, -2, "streams") != LUA_TNIL || !are_bounds) &&
        !script_list_length(script, streams.text, MAX_STREAMS, stream_count))
        return false;
    for (int k = 0; k < *stream_count; k++) {
        struct script_name stream = script_name("%s[%d]", streams.text, k + 1);
        (void)lua_rawgeti(lua, -1, k + 1);
        if (!script_record(script, stream.text, parameter_keys(model, 1 + k).keys,
                           &parameters->values[stream_index(k)]))
            return false;
        lua_pop(lua, 1);
    }
    lua_pop(lua, 2);
    return true;
}

// The same from one of the globals `start`, `min` and `max`, if it is a table.
static bool read_section(const struct script *script, const struct model *model, const char *global,
                         bool are_bounds, union parameters *parameters, int *stream_count)
{
    static const char *const keys[] = {"background", "streams", NULL};
    struct script_name prefix = script_name("%s.", global);
    if (lua_getglobal(script->lua, global) == LUA_TTABLE &&
        (!script_check_keys(script, global, keys) ||
         !read_parameters(script, model, prefix.text, are_bounds, parameters, stream_count)))
        return false;
    lua_pop(script->lua, 1);
    return true;
}

// Gives the values that are left out their usual ones, and frees the usual parameters.
static bool complete_start(const struct script *script, const char *prefix,
                           struct workunit *workunit)
{
    struct model *model = &workunit->problem.model;
    struct bundle *bundle = &workunit->bundle;
    bundle->free_count = usual_free_parameters(model, bundle->free_index);
    for (int index = 0; index < model_parameter_count(model); index++) {
        double *value = &bundle->start.values[index];
        if (isnan(*value))
            *value = parameter_of(model, index).usual;
        if (!isnan(*value))
            continue;
        struct parameter_name name = parameter_name(model, index);
        struct script_name table =
            script_name("%s%.*s", prefix, (int)strcspn(name.text, "."), name.text);
        return fail_at(script->error, script_place(script, table.text),
                       "%s%s is missing; the %s model needs it", prefix, name.text,
                       model_names[model->variant]);
    }
    struct script_name epsilon = script_name("%sbackground.epsilon", prefix);
    return check_epsilon(workunit, epsilon.text, script_place(script, epsilon.text), script->error);
}

// An epsilon means the thick disk, unless the file also gives what only the classic model has.
static bool infer_variant(const struct script *script, const char *prefix,
                          struct workunit *workunit)
{
    struct model *model = &workunit->problem.model, classic = *model;
    const union parameters *start = &workunit->bundle.start;
    double epsilon = start->background.epsilon;
    classic.variant = MODEL_CLASSIC;
    model->variant = isnan(epsilon) ? MODEL_CLASSIC : MODEL_THICK_DISK;
    for (int index = 0; index < BACKGROUND_PARAMETER_COUNT; index++) {
        struct parameter own = parameter_of(model, index);
        double value = start->values[index];
        if (own.key && own.is_ignored && !own.is_free && parameter_of(&classic, index).is_free &&
            !isnan(value) && (value != own.usual || epsilon == 0))
            return fail_at(script->error,
                           script_place(script, script_name("%sbackground", prefix).text),
                           "%sbackground has both the thick-disk model's epsilon and the classic "
                           "model's %s; remove one, or set model",
                           prefix, own.key);
    }
    return true;
}

// What a script made of its arguments wins over its `start`.
static bool read_start(const struct script *script, const struct parameter_request *request,
                       bool took_values, struct workunit *workunit)
{
    struct model *model = &workunit->problem.model;
    int *stream_count = &model->stream_count;
    bool in_globals = script_sets(script, "background") || script_sets(script, "streams");
    bool in_start = lua_getglobal(script->lua, "start") == LUA_TTABLE;
    if (in_globals && in_start && !took_values)
        return fail_at(script->error, script_place(script, "start"),
                       "background and streams belong either in start or outside it, not both");
    in_start = in_start && !in_globals;
    lua_pushglobaltable(script->lua);
    if (!(in_start
              ? read_section(script, model, "start", false, &workunit->bundle.start, stream_count)
              : read_parameters(script, model, "", false, &workunit->bundle.start, stream_count)))
        return false;
    lua_pop(script->lua, 2);
    if (request->variant_is_given)
        model->variant = request->variant;
    const char *prefix = in_start ? "start." : "";
    return (request->variant_is_given || script_sets(script, "model") ||
            infer_variant(script, prefix, workunit)) &&
           complete_start(script, prefix, workunit);
}

static bool read_bounds(const struct script *script, const struct model *model, const char *global,
                        union parameters *bounds)
{
    int count = 0, stream_count = model->stream_count;
    if (!read_section(script, model, global, true, bounds, &count))
        return false;
    return count == 0 || count == stream_count ||
           fail_at(script->error, script_place(script, script_name("%s.streams", global).text),
                   "%s.streams has %d entries, but there are %d streams", global, count,
                   stream_count);
}

// Without this table, the values in the default order are the free ones.
static bool read_flags(const struct script *script, struct workunit *workunit)
{
    bool is_given = lua_getglobal(script->lua, "optimize") == LUA_TTABLE;
    lua_pop(script->lua, 1);
    if (!is_given)
        return true;
    union parameters flags = {.values = {0}};
    if (!read_bounds(script, &workunit->problem.model, "optimize", &flags))
        return false;
    workunit->bundle.free_count = 0;
    for (int index = 0; index < stream_index(workunit->problem.model.stream_count); index++) {
        struct script_name name =
            script_name("optimize.%s", parameter_name(&workunit->problem.model, index).text);
        int is_free = 0;
        if (!isnan(flags.values[index]) &&
            !check_whole(flags.values[index], name.text, 0, 1, script_place(script, name.text),
                         &is_free, script->error))
            return false;
        if (is_free)
            workunit->bundle.free_index[workunit->bundle.free_count++] = index;
    }
    return true;
}

static bool uses_aux_term(const struct model *model, const struct bundle *bundle)
{
    bool uses = false;
    for (int index = 0; index < model_parameter_count(model); index++)
        uses |=
            parameter_of(model, index).role == PARAMETER_AUX && bundle->start.values[index] != 0;
    for (int i = 0; i < bundle->free_count; i++)
        uses |= parameter_of(model, bundle->free_index[i]).role == PARAMETER_AUX;
    return uses;
}

static bool script_read_sections(const struct script *script,
                                 const struct parameter_request *request, bool took_values,
                                 struct workunit *workunit)
{
    struct model *model = &workunit->problem.model;
    bool read = read_start(script, request, took_values, workunit) &&
                read_bounds(script, model, "min", &workunit->bundle.min) &&
                read_bounds(script, model, "max", &workunit->bundle.max) &&
                read_flags(script, workunit);
    if (read && !script_sets(script, "aux_term"))
        model->aux_term = uses_aux_term(model, &workunit->bundle);
    return read;
}

struct reader {
    struct script script;
    struct workunit *workunit;
    const struct parameter_request *request;
    bool took_values;
};

static bool read_whole(const struct script *script, const char *global, int min, int max,
                       int *whole)
{
    double value;
    (void)lua_getglobal(script->lua, global);
    if (!script_number(script, global, &value))
        return false;
    lua_pop(script->lua, 1);
    return check_whole(value, global, min, max, script_place(script, global), whole, script->error);
}

// 0 is off here, as in the text format, although Lua itself counts it as true.
static bool read_switch(const struct script *script, const char *global, bool *on)
{
    lua_State *lua = script->lua;
    int type = lua_getglobal(lua, global);
    if (type == LUA_TNUMBER && (lua_tonumber(lua, -1) == 0 || lua_tonumber(lua, -1) == 1))
        *on = lua_tonumber(lua, -1) == 1;
    else if (type == LUA_TNIL || script_expect(script, global, LUA_TBOOLEAN, "true or false"))
        *on = lua_toboolean(lua, -1);
    else
        return false;
    lua_pop(lua, 1);
    return true;
}

static bool read_star_choice(const struct script *script, enum star_choice *choice)
{
    bool inside_only = false;
    if (!read_switch(script, "inside_only", &inside_only))
        return false;
    if (script_sets(script, "inside_only"))
        *choice = inside_only ? STARS_INSIDE : STARS_ALL;
    return true;
}

static bool read_word(const struct script *script, int which, struct model *model)
{
    const struct model_switch *row = &model_switches[which];
    int choice = 0;
    (void)lua_getglobal(script->lua, row->key);
    if (!script_word(script, row->key, row->words, &choice))
        return false;
    lua_pop(script->lua, 1);
    switch_set(model, which, choice);
    return true;
}

// Only the wedge must be given. The streams are counted, and the sections settle the variant and
// the aux term if the script does not.
static bool read_switches(const struct script *script, struct model *model)
{
    model->convolve = DEFAULT_CONVOLVE;
    for (int which = 0; which < SWITCH_COUNT; which++) {
        const struct model_switch *row = &model_switches[which];
        if (which == SWITCH_STREAM_COUNT ||
            (which != SWITCH_WEDGE && !script_sets(script, row->key)))
            continue;
        int whole = 0;
        bool on = false;
        if (!(row->kind == WORD        ? read_word(script, which, model)
              : row->kind == ON_OR_OFF ? read_switch(script, row->key, &on)
                                       : read_whole(script, row->key, row->min, row->max, &whole)))
            return false;
        if (row->kind != WORD)
            switch_set(model, which, row->kind == ON_OR_OFF ? on : whole);
    }
    return true;
}

// `axis` is a name such as "area[1].mu".
static bool read_axis(const struct script *script, const char *area_name, const char *axis,
                      const double values[3], enum area_axis kind, struct area *area)
{
    struct script_name steps = script_name("%s_steps", axis);
    struct place range = script_place(script, script_name("%s_min", axis).text);
    if (range.line != script_place(script, script_name("%s_max", axis).text).line)
        range = script_place(script, area_name); // either end may be at fault
    int count;
    return check_whole(values[2], steps.text, 1, MAX_STEPS, script_place(script, steps.text),
                       &count, script->error) &&
           check_axis(values, kind, axis, range, area, script->error);
}

static bool read_area(const struct script *script, const char *name, struct area *area)
{
    static const char *const axes[AREA_AXIS_COUNT] = {"r", "mu", "nu"};
    static const char *const keys[] = {
        "r_min",    "r_max",  "r_steps", "mu_min",   "mu_max",
        "mu_steps", "nu_min", "nu_max",  "nu_steps", NULL,
    };
    double values[COUNT_OF(keys)];
    if (!script_record(script, name, keys, values))
        return false;
    for (int i = 0; keys[i]; i++)
        if (isnan(values[i]))
            return fail_at(script->error, script_place(script, name), "%s.%s is missing", name,
                           keys[i]);
    for (enum area_axis kind = 0; kind < AREA_AXIS_COUNT; kind++) {
        struct script_name axis = script_name("%s.%s", name, axes[kind]);
        if (!read_axis(script, name, axis.text, &values[(size_t)3 * kind], kind, area))
            return false;
    }
    return true;
}

static bool read_areas(const struct script *script, struct workunit *workunit)
{
    (void)lua_getglobal(script->lua, "area");
    if (!script_list_length(script, "area", MAX_AREAS, &workunit->problem.area_count))
        return false;
    if (workunit->problem.area_count == 0)
        return fail_at(script->error, script_place(script, "area"),
                       "area is empty; its first entry must be the stripe");
    for (int i = 0; i < workunit->problem.area_count; i++) {
        struct script_name name = script_name("area[%d]", i + 1);
        (void)lua_rawgeti(script->lua, -1, i + 1);
        if (!read_area(script, name.text, &workunit->problem.areas[i]))
            return false;
        lua_pop(script->lua, 1);
    }
    lua_pop(script->lua, 1);
    return true;
}

static bool read_star_path(const struct reader *reader)
{
    const struct script *script = &reader->script;
    struct workunit *workunit = reader->workunit;
    lua_State *lua = script->lua;
    if (lua_getglobal(lua, "stars") == LUA_TNIL)
        return true;
    if (!script_expect(script, "stars", LUA_TSTRING, "a file name in quotes"))
        return false;
    const char *name = lua_tostring(lua, -1), *path = reader->request->name;
    lua_pushlstring(lua, path, path_is_absolute(name) ? 0 : (size_t)path_directory_length(path));
    lua_pushstring(lua, name);
    lua_concat(lua, 2);
    workunit->named_star_path = span_copy(span_of(lua_tostring(lua, -1)), script->error);
    return workunit->named_star_path != NULL;
}

static bool read_columns(const struct script *script, struct workunit *workunit)
{
    if (lua_getglobal(script->lua, "columns") == LUA_TNIL)
        return true;
    if (script_expect(script, "columns", LUA_TSTRING, "text in quotes, such as \"l,b,g\""))
        workunit->columns = span_copy(span_of(lua_tostring(script->lua, -1)), script->error);
    return workunit->columns != NULL;
}

static bool read_script(lua_State *lua, void *context)
{
    struct reader *reader = context;
    struct script *script = &reader->script;
    struct workunit *workunit = reader->workunit;
    script->lua = lua;
    if (!script_run(script, reader->request, &reader->took_values))
        return false;
    script->is_survey = !script_sets(script, "wedge") &&
                        (script_sets(script, "fields") || script_sets(script, "tracer"));
    if (script->is_survey)
        return script_review(script) && survey_read(&workunit->survey, script, reader->request);
    return script_review(script) && read_switches(script, &workunit->problem.model) &&
           script_read_sections(script, reader->request, reader->took_values, workunit) &&
           read_areas(script, workunit) &&
           read_star_choice(script, &workunit->problem.star_choice) && read_star_path(reader) &&
           read_columns(script, workunit);
}

bool lua_parameters_read(struct workunit *workunit, const struct text *text,
                         const struct parameter_request *request, bool *took_values,
                         struct starsift_error *error)
{
    struct token *tokens = tokens_read(text, error);
    if (!tokens)
        return false;
    struct reader reader = {{NULL, text, tokens, error, false}, workunit, request, false};
    bool read = sandbox_run(text->place.path, read_script, &reader, error);
    free(tokens);
    *took_values = reader.took_values;
    return read;
}
