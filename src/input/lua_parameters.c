// The Lua parameter file: a script that sets globals.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "input/checks.h"
#include "input/lua_arguments.h"
#include "input/lua_review.h"
#include "input/lua_sections.h"
#include "input/parameter_file.h"
#include "input/sandbox.h"

enum { DEFAULT_CONVOLVE = 120 };

struct reader {
    struct script script;
    struct workunit *workunit;
    const struct parameter_request *request;
    bool took_values;
};

static bool read_whole(const struct script *script, const char *global, int min, int max,
                       int *whole)
{
    double value;
    (void)lua_getglobal(script->lua, global);
    if (!script_number(script, global, &value))
        return false;
    lua_pop(script->lua, 1);
    return check_whole(value, global, min, max, script_place(script, global), whole, script->error);
}

// 0 is off here, as in the text format, although Lua itself counts it as true.
static bool read_switch(const struct script *script, const char *global, bool *on)
{
    lua_State *lua = script->lua;
    int type = lua_getglobal(lua, global);
    if (type == LUA_TNUMBER && (lua_tonumber(lua, -1) == 0 || lua_tonumber(lua, -1) == 1))
        *on = lua_tonumber(lua, -1) == 1;
    else if (type == LUA_TNIL || script_expect(script, global, LUA_TBOOLEAN, "true or false"))
        *on = lua_toboolean(lua, -1);
    else
        return false;
    lua_pop(lua, 1);
    return true;
}

static bool read_star_choice(const struct script *script, enum star_choice *choice)
{
    bool inside_only = false;
    if (!read_switch(script, "inside_only", &inside_only))
        return false;
    if (script_sets(script, "inside_only"))
        *choice = inside_only ? STARS_INSIDE : STARS_ALL;
    return true;
}

static bool read_word(const struct script *script, int which, struct model *model)
{
    const struct model_switch *row = &model_switches[which];
    bool is_known = lua_getglobal(script->lua, row->key) == LUA_TSTRING &&
                    switch_set_word(model, which, lua_tostring(script->lua, -1));
    lua_pop(script->lua, 1);
    char choices[128] = "";
    for (size_t i = 0, length = 0; row->words[i]; i++, length = strlen(choices))
        (void)snprintf(choices + length, sizeof choices - length, "%s\"%s\"", i ? " or " : "",
                       row->words[i]);
    return is_known || fail_at(script->error, script_place(script, row->key), "%s must be %s",
                               row->key, choices);
}

// Only the wedge must be given. The streams are counted, and the sections settle the variant and
// the aux term if the script does not.
static bool read_switches(const struct script *script, struct model *model)
{
    model->convolve = DEFAULT_CONVOLVE;
    for (int which = 0; which < SWITCH_COUNT; which++) {
        const struct model_switch *row = &model_switches[which];
        if (which == SWITCH_STREAM_COUNT ||
            (which != SWITCH_WEDGE && !script_sets(script, row->key)))
            continue;
        int whole = 0;
        bool on = false;
        if (!(row->kind == WORD        ? read_word(script, which, model)
              : row->kind == ON_OR_OFF ? read_switch(script, row->key, &on)
                                       : read_whole(script, row->key, row->min, row->max, &whole)))
            return false;
        if (row->kind != WORD)
            switch_set(model, which, row->kind == ON_OR_OFF ? on : whole);
    }
    return true;
}

// `axis` is a name such as "area[1].mu".
static bool read_axis(const struct script *script, const char *area_name, const char *axis,
                      const double values[3], enum area_axis kind, struct area *area)
{
    struct script_name steps = script_name("%s_steps", axis);
    struct place range = script_place(script, script_name("%s_min", axis).text);
    if (range.line != script_place(script, script_name("%s_max", axis).text).line)
        range = script_place(script, area_name); // either end may be at fault
    int count;
    return check_whole(values[2], steps.text, 1, MAX_STEPS, script_place(script, steps.text),
                       &count, script->error) &&
           check_axis(values, kind, axis, range, area, script->error);
}

