// Runs a stranger's Lua script: it reaches nothing outside, always ends soon, and does the same
// on every run.
#ifndef STARSIFT_INPUT_SANDBOX_H
#define STARSIFT_INPUT_SANDBOX_H

#include <lua.h>

#include "input/text.h"

// Runs `body` in a fresh Lua state, inside a protected call. Any Lua call may leave `body` by
// longjmp, so it must keep nothing to free in its own frames. A Lua error becomes `error`; `body`
// may also fill that itself and return false.
bool sandbox_run(const char *path, bool (*body)(lua_State *lua, void *context), void *context,
                 struct starsift_error *error);

// For `body`: compiles the script and pushes it. Tells whether it reads its arguments, `...`.
bool sandbox_push_script(lua_State *lua, struct span source);

#endif
