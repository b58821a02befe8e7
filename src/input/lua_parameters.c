// The Lua parameter file: a script that sets globals. A failure ends the Lua state, so only the
// paths that succeed tidy its stack.
#include <lauxlib.h>
#include <math.h>
#include <string.h>

#include "base/spelling.h"
#include "input/checks.h"
#include "input/lua_tables.h"
#include "input/names.h"
#include "input/parameter_file.h"
#include "input/sandbox.h"

enum { DEFAULT_CONVOLVE = 120 };

struct reader {
    struct script script;
    struct workunit *workunit;
    const struct parameter_request *request;
    bool took_values;
};

static void set_from_argument(lua_State *lua, const char *key, int position)
{
    (void)lua_rawgeti(lua, 1, position);
    lua_setfield(lua, -2, key);
}

// defaultArgMapping(list) sets `background` and `streams` from one set in the default order.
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

    enum model_variant variant = request->variant;
    if (!request->variant_is_given && (lua_getglobal(lua, "model") != LUA_TSTRING ||
                                       !model_variant_named(lua_tostring(lua, -1), &variant)))
        variant = MODEL_CLASSIC;
    int position = 1;
    lua_newtable(lua);
    for (int i = 0; i < DEFAULT_BACKGROUND_COUNT; i++)
        set_from_argument(lua, background_keys[default_background_index(variant, i)], position++);
    lua_setglobal(lua, "background");

    lua_newtable(lua);
    for (int k = 1; k <= stream_values / STREAM_PARAMETER_COUNT; k++) {
        lua_newtable(lua);
        for (int i = 0; i < STREAM_PARAMETER_COUNT; i++)
            set_from_argument(lua, stream_keys[i], position++);
        lua_rawseti(lua, -2, k);
    }
    lua_setglobal(lua, "streams");
    return 0;
}

static bool run_script(struct reader *reader)
{
    lua_State *lua = reader->script.lua;
    const struct parameter_request *request = reader->request;
    *(struct parameter_request *)lua_newuserdatauv(lua, sizeof *request, 0) = *request;
    lua_pushcclosure(lua, default_arg_mapping, 1);
    lua_setglobal(lua, "defaultArgMapping");

    size_t count = sandbox_push_script(lua, reader->script.text->unread) ? request->value_count : 0;
    if (count > MAX_PARAMETERS)
        return fail_at(reader->script.error, script_file(&reader->script),
                       "a script that reads ... takes one set, not %zu values", count);
    luaL_checkstack(lua, MAX_PARAMETERS, NULL);
    for (size_t i = 0; i < count; i++)
        lua_pushnumber(lua, request->values[i]);
    lua_call(lua, (int)count, 0);
    reader->took_values = count > 0;
    return true;
}

static bool is_set(lua_State *lua, const char *global)
{
    bool set = lua_getglobal(lua, global) != LUA_TNIL;
    lua_pop(lua, 1);
    return set;
}

// Scripts may have globals of their own, so a misspelt optional one earns only a warning.
static void warn_of_slips(const struct reader *reader)
{
    static const char *const optional[] = {
        "convolve",        "model",    "modfit", "broken_power_law",
        "sgr_coordinates", "aux_term", "stars",  NULL,
    };
    static const char *const optional_tables[] = {"optimize", NULL};
    lua_State *lua = reader->script.lua;
    lua_pushglobaltable(lua);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        const char *name = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "";
        const char *meant = likely_meant(name, lua_istable(lua, -1) ? optional_tables : optional);
        if (meant && !lua_isfunction(lua, -1) && !is_set(lua, meant))
            warn(reader->request->warnings, "%s: %s has no effect; was %s meant?",
                 reader->script.text->place.path, name, meant);
    }
    lua_pop(lua, 1);
}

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

static bool read_switches(const struct script *script, struct model *model)
{
    model->convolve = DEFAULT_CONVOLVE;
    return read_whole(script, "wedge", 0, MAX_WEDGE, &model->wedge) &&
           (!is_set(script->lua, "convolve") ||
            read_whole(script, "convolve", 1, MAX_CONVOLVE, &model->convolve)) &&
           read_switch(script, "modfit", &model->modfit) &&
           read_switch(script, "broken_power_law", &model->broken_power_law) &&
           read_switch(script, "sgr_coordinates", &model->sgr_coordinates);
}

