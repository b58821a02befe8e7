// A Lua script: how it is run, where it gives each value, and checked access to what it left.
#ifndef STARSIFT_INPUT_SCRIPT_H
#define STARSIFT_INPUT_SCRIPT_H

#include <lua.h>

#include "input/text.h"

// Runs `body` in a fresh Lua state, inside a protected call. Any Lua call may leave `body` by
// longjmp, so it must keep nothing to free in its own frames. A Lua error becomes `error`; `body`
// may also fill that itself and return false.
bool sandbox_run(const char *path, bool (*body)(lua_State *lua, void *context), void *context,
                 struct starsift_error *error);

// For `body`: compiles the script and pushes it. Tells whether it reads its arguments, `...`.
bool sandbox_push_script(lua_State *lua, struct span source);

// A script's words and signs, without its comments. They serve checks and messages, never values.
struct token {
    struct span text;
    size_t line;
    const struct token *parent; // what opened the innermost bracket or block around it
};

// A list for the caller to free, or NULL with the error filled. It starts and ends with an empty
// token, and the first is the parent of the top level.
struct token *tokens_read(const struct text *text, struct starsift_error *error);

// For use inside sandbox_run. A failure ends the Lua state, so only the paths that succeed tidy
// its stack.
struct script {
    lua_State *lua;
    const struct text *text;
    const struct token *tokens;
    struct starsift_error *error;
    bool is_survey; // which has other settings
};

// Where the value with this full name was given; the file alone if that is in doubt.
struct place script_place(const struct script *script, const char *name);

// Whether the script left that global with a value.
bool script_sets(const struct script *script, const char *global);

// Refuses what is legal Lua, but would give another model than was meant.
bool script_review(const struct script *script);

// The rest work on the value at the top of Lua's stack, and leave it there. `name` is its full
// name, such as "start.streams[2]".
bool script_expect(const struct script *script, const char *name, int type, const char *expected);
bool script_number(const struct script *script, const char *name, double *value);
bool script_list_length(const struct script *script, const char *name, int max, int *length);

// One number, or a list of at most `most`.
bool script_numbers(const struct script *script, const char *name, int most, double *values,
                    int *count);

// One of the NULL-ended `words`.
bool script_word(const struct script *script, const char *name, const char *const *words,
                 int *choice);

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
