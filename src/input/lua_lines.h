// Where a Lua script gives a value. Lua keeps no record of it, so this reads the source.
#ifndef STARSIFT_INPUT_LUA_LINES_H
#define STARSIFT_INPUT_LUA_LINES_H

#include "input/lua_tokens.h"

// The line that gave `name`, such as "start.streams[2].r", the value it has after the run. It is 0
// if the source leaves any doubt.
size_t line_of_value(const struct token *tokens, const char *name);

#endif
