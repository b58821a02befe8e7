// Runs a stranger's Lua script: it reaches nothing outside, always ends soon, and does the same
// on every run.
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"

#include "input/script.h"

enum {
    MAX_MEGABYTES = 16, // all that is ever allocated, so that churning memory is bounded too
    MAX_INSTRUCTIONS = 1000000,
    MAX_SECONDS = 2, // of processor time; stops instructions that each go through megabytes
    INSTRUCTIONS_PER_CHECK = 100,
};

#define SCRIPT_NAME "script"
#define PRELUDE_NAME "prelude"

// Leaves only what is bounded and repeatable. Without pcall, coroutines and metatables, a script
// cannot outlive an error or have code run later. Pattern matching, string.rep, table.move and
// table.sort can loop in C, where no instructions are counted.
static const char prelude[] =
    "local next, sort, type, error, tostring, select = next, table.sort, type, error, tostring,\n"
    "  select\n"
    "local format, find, insert, remove = string.format, string.find, table.insert, table.remove\n"
    "local function keep(library, names)\n"
    "  for name in next, library do\n"
    "    if not find(names, ' ' .. name .. ' ', 1, true) then library[name] = nil end\n"
    "  end\n"
    "end\n"
    "local function is_plain(value)\n"
    "  return type(value) ~= 'table' and type(value) ~= 'function'\n"
    "end\n"
    "keep(string, ' byte char len lower reverse sub upper ')\n"
    "keep(table, ' concat pack unpack ')\n"
    "math.random, math.randomseed = nil, nil\n"
    "keep(_G, ' _G _VERSION assert error ipairs math select string table tonumber type ')\n"
    "function print() end\n"
    // Lua 5.1's names.
    "unpack, math.atan2, math.mod = table.unpack, math.atan, math.fmod\n"
    "function table.getn(list) return #list end\n"
    "function math.pow(x, y) return x ^ y end\n"
    "function math.log10(x) return math.log(x, 10) end\n"
    // MilkyWay@home's globals.
    "for _, name in ipairs{'pi', 'abs', 'acos', 'asin', 'atan', 'atan2', 'ceil', 'cos', 'exp',\n"
    "  'floor', 'fmod', 'log', 'log10', 'pow', 'sin', 'sqrt', 'tan'} do _G[name] = math[name] end\n"
    "d2r, r2d = math.rad, math.deg\n"
    "function sqr(x) return x * x end\n"
    "function cube(x) return x * x * x end\n"
    // A list with holes can claim any length, and these two would walk all of it.
    "local function bounded(list)\n"
    "  return #list < 1e5 and list or error('the list is too long')\n"
    "end\n"
    "function table.insert(list, ...) return insert(bounded(list), ...) end\n"
    "function table.remove(list, ...) return remove(bounded(list), ...) end\n"
    // Addresses and the order of a hash table differ from run to run.
    "function _G.tostring(value) return is_plain(value) and tostring(value) or type(value) end\n"
    "function string.format(form, ...)\n"
    "  local values = {...}\n"
    "  for i = 1, select('#', ...) do\n"
    "    if not is_plain(values[i]) then values[i] = type(values[i]) end\n"
    "  end\n"
    "  if find(form, '%%[-%d]*p') then error('%p is not available') end\n"
    "  return format(form, unpack(values, 1, select('#', ...)))\n"
    "end\n"
    "local function precedes(a, b)\n"
    "  if type(a) == type(b) then return a < b end\n"
    "  return type(a) < type(b)\n"
    "end\n"
    "function pairs(map)\n"
    "  local keys, at = {}, 0\n"
    "  for key in next, map do keys[#keys + 1] = key end\n"
    "  sort(keys, precedes)\n"
    "  return function()\n"
    "    repeat at = at + 1 until keys[at] == nil or map[keys[at]] ~= nil\n"
    "    return keys[at], map[keys[at]]\n"
    "  end\n"
    "end\n";

struct sandbox {
    bool (*body)(lua_State *lua, void *context);
    void *context;
    bool succeeded;
    size_t bytes_left;
    int instructions_left;
    double start; // seconds of processor time
    size_t error_line;
};

static struct sandbox *sandbox_of(lua_State *lua)
{
    void *sandbox;
    (void)lua_getallocf(lua, &sandbox);
    return sandbox;
}

static void *allocate_within_limit(void *context, void *block, size_t old_size, size_t size)
{
    struct sandbox *sandbox = context;
    if (size == 0) {
        free(block);
        return NULL;
    }
    if (!block || size > old_size) {
        if (size > sandbox->bytes_left)
            return NULL;
        sandbox->bytes_left -= size;
    }
    return realloc(block, size);
}

