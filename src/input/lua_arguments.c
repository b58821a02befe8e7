#include "input/lua_arguments.h"

#include <lauxlib.h>

#include "input/sandbox.h"
#include "model/parameters.h"

enum { DEFAULT_BACKGROUND_COUNT = 2 }; // free values of MilkyWay@home's halos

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

    struct model model = {.variant = request->variant};
    if (!request->variant_is_given && lua_getglobal(lua, "model") == LUA_TSTRING)
        (void)switch_set_word(&model, SWITCH_VARIANT, lua_tostring(lua, -1));
    int position = 1;
    lua_newtable(lua);
    for (int index = 0; index < BACKGROUND_PARAMETER_COUNT; index++)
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

bool script_run(const struct script *script, const struct parameter_request *request,
                bool *took_values)
{
    lua_State *lua = script->lua;
    *(struct parameter_request *)lua_newuserdatauv(lua, sizeof *request, 0) = *request;
    lua_pushcclosure(lua, default_arg_mapping, 1);
    lua_setglobal(lua, "defaultArgMapping");

    size_t count = sandbox_push_script(lua, script->text->unread) ? request->value_count : 0;
    if (count > MAX_PARAMETERS)
        return fail_at(script->error, script_file(script),
                       "a script that reads ... takes one set, not %zu values", count);
    luaL_checkstack(lua, MAX_PARAMETERS, NULL);
    for (size_t i = 0; i < count; i++)
        lua_pushnumber(lua, request->values[i]);
    lua_call(lua, (int)count, 0);
    *took_values = count > 0;
    return true;
}
