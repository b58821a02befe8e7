#include "input/lua_review.h"

#include "base/spelling.h"
#include "model/parameters.h"

// The optional globals that are no tables.
struct optional {
    const char *names[SWITCH_COUNT + 4];
};

static struct optional optional_globals(void)
{
    struct optional optional = {{"inside_only", "stars", "columns"}};
    for (int which = 0, count = 3; which < SWITCH_COUNT; which++)
        if (which != SWITCH_WEDGE && which != SWITCH_STREAM_COUNT)
            optional.names[count++] = model_switches[which].key;
    return optional;
}

static const char *const optional_tables[] = {"start", "min", "max", "optimize", NULL};

static bool is_ever_read(const struct script *script, const char *variable)
{
    for (const struct token *token = script->tokens + 1; token_exists(token); token++)
        if (token_in(token, variable) && !token_in(token - 1, ".") && !token_in(token + 1, "="))
            return true;
    return false;
}

// Scripts may have globals of their own, so a misspelt optional one earns only a warning.
static void warn_of_slips(const struct script *script, const struct warnings *warnings)
{
    lua_State *lua = script->lua;
    struct optional optional = optional_globals();
    lua_pushglobaltable(lua);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        const char *name = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "";
        const char *meant =
            likely_meant(name, lua_istable(lua, -1) ? optional_tables : optional.names);
        bool is_own_table = meant && lua_istable(lua, -1) && is_ever_read(script, name);
        if (meant && !is_own_table && !lua_isfunction(lua, -1) && !script_sets(script, meant))
            warn_at(warnings, script_place(script, name), "%s has no effect; was %s meant?", name,
                    meant);
    }
    lua_pop(lua, 1);
}

// To Lua an unknown name is nil, so `modfit = True` is no error, and sets nothing.
static void warn_of_lost_values(const struct script *script, const struct warnings *warnings)
{
    struct optional optional = optional_globals();
    for (const char *const *name = optional.names; *name; name++) {
        if (script_sets(script, *name))
            continue;
        struct place place = script_place(script, *name);
        if (place.line > 0)
            warn_at(warnings, place,
                    "%s ends up with no value, so its default holds; write true and false in "
                    "lower case, text in quotes, and no local",
                    *name);
    }
}

// A `min = 3` that the script goes on to use is its own affair.
static void warn_of_non_tables(const struct script *script, const struct warnings *warnings)
{
    lua_State *lua = script->lua;
    for (const char *const *name = optional_tables; *name; name++) {
        int type = lua_getglobal(lua, *name);
        if (type != LUA_TNIL && type != LUA_TTABLE && type != LUA_TFUNCTION &&
            !is_ever_read(script, *name))
            warn_at(warnings, script_place(script, *name),
                    "%s is a %s, so it has no effect; it must be a table that holds "
                    "background or streams",
                    *name, lua_typename(lua, type));
        lua_pop(lua, 1);
    }
}

static bool is_given_again(const struct token *key, size_t *line)
{
    for (const struct token *token = key + 1; token_exists(token); token++) {
        *line = token->line;
        if (token->parent == key->parent && token_spells(token, key->text) && token_is_key(token))
            return true;
    }
    return false;
}

// Whether it is all of a table's entry, as `alpha` is in `{alpha}` and `{innerPower = alpha}`.
static bool is_lone_variable(const struct token *token)
{
    return token_is_word(token) && !token_in(token, "nil true false") &&
           token_in(token->parent, "{") && token_in(token - 1, "{ , ; =") &&
           token_in(token + 1, ", ; }");
}

// Only outside a table's braces can a variable be declared or assigned. One warning will do.
static bool is_first_use_of_unset(const struct script *script, const struct token *use)
{
    for (const struct token *token = script->tokens + 1; token_exists(token); token++)
        if (token_spells(token, use->text) &&
            (!token_in(token->parent, "{") || (token < use && is_lone_variable(token))))
            return false;
    struct script_name name = script_name("%.*s", QUOTED(use->text));
    return span_is(use->text, name.text) && !script_sets(script, name.text);
}

static void warn_of_lost_entries(const struct script *script, const struct warnings *warnings)
{
    const char *path = script_file(script).path;
    for (const struct token *token = script->tokens + 1; token_exists(token); token++) {
        size_t line;
        if (token_is_key(token) && is_given_again(token, &line))
            warn_at(warnings, (struct place){path, line},
                    "%.*s is given twice in one table; the last value holds", QUOTED(token->text));
        if (is_lone_variable(token) && is_first_use_of_unset(script, token))
            warn_at(warnings, (struct place){path, token->line},
                    "%.*s is never given a value, so its entry is left out", QUOTED(token->text));
    }
}

void script_review(const struct script *script, const struct warnings *warnings)
{
    warn_of_slips(script, warnings);
    warn_of_lost_values(script, warnings);
    warn_of_non_tables(script, warnings);
    warn_of_lost_entries(script, warnings);
}