// Reads `background` and `streams` from the table on the stack. Bounds may leave out either.
static bool read_parameters(const struct script *script, const char *prefix, bool are_bounds,
                            union parameters *parameters, int *stream_count)
{
    lua_State *lua = script->lua;
    struct script_name background = script_name("%sbackground", prefix);
    if ((lua_getfield(lua, -1, "background") != LUA_TNIL || !are_bounds) &&
        !script_record(script, background.text, background_keys, parameters->values))
        return false;
    struct script_name streams = script_name("%sstreams", prefix);
    *stream_count = 0;
    if ((lua_getfield(lua, -2, "streams") != LUA_TNIL || !are_bounds) &&
        !script_list_length(script, streams.text, MAX_STREAMS, stream_count))
        return false;
    for (int k = 0; k < *stream_count; k++) {
        struct script_name stream = script_name("%s[%d]", streams.text, k + 1);
        (void)lua_rawgeti(lua, -1, k + 1);
        if (!script_record(script, stream.text, stream_keys, &parameters->values[stream_index(k)]))
            return false;
        lua_pop(lua, 1);
    }
    lua_pop(lua, 2);
    return true;
}

// The same from one of the globals `start`, `min` and `max`, if it is a table.
static bool read_section(const struct script *script, const char *global, bool are_bounds,
                         union parameters *parameters, int *stream_count)
{
    static const char *const keys[] = {"background", "streams", NULL};
    struct script_name prefix = script_name("%s.", global);
    if (lua_getglobal(script->lua, global) == LUA_TTABLE &&
        (!script_check_keys(script, global, keys) ||
         !read_parameters(script, prefix.text, are_bounds, parameters, stream_count)))
        return false;
    lua_pop(script->lua, 1);
    return true;
}

static bool read_variant(const struct reader *reader)
{
    const struct script *script = &reader->script;
    enum model_variant *variant = &reader->workunit->model.variant;
    if (lua_getglobal(script->lua, "model") == LUA_TNIL)
        *variant =
            isnan(reader->workunit->start.background.epsilon) ? MODEL_CLASSIC : MODEL_THICK_DISK;
    else if (lua_type(script->lua, -1) != LUA_TSTRING ||
             !model_variant_named(lua_tostring(script->lua, -1), variant))
        return fail_at(script->error, script_place(script, "model"),
                       "model must be \"classic\" or \"thick-disk\"");
    lua_pop(script->lua, 1);
    if (reader->request->variant_is_given)
        *variant = reader->request->variant;
    return true;
}

// The values in the default order are the free ones and must be given. The rest have defaults.
static bool complete_start(const struct script *script, const char *prefix,
                           struct workunit *workunit)
{
    static const union parameters defaults = {
        .background = {.alpha = 1, .r0 = 12, .delta = 1}, // r0 as the thick-disk model fixes it
    };
    struct model *model = &workunit->model;
    for (int i = 0; i < DEFAULT_BACKGROUND_COUNT; i++)
        workunit->free_index[workunit->free_count++] = default_background_index(model->variant, i);
    for (int index = stream_index(0); index < stream_index(model->stream_count); index++)
        workunit->free_index[workunit->free_count++] = index;

    for (int i = 0; i < workunit->free_count; i++) {
        struct parameter_name name = parameter_name(workunit->free_index[i]);
        if (isnan(workunit->start.values[workunit->free_index[i]]))
            return fail_at(script->error,
                           i < DEFAULT_BACKGROUND_COUNT ? script_place(script, "background")
                                                        : script_file(script),
                           "%s%s is missing; the %s model needs it", prefix, name.text,
                           model_names[model->variant]);
    }
    for (int index = 0; index < BACKGROUND_PARAMETER_COUNT; index++)
        if (isnan(workunit->start.values[index]))
            workunit->start.values[index] = defaults.values[index];
    const struct background_parameters *background = &workunit->start.background;
    model->aux_term = background->aux_a != 0 || background->aux_b != 0 || background->aux_c != 0;
    return check_epsilon(workunit, "background.epsilon", script_place(script, "background"),
                         script->error);
}