static bool read_area(const struct script *script, const char *name, struct area *area)
{
    static const char *const axes[AREA_AXIS_COUNT] = {"r", "mu", "nu"};
    static const char *const keys[] = {
        "r_min",    "r_max",  "r_steps", "mu_min",   "mu_max",
        "mu_steps", "nu_min", "nu_max",  "nu_steps", NULL,
    };
    double values[COUNT_OF(keys)];
    if (!script_record(script, name, keys, values))
        return false;
    for (int i = 0; keys[i]; i++)
        if (isnan(values[i]))
            return fail_at(script->error, script_place(script, name), "%s.%s is missing", name,
                           keys[i]);
    for (enum area_axis kind = 0; kind < AREA_AXIS_COUNT; kind++) {
        struct script_name axis = script_name("%s.%s", name, axes[kind]);
        if (!read_axis(script, name, axis.text, &values[(size_t)3 * kind], kind, area))
            return false;
    }
    return true;
}

static bool read_areas(const struct script *script, struct workunit *workunit)
{
    (void)lua_getglobal(script->lua, "area");
    if (!script_list_length(script, "area", MAX_AREAS, &workunit->area_count))
        return false;
    if (workunit->area_count == 0)
        return fail_at(script->error, script_place(script, "area"),
                       "area is empty; its first entry must be the stripe");
    for (int i = 0; i < workunit->area_count; i++) {
        struct script_name name = script_name("area[%d]", i + 1);
        (void)lua_rawgeti(script->lua, -1, i + 1);
        if (!read_area(script, name.text, &workunit->areas[i]))
            return false;
        lua_pop(script->lua, 1);
    }
    lua_pop(script->lua, 1);
    return true;
}

static bool read_star_path(const struct reader *reader)
{
    const struct script *script = &reader->script;
    struct workunit *workunit = reader->workunit;
    lua_State *lua = script->lua;
    if (lua_getglobal(lua, "stars") == LUA_TNIL)
        return true;
    if (!script_expect(script, "stars", LUA_TSTRING, "a file name in quotes"))
        return false;
    const char *name = lua_tostring(lua, -1), *path = reader->request->name;
    const char *slash = strrchr(path, '/');
    lua_pushlstring(lua, path, slash && name[0] != '/' ? (size_t)(slash + 1 - path) : 0);
    lua_pushstring(lua, name);
    lua_concat(lua, 2);
    workunit->named_star_path = span_copy(span_of(lua_tostring(lua, -1)), script->error);
    return workunit->named_star_path != NULL;
}

static bool read_columns(const struct script *script, struct workunit *workunit)
{
    if (lua_getglobal(script->lua, "columns") == LUA_TNIL)
        return true;
    if (script_expect(script, "columns", LUA_TSTRING, "text in quotes, such as \"l,b,g\""))
        workunit->columns = span_copy(span_of(lua_tostring(script->lua, -1)), script->error);
    return workunit->columns != NULL;
}

static bool read_script(lua_State *lua, void *context)
{
    struct reader *reader = context;
    struct script *script = &reader->script;
    struct workunit *workunit = reader->workunit;
    script->lua = lua;
    if (!script_run(script, reader->request, &reader->took_values))
        return false;
    script_review(script, reader->request->warnings);
    return read_switches(script, &workunit->model) &&
           script_read_sections(script, reader->request, reader->took_values, workunit) &&
           read_areas(script, workunit) &&
           read_star_choice(script, &workunit->problem.star_choice) && read_star_path(reader) &&
           read_columns(script, workunit);
}

bool lua_parameters_read(struct workunit *workunit, const struct text *text,
                         const struct parameter_request *request, bool *took_values,
                         struct starsift_error *error)
{
    struct token *tokens = tokens_read(text->unread, error);
    if (!tokens)
        return false;
    struct reader reader = {{NULL, text, tokens, error}, workunit, request, false};
    bool read = sandbox_run(text->place.path, read_script, &reader, error);
    free(tokens);
    *took_values = reader.took_values;
    return read;
}
