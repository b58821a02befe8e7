#include "input/lua_sections.h"

#include <math.h>
#include <string.h>

#include "input/checks.h"
#include "input/names.h"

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

static bool read_variant(const struct script *script, const struct parameter_request *request,
                         struct workunit *workunit)
{
    enum model_variant *variant = &workunit->model.variant;
    if (lua_getglobal(script->lua, "model") == LUA_TNIL)
        *variant = isnan(workunit->start.background.epsilon) ? MODEL_CLASSIC : MODEL_THICK_DISK;
    else if (lua_type(script->lua, -1) != LUA_TSTRING ||
             !model_variant_named(lua_tostring(script->lua, -1), variant))
        return fail_at(script->error, script_place(script, "model"),
                       "model must be \"classic\" or \"thick-disk\"");
    lua_pop(script->lua, 1);
    if (request->variant_is_given)
        *variant = request->variant;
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
        struct script_name table =
            script_name("%s%.*s", prefix, (int)strcspn(name.text, "."), name.text);
        if (isnan(workunit->start.values[workunit->free_index[i]]))
            return fail_at(script->error, script_place(script, table.text),
                           "%s%s is missing; the %s model needs it", prefix, name.text,
                           model_names[model->variant]);
    }
    for (int index = 0; index < BACKGROUND_PARAMETER_COUNT; index++)
        if (isnan(workunit->start.values[index]))
            workunit->start.values[index] = defaults.values[index];
    const struct background_parameters *background = &workunit->start.background;
    model->aux_term = background->aux_a != 0 || background->aux_b != 0 || background->aux_c != 0;
    struct script_name epsilon = script_name("%sbackground.epsilon", prefix);
    return check_epsilon(workunit, epsilon.text, script_place(script, epsilon.text), script->error);
}

static bool read_start(const struct script *script, const struct parameter_request *request,
                       bool took_values, struct workunit *workunit)
{
    int *stream_count = &workunit->model.stream_count;
    bool in_globals = script_sets(script, "background") || script_sets(script, "streams");
    bool in_start = lua_getglobal(script->lua, "start") == LUA_TTABLE;
    if (in_globals && in_start && !took_values)
        return fail_at(script->error, script_place(script, "start"),
                       "background and streams belong either in start or outside it, not both");
    in_start = in_start && !in_globals;
    lua_pushglobaltable(script->lua);
    if (!(in_start ? read_section(script, "start", false, &workunit->start, stream_count)
                   : read_parameters(script, "", false, &workunit->start, stream_count)))
        return false;
    lua_pop(script->lua, 2);
    return read_variant(script, request, workunit) &&
           complete_start(script, in_start ? "start." : "", workunit);
}

static bool read_bounds(const struct script *script, const char *global, int stream_count,
                        union parameters *bounds)
{
    int count = 0;
    if (!read_section(script, global, true, bounds, &count))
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
    if (!read_bounds(script, "optimize", workunit->model.stream_count, &flags))
        return false;
    workunit->free_count = 0;
    for (int index = 0; index < stream_index(workunit->model.stream_count); index++) {
        struct script_name name = script_name("optimize.%s", parameter_name(index).text);
        int is_free = 0;
        if (!isnan(flags.values[index]) &&
            !check_whole(flags.values[index], name.text, 0, 1, script_place(script, name.text),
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

bool script_read_sections(const struct script *script, const struct parameter_request *request,
                          bool took_values, struct workunit *workunit)
{
    return read_start(script, request, took_values, workunit) &&
           read_bounds(script, "min", workunit->model.stream_count, &workunit->min) &&
           read_bounds(script, "max", workunit->model.stream_count, &workunit->max) &&
           read_flags(script, workunit);
}
