#include "input/lua_sections.h"

#include <math.h>
#include <string.h>

#include "input/checks.h"
#include "model/parameters.h"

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
    if (!(in_start ? read_section(script, model, "start", false, &workunit->start, stream_count)
                   : read_parameters(script, model, "", false, &workunit->start, stream_count)))
        return false;
    lua_pop(script->lua, 2);
    if (request->variant_is_given)
        model->variant = request->variant;
    else if (!script_sets(script, "model"))
        model->variant =
            isnan(workunit->bundle.start.background.epsilon) ? MODEL_CLASSIC : MODEL_THICK_DISK;
    return complete_start(script, in_start ? "start." : "", workunit);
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
    workunit->free_count = 0;
    for (int index = 0; index < stream_index(workunit->model.stream_count); index++) {
        struct script_name name =
            script_name("optimize.%s", parameter_name(&workunit->problem.model, index).text);
        int is_free = 0;
        if (!isnan(flags.values[index]) &&
            !check_whole(flags.values[index], name.text, 0, 1, script_place(script, name.text),
                         &is_free, script->error))
            return false;
        if (is_free)
            workunit->free_index[workunit->free_count++] = index;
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

bool script_read_sections(const struct script *script, const struct parameter_request *request,
                          bool took_values, struct workunit *workunit)
{
    struct model *model = &workunit->problem.model;
    bool read = read_start(script, request, took_values, workunit) &&
                read_bounds(script, model, "min", &workunit->min) &&
                read_bounds(script, model, "max", &workunit->max) && read_flags(script, workunit);
    if (read && !script_sets(script, "aux_term"))
        model->aux_term = uses_aux_term(model, &workunit->bundle);
    return read;
}
