// Runs a Lua parameter file. One that reads `...` gets a set there, and defaultArgMapping for it.
#ifndef STARSIFT_INPUT_LUA_ARGUMENTS_H
#define STARSIFT_INPUT_LUA_ARGUMENTS_H

#include "input/lua_tables.h"
#include "input/parameter_file.h"

// For use inside sandbox_run. `took_values` tells whether it got the request's values.
bool script_run(const struct script *script, const struct parameter_request *request,
                bool *took_values);

#endif
