// Warns of what is legal Lua, but is unlikely to do what its writer meant.
#ifndef STARSIFT_INPUT_LUA_REVIEW_H
#define STARSIFT_INPUT_LUA_REVIEW_H

#include "input/lua_tables.h"

// For use inside sandbox_run, once the script has run.
void script_review(const struct script *script, const struct warnings *warnings);

#endif