static bool read_start(const struct reader *reader)
{
    const struct script *script = &reader->script;
    struct workunit *workunit = reader->workunit;
    int *stream_count = &workunit->model.stream_count;
    bool in_globals = is_set(script->lua, "background") || is_set(script->lua, "streams");
    bool in_start = lua_getglobal(script->lua, "start") == LUA_TTABLE;
    if (in_globals && in_start && !reader->took_values)
        return fail_at(script->error, script_place(script, "start"),
                       "background and streams belong either in start or outside it, not both");
    in_start = in_start && !in_globals;
    lua_pushglobaltable(script->lua);
    if (!(in_start ? read_section(script, "start", false, &workunit->start, stream_count)
                   : read_parameters(script, "", false, &workunit->start, stream_count)))
        return false;
    lua_pop(script->lua, 2);
    return read_variant(reader) && complete_start(script, in_start ? "start." : "", workunit);
}

static bool read_bounds(const struct script *script, const char *global, int stream_count,
                        union parameters *bounds)
{
    int count = 0;
    if (!read_section(script, global, true, bounds, &count))
        return false;
    return count == 0 || count == stream_count ||
           fail_at(script->error, script_place(script, global),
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
    if (!read_bounds(script, "optimize", workunit->model.stream_count, &flags))
        return false;
    workunit->free_count = 0;
    for (int index = 0; index < stream_index(workunit->model.stream_count); index++) {
        struct script_name name = script_name("optimize.%s", parameter_name(index).text);
        int is_free = 0;
        if (!isnan(flags.values[index]) &&
            !check_whole(flags.values[index], name.text, 0, 1, script_place(script, "optimize"),
                         &is_free, script->error))
            return false;
        if (!is_free)
            continue;
        workunit->free_index[workunit->free_count++] = index;
        workunit->model.aux_term |=
            index >= BACKGROUND_INDEX(aux_a) && index <= BACKGROUND_INDEX(aux_c);
    }
    return true;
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
            return fail_at(script->error, script_file(script), "%s.%s is missing", name, keys[i]);
    for (enum area_axis kind = 0; kind < AREA_AXIS_COUNT; kind++) {
        struct script_name axis = script_name("%s.%s", name, axes[kind]);
        if (!check_axis(&values[(size_t)3 * kind], kind, axis.text, script_file(script), area,
                        script->error))
            return false;
    }
    return true;
}

static bool read_areas(const struct script *script, struct workunit *workunit)
{
    (void)lua_getglobal(script->lua, "area");
    if (!script_list_length(script, "area", MAX_AREAS, &workunit->area_count))
        return false;
    if (workunit->area_count == 0)
        return fail_at(script->error, script_place(script, "area"),
                       "area is empty; its first entry must be the stripe");
    for (int i = 0; i < workunit->area_count; i++) {
        struct script_name name = script_name("area[%d]", i + 1);
        (void)lua_rawgeti(script->lua, -1, i + 1);
        if (!read_area(script, name.text, &workunit->areas[i]))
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
    const char *slash = strrchr(path, '/');
    lua_pushlstring(lua, path, slash && name[0] != '/' ? (size_t)(slash + 1 - path) : 0);
    lua_pushstring(lua, name);
    lua_concat(lua, 2);
    workunit->star_path = span_copy(span_of(lua_tostring(lua, -1)), script->error);
    return workunit->star_path != NULL;
}

static bool read_script(lua_State *lua, void *context)
{
    struct reader *reader = context;
    struct script *script = &reader->script;
    struct workunit *workunit = reader->workunit;
    script->lua = lua;
    if (!run_script(reader))
        return false;
    warn_of_slips(reader);
    return read_switches(script, &workunit->model) && read_start(reader) &&
           read_bounds(script, "min", workunit->model.stream_count, &workunit->min) &&
           read_bounds(script, "max", workunit->model.stream_count, &workunit->max) &&
           read_flags(script, workunit) &&
           (!is_set(lua, "aux_term") ||
            read_switch(script, "aux_term", &workunit->model.aux_term)) &&
           read_areas(script, workunit) && read_star_path(reader);
}

bool lua_parameters_read(struct workunit *workunit, const struct text *text,
                         const struct parameter_request *request, bool *took_values,
                         struct starsift_error *error)
{
    struct reader reader = {{NULL, text, error}, workunit, request, false};
    bool read = sandbox_run(text->place.path, read_script, &reader, error);
    *took_values = reader.took_values;
    return read;
}