static void check_effort(lua_State *lua, lua_Debug *event)
{
    (void)event;
    struct sandbox *sandbox = sandbox_of(lua);
    sandbox->instructions_left -= INSTRUCTIONS_PER_CHECK;
    if (sandbox->instructions_left < 0)
        luaL_error(lua, "the script runs too long; the limit is %d instructions", MAX_INSTRUCTIONS);
    if (system_cpu_seconds() - sandbox->start > MAX_SECONDS)
        luaL_error(lua, "the script runs too long; the limit is %d seconds", MAX_SECONDS);
}

// The message handler: notes the line that the script had reached.
static int note_error_line(lua_State *lua)
{
    enum { DEEPEST_LOOK = 16 };
    lua_Debug frame;
    for (int level = 0; level < DEEPEST_LOOK && lua_getstack(lua, level, &frame); level++) {
        if (lua_getinfo(lua, "Sl", &frame) && strcmp(frame.short_src, SCRIPT_NAME) == 0 &&
            frame.currentline > 0) {
            sandbox_of(lua)->error_line = (size_t)frame.currentline;
            break;
        }
    }
    return 1;
}

static int run_protected(lua_State *lua)
{
    static const luaL_Reg libraries[] = {
        {LUA_GNAME, luaopen_base},
        {LUA_MATHLIBNAME, luaopen_math},
        {LUA_STRLIBNAME, luaopen_string},
        {LUA_TABLIBNAME, luaopen_table},
    };
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
        lua_pop(lua, 1);
    }
    if (luaL_loadbufferx(lua, prelude, sizeof prelude - 1, "=" PRELUDE_NAME, "t") != LUA_OK)
        return lua_error(lua);
    lua_call(lua, 0, 0);

    // The library moves behind a fresh table of globals, which holds only what the script sets.
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    lua_setglobal(lua, LUA_GNAME);
    lua_newtable(lua);
    lua_pushglobaltable(lua);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_rawseti(lua, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);

    lua_sethook(lua, check_effort, LUA_MASKCOUNT, INSTRUCTIONS_PER_CHECK);
    struct sandbox *sandbox = sandbox_of(lua);
    sandbox->succeeded = sandbox->body(lua, sandbox->context);
    return 0;
}

// Lua starts a message with "NAME:LINE: ". Steps over that and returns the line, or 0.
static size_t take_position(struct span *message, const char *name)
{
    struct span rest = *message;
    if (!span_take(&rest, name))
        return 0;
    size_t line = 0;
    for (; is_digit(*rest.start); rest.start++)
        line = 10 * line + (size_t)(*rest.start - '0');
    if (!span_take(&rest, ": "))
        return 0;
    *message = rest;
    return line;
}

static void report(lua_State *lua, int status, struct place place, struct starsift_error *error)
{
    if (status == LUA_ERRMEM) {
        error_set_at(error, place, "the script uses too much memory; the limit is %d MB",
                     MAX_MEGABYTES);
    } else if (lua_type(lua, -1) != LUA_TSTRING) {
        error_set_at(error, place, "the script stopped with an error that is not a message");
    } else {
        struct span message = span_of(lua_tostring(lua, -1));
        (void)take_position(&message, PRELUDE_NAME ":");
        size_t line = take_position(&message, SCRIPT_NAME ":");
        place.line = line > 0 ? line : place.line;
        bool is_about_a_byte = strstr(message.start, "near '<\\") != NULL;
        error_set_at(error, place, "%s%s", message.start,
                     is_about_a_byte ? " (a character that is not plain ASCII)" : "");
    }
}

bool sandbox_run(const char *path, bool (*body)(lua_State *lua, void *context), void *context,
                 struct starsift_error *error)
{
    struct sandbox sandbox = {
        .body = body,
        .context = context,
        .bytes_left = (size_t)MAX_MEGABYTES << 20,
        .instructions_left = MAX_INSTRUCTIONS,
        .start = system_cpu_seconds(),
    };
    lua_State *lua = lua_newstate(allocate_within_limit, &sandbox);
    if (!lua)
        return fail(error, STARSIFT_OUT_OF_MEMORY, "out of memory: Lua cannot start");
    lua_pushcfunction(lua, note_error_line);
    lua_pushcfunction(lua, run_protected);
    int status = lua_pcall(lua, 0, 0, 1);
    if (status != LUA_OK)
        report(lua, status, (struct place){path, sandbox.error_line}, error);
    lua_close(lua);
    return sandbox.succeeded;
}

bool sandbox_push_script(lua_State *lua, struct span source)
{
    if (span_take(&source, "#")) // "#!", as the lua program allows
        source.start = span_find(source, '\n');
    if (luaL_loadbufferx(lua, source.start, span_length(source), "=" SCRIPT_NAME, "t") != LUA_OK)
        lua_error(lua);

    // As the body of a function without arguments, it compiles unless it uses `...`.
    int status =
        luaL_loadstring(lua, lua_pushfstring(lua, "return function() %s\nend", source.start));
    if (status != LUA_OK && status != LUA_ERRSYNTAX)
        lua_error(lua);
    lua_pop(lua, 2);
    return status == LUA_ERRSYNTAX;
}
