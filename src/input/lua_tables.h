// Reading checked values out of what a Lua script left behind. For use inside sandbox_run.
// A failure ends the Lua state, so only the paths that succeed tidy its stack.
#ifndef STARSIFT_INPUT_LUA_TABLES_H
#define STARSIFT_INPUT_LUA_TABLES_H

#include <lua.h>

#include "input/lua_tokens.h"
#include "input/text.h"

struct script {
    lua_State *lua;
    const struct text *text;
    const struct token *tokens;
    struct starsift_error *error;
};

// Where the value with this full name was given; the file alone if that is in doubt.
struct place script_place(const struct script *script, const char *name);

// The file alone.
struct place script_file(const struct script *script);

// Whether the script left that global with a value.
bool script_sets(const struct script *script, const char *global);

// The rest work on the value at the top of Lua's stack, and leave it there. `name` is its full
// name, such as "start.streams[2]".
bool script_expect(const struct script *script, const char *name, int type, const char *expected);
bool script_number(const struct script *script, const char *name, double *value);
bool script_list_length(const struct script *script, const char *name, int max, int *length);

// Reads a table of numbers into `values`, in the order of the NULL-ended `keys`. A missing key
// leaves NaN, and an unknown one is an error.
bool script_record(const struct script *script, const char *name, const char *const *keys,
                   double *values);

// Refuses keys other than the NULL-ended `keys`.
bool script_check_keys(const struct script *script, const char *name, const char *const *keys);

// A full name from its parts.
struct script_name {
    char text[64];
};

struct script_name script_name(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
