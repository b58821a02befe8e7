// Checked values out of what a script left behind.
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/spelling.h"
#include "input/script.h"
#include "model/parameters.h"

struct script_name script_name(const char *format, ...)
{
    struct script_name name;
    va_list values;
    va_start(values, format);
    (void)vsnprintf(name.text, sizeof name.text, format, values);
    va_end(values);
    return name;
}

bool script_sets(const struct script *script, const char *global)
{
    lua_pushglobaltable(script->lua);
    lua_pushstring(script->lua, global);
    bool set = lua_rawget(script->lua, -2) != LUA_TNIL;
    lua_pop(script->lua, 2);
    return set;
}

static bool refuse_missing(const struct script *script, const char *name, const char *expected)
{
    const char *dot = strrchr(name, '.');
    struct script_name table = script_name("%.*s", dot ? (int)(dot - name) : 0, name);
    return fail_at(script->error, script_place(script, table.text), "%s is missing; it must be %s",
                   name, expected);
}

bool script_expect(const struct script *script, const char *name, int type, const char *expected)
{
    int found = lua_type(script->lua, -1);
    if (found == type)
        return true;
    if (found == LUA_TNIL)
        return refuse_missing(script, name, expected);
    return fail_at(script->error, script_place(script, name), "%s is a %s; it must be %s", name,
                   lua_typename(script->lua, found), expected);
}

bool script_number(const struct script *script, const char *name, double *value)
{
    // A number in quotes will do, as it does for MilkyWay@home.
    if (lua_type(script->lua, -1) == LUA_TSTRING) {
        size_t length;
        const char *string = lua_tolstring(script->lua, -1, &length);
        if (span_number(span_trimmed((struct span){string, string + length}), '.', value))
            return true;
    }
    if (!script_expect(script, name, LUA_TNUMBER, "a number"))
        return false;
    *value = lua_tonumber(script->lua, -1);
    return isfinite(*value) ||
           fail_at(script->error, script_place(script, name), "%s is not a finite number", name);
}

bool script_list_length(const struct script *script, const char *name, int max, int *length)
{
    lua_State *lua = script->lua;
    if (!script_expect(script, name, LUA_TTABLE, "a list of tables"))
        return false;
    *length = 0;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        ++*length;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        lua_Integer index = lua_isinteger(lua, -2) ? lua_tointeger(lua, -2) : 0;
        if (index < 1 || index > *length)
            return fail_at(script->error, script_place(script, name),
                           "%s must be a list of tables, { {...}, {...} }, with no names or gaps",
                           name);
    }
    return *length <= max || fail_at(script->error, script_place(script, name),
                                     "%s has %d entries; the limit is %d", name, *length, max);
}

static bool refuse_key(const struct script *script, const char *name, const char *key,
                       const char *const *keys)
{
    char expected[256] = "";
    const char *meant = likely_meant(key, keys);
    for (size_t i = 0, length = 0; !meant && keys[i]; i++, length = strlen(expected))
        (void)snprintf(expected + length, sizeof expected - length, "%s%s",
                       i == 0 ? "one of " : ", ", keys[i]);
    return fail_at(script->error, script_place(script, script_name("%s.%s", name, key).text),
                   "%s has an unknown key %.60s; expected %s", name, key, meant ? meant : expected);
}

bool script_check_keys(const struct script *script, const char *name, const char *const *keys)
{
    lua_State *lua = script->lua;
    if (!script_expect(script, name, LUA_TTABLE, "a table"))
        return false;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING) {
            struct place place = script_place(script, script_name("%s[1]", name).text);
            return fail_at(script->error, place.line > 0 ? place : script_place(script, name),
                           "%s has a value without a name; write key = value, with decimal points",
                           name);
        }
        const char *key = lua_tostring(lua, -2);
        const char *const *known = keys;
        while (*known && strcmp(*known, key) != 0)
            known++;
        if (!*known)
            return refuse_key(script, name, key, keys);
    }
    return true;
}

bool script_record(const struct script *script, const char *name, const char *const *keys,
                   double *values)
{
    if (!script_check_keys(script, name, keys))
        return false;
    for (int i = 0; keys[i]; i++) {
        struct script_name field = script_name("%s.%s", name, keys[i]);
        values[i] = NAN;
        if (lua_getfield(script->lua, -1, keys[i]) != LUA_TNIL &&
            !script_number(script, field.text, &values[i]))
            return false;
        lua_pop(script->lua, 1);
    }
    return true;
}

bool script_numbers(const struct script *script, const char *name, int most, double *values,
                    int *count)
{
    *count = 1;
    if (!lua_istable(script->lua, -1))
        return script_number(script, name, values);
    if (!script_list_length(script, name, most, count))
        return false;
    for (int i = 0; i < *count; i++) {
        (void)lua_rawgeti(script->lua, -1, i + 1);
        if (!script_number(script, script_name("%s[%d]", name, i + 1).text, &values[i]))
            return false;
        lua_pop(script->lua, 1);
    }
    return true;
}

bool script_word(const struct script *script, const char *name, const char *const *words,
                 int *choice)
{
    char choices[160] = "";
    for (*choice = 0; words[*choice]; ++*choice) {
        if (lua_type(script->lua, -1) == LUA_TSTRING &&
            span_is(span_of(lua_tostring(script->lua, -1)), words[*choice]))
            return true;
        size_t length = strlen(choices);
        (void)snprintf(choices + length, sizeof choices - length, "%s\"%s\"", length ? " or " : "",
                       words[*choice]);
    }
    if (lua_isnil(script->lua, -1))
        return refuse_missing(script, name, choices);
    return fail_at(script->error, script_place(script, name), "%s must be %s", name, choices);
}
