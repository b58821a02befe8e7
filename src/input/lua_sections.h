// The tables of a Lua parameter file that hold `background` and `streams`: the start, which also
// settles the model's variant, then `min`, `max` and `optimize`.
#ifndef STARSIFT_INPUT_LUA_SECTIONS_H
#define STARSIFT_INPUT_LUA_SECTIONS_H

#include "input/lua_tables.h"
#include "input/parameter_file.h"

// For use inside sandbox_run. What a script made of its arguments wins over its `start`.
bool script_read_sections(const struct script *script, const struct parameter_request *request,
                          bool took_values, struct workunit *workunit);

#endif
