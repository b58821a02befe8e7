// A survey's fields, footprints and tracers, from its script.
#include <lauxlib.h>

#include "input/pack.h"
#include "input/survey_reader.h"

static const struct interval distance_range = {0.01, 1000}; // kpc
static const struct interval longitude_range = {-MAX_LONGITUDE, MAX_LONGITUDE};
static const struct interval latitude_range = {-MAX_LATITUDE, MAX_LATITUDE};

static bool has_key(const struct script *script, const char *key)
{
    bool has = lua_getfield(script->lua, -1, key) != LUA_TNIL;
    lua_pop(script->lua, 1);
    return has;
}

// `pair` stays as it is if there is none, unless it starts with NaN.
static bool read_pair(const struct script *script, const char *table, const char *key,
                      struct interval range, struct interval *pair)
{
    struct member member = push_member(script, table, key);
    const char *name = member.name.text;
    double ends[2] = {pair->low, pair->high};
    int count = 2;
    if ((member.is_given || isnan(pair->low)) &&
        !(script_expect(script, name, LUA_TTABLE, "a range, as in {10, 20}") &&
          script_numbers(script, name, 2, ends, &count)))
        return false;
    lua_pop(script->lua, 1);
    *pair = (struct interval){ends[0], ends[1]};
    return (count == 2 && range.low <= ends[0] && ends[0] < ends[1] && ends[1] <= range.high) ||
           refuse_value(script, name, "must be two rising numbers from %g to %g%s", range.low,
                        range.high,
                        range.high == MAX_LONGITUDE ? " (to pass 360, add 360 to the second)" : "");
}

static bool read_region(const struct script *script, const char *name, struct region *region)
{
    static const char *const keys[][4] = {[FRAME_EQUATORIAL] = {"ra", "dec", "radius"},
                                          [FRAME_GALACTIC] = {"l", "b", "radius"},
                                          [FRAME_STRIPE] = {"mu", "nu", "stripe"}};
    if (!script_expect(script, name, LUA_TTABLE, "a region, as in {ra = {0, 90}, dec = {0, 30}}"))
        return false;
    region->frame = has_key(script, "stripe") || has_key(script, "mu") ? FRAME_STRIPE
                    : has_key(script, "l") || has_key(script, "b")     ? FRAME_GALACTIC
                                                                       : FRAME_EQUATORIAL;
    const char *const *own = keys[region->frame];
    bool is_stripe = region->frame == FRAME_STRIPE;
    double stripe = NAN, longitude = NAN, latitude = NAN;
    region->longitudes = is_stripe ? (struct interval){NAN, NAN} : (struct interval){0, 360};
    region->latitudes = is_stripe ? (struct interval){-1.25, 1.25} : latitude_range;
    if (!script_check_keys(script, name, own))
        return false;
    if (has_key(script, "radius")) {
        if (!read_member(script, name, "radius", (struct interval){0.001, 179}, &region->radius) ||
            !read_member(script, name, own[0], longitude_range, &longitude) ||
            !read_member(script, name, own[1], latitude_range, &latitude))
            return false;
        region->longitudes = (struct interval){longitude, longitude};
        region->latitudes = (struct interval){latitude, latitude};
    } else if (!read_pair(script, name, own[0], longitude_range, &region->longitudes) ||
               !read_pair(script, name, own[1], latitude_range, &region->latitudes) ||
               (is_stripe &&
                !(read_member(script, name, "stripe", longitude_range, &stripe) &&
                  check_whole(stripe, script_name("%s.stripe", name).text, 0, MAX_WEDGE,
                              script_place(script, name), &region->stripe, script->error)))) {
        return false;
    }
    region_finish(region);
    return true;
}

// A list of them, or one alone.
static bool read_regions(struct survey_reader *reader, const char *name, struct regions *regions)
{
    const struct script *script = reader->script;
    lua_State *lua = script->lua;
    if (lua_isnil(lua, -1))
        return true;
    if (!script_expect(script, name, LUA_TTABLE, "a region, or a list of them"))
        return false;
    lua_pushnil(lua);
    if (!lua_next(lua, -2))
        return true;
    bool is_alone = !lua_istable(lua, -1) || lua_type(lua, -2) == LUA_TSTRING;
    lua_pop(lua, 2);
    regions->count = 1;
    if (!is_alone && !script_list_length(script, name, MAX_REGIONS, &regions->count))
        return false;
    if ((reader->region_count += regions->count) > MAX_REGIONS)
        return refuse_value(script, name, "brings the survey's regions past the limit of %d",
                            MAX_REGIONS);
    regions->list = allocate((size_t)regions->count, sizeof *regions->list, script->error);
    if (!regions->list || is_alone)
        return regions->list && read_region(script, name, regions->list);
    for (int i = 0; i < regions->count; i++) {
        (void)lua_rawgeti(lua, -1, i + 1);
        if (!read_region(script, script_name("%s[%d]", name, i + 1).text, &regions->list[i]))
            return false;
        lua_pop(lua, 1);
    }
    return true;
}

// A table's rising `magnitudes` or `distances`.
static bool read_depths(const struct script *script, const char *table, const struct tracer *tracer,
                        int most, double *depths, int *count)
{
    bool are_magnitudes = has_key(script, "magnitudes");
    if (are_magnitudes == has_key(script, "distances"))
        return refuse_value(script, table, "needs %s, in kpc", "either magnitudes or distances");
    struct member member = push_member(script, table, are_magnitudes ? "magnitudes" : "distances");
    const char *name = member.name.text;
    if (are_magnitudes && isnan(tracer->magnitude))
        return refuse_value(script, name, "needs %s", "a tracer with an absolute magnitude");
    if (!script_numbers(script, name, most, depths, count))
        return false;
    lua_pop(script->lua, 1);
    for (int i = 0; i < *count; i++) {
        depths[i] = are_magnitudes ? tracer_depth_of_magnitude(tracer, depths[i]) : log(depths[i]);
        if (*count < 2 || (i > 0 && depths[i] < depths[i - 1] + 1e-6) ||
            !(depths[i] >= log(distance_range.low) && depths[i] <= log(distance_range.high)))
            return refuse_value(script, name, "must be two or more rising values, for %g to %g kpc",
                                distance_range.low, distance_range.high);
    }
    return *count > 0 || refuse_value(script, name, "is %s", "empty");
}

static bool read_curve(const struct script *script, const char *name, struct tracer *tracer)
{
    static const char *const keys[] = {"magnitudes", "distances", "values", NULL};
    if (!script_check_keys(script, name, keys) ||
        !read_depths(script, name, tracer, MAX_CURVE_POINTS, tracer->curve_depths,
                     &tracer->curve_count))
        return false;
    struct member values = push_member(script, name, "values");
    int count = 0;
    if (!script_numbers(script, values.name.text, MAX_CURVE_POINTS, tracer->curve_values, &count))
        return false;
    lua_pop(script->lua, 1);
    bool is_sound = count == tracer->curve_count;
    for (int i = 0; i < count; i++)
        is_sound &= tracer->curve_values[i] >= 0 && tracer->curve_values[i] <= 1;
    return is_sound || refuse_value(script, values.name.text, "must be %d shares from 0 to 1",
                                    tracer->curve_count);
}

static bool read_tracer(const struct script *script, const char *name, struct tracer *tracer)
{
    static const char *const keys[] = {"magnitude", "spread", "distance_error", "completeness",
                                       NULL};
    const struct interval errors = {0.005, 0.5}, spreads = {0.011, 1};
    int preset = 0;
    if (lua_isnil(script->lua, -1))
        return script_expect(script, name, LUA_TTABLE,
                             "\"sdss-turnoff\", or a table such as {distance_error = 0.05}");
    if (!lua_istable(script->lua, -1)) {
        bool is_known = script_word(script, name, tracer_preset_names, &preset);
        *tracer = preset_tracer((enum tracer_preset)preset);
        return is_known;
    }
    *tracer = (struct tracer){TRACER_OWN, .magnitude = NAN, .spread = NAN};
    if (!script_check_keys(script, name, keys))
        return false;
    bool has_spread = has_key(script, "spread");
    if (has_spread == has_key(script, "distance_error"))
        return refuse_value(script, name, "needs %s",
                            "either a spread in magnitudes or a distance_error");
    if (!read_member(script, name, has_spread ? "spread" : "distance_error",
                     has_spread ? spreads : errors, &tracer->spread) ||
        (has_key(script, "magnitude") &&
         !read_member(script, name, "magnitude", (struct interval){-15, 25}, &tracer->magnitude)))
        return false;
    tracer->spread *= has_spread ? DEPTH_PER_MAGNITUDE : 1;
    struct member curve = push_member(script, name, "completeness");
    if (curve.is_given && !read_curve(script, curve.name.text, tracer))
        return false;
    lua_pop(script->lua, 1);
    return true;
}

static bool are_one_tracer(const struct tracer *a, const struct tracer *b)
{
    bool are_one = a->preset == b->preset && a->spread == b->spread &&
                   a->curve_count == b->curve_count &&
                   (a->magnitude == b->magnitude || (isnan(a->magnitude) && isnan(b->magnitude)));
    for (int i = 0; i < a->curve_count; i++)
        are_one &=
            a->curve_depths[i] == b->curve_depths[i] && a->curve_values[i] == b->curve_values[i];
    return are_one;
}

// A field's own value, or else the survey's.
static struct member push_inherited(const struct script *script, const char *field, const char *key)
{
    if (has_key(script, key))
        return push_member(script, field, key);
    return (struct member){script_name("%s", key), lua_getglobal(script->lua, key) != LUA_TNIL};
}

static bool read_population(const struct survey_reader *reader, const char *name,
                            struct field *field)
{
    struct survey *survey = reader->survey;
    struct tracer tracer = {0};
    if (!read_tracer(reader->script, push_inherited(reader->script, name, "tracer").name.text,
                     &tracer))
        return false;
    lua_pop(reader->script->lua, 1);
    while (field->population < survey->population_count &&
           !are_one_tracer(&survey->populations[field->population].tracer, &tracer))
        field->population++;
    if (field->population == MAX_TRACERS)
        return refuse_value(reader->script, name, "brings the tracers past the limit of %d",
                            MAX_TRACERS);
    survey->population_count += field->population == survey->population_count;
    survey->populations[field->population].tracer = tracer;
    return true;
}

static bool read_map_file(const struct survey_reader *reader, const char *name,
                          const struct tracer *tracer, struct sky_map *map)
{
    const struct script *script = reader->script;
    const char *pack_path = reader->survey->pack_path;
    if (pack_path && script_expect(script, name, LUA_TSTRING, "a name in the pack"))
        map->path = span_copy(span_of(lua_tostring(script->lua, -1)), script->error);
    if (pack_path ? !map->path : !read_path(reader, name, &map->path))
        return false;
    lua_pop(script->lua, 1);
    struct span bytes = FROM_FILE;
    return reader->request->source->is_only_shown ||
           ((!pack_path || pack_find(reader->pack, pack_path, map->path, &bytes, script->error)) &&
            sky_map_read(map, bytes, tracer, reader->request->warnings, script->error));
}

static bool read_map(const struct survey_reader *reader, const char *name,
                     const struct tracer *tracer, struct sky_map *map)
{
    static const char *const keys[] = {"file", "nside", "order", "frame", NULL};
    const struct script *script = reader->script;
    double nside = NAN;
    int order = 0, frame = 0;
    if (!script_check_keys(script, name, keys) ||
        !read_member(script, name, "nside", (struct interval){1, MAX_NSIDE}, &nside))
        return false;
    map->nside = (int)nside;
    if (map->nside != nside || map->nside & (map->nside - 1))
        return refuse_value(script, script_name("%s.nside", name).text,
                            "is %g; it must be a power of two", nside);
    if (!script_word(script, push_member(script, name, "order").name.text, pixel_order_names,
                     &order))
        return false;
    lua_pop(script->lua, 1);
    if (!script_word(script, push_member(script, name, "frame").name.text, sky_frame_names, &frame))
        return false;
    lua_pop(script->lua, 1);
    map->order = (enum pixel_order)order;
    map->frame = (enum sky_frame)frame;
    return read_map_file(reader, push_member(script, name, "file").name.text, tracer, map);
}

static bool read_star_names(const struct survey_reader *reader, const char *name,
                            struct field *field)
{
    const struct script *script = reader->script;
    struct member member = push_member(script, name, "stars");
    if (member.is_given && !read_path(reader, member.name.text, &field->star_path))
        return false;
    lua_pop(script->lua, 1);
    member = push_inherited(script, name, "columns");
    if (member.is_given &&
        script_expect(script, member.name.text, LUA_TSTRING, "text in quotes, such as \"l,b,g\""))
        field->columns = span_copy(span_of(lua_tostring(script->lua, -1)), script->error);
    lua_pop(script->lua, 1);
    return !member.is_given || field->columns;
}

static bool read_field(struct survey_reader *reader, const char *name, struct field *field)
{
    static const char *const keys[] = {"footprint", "holes", "map",     "magnitudes", "distances",
                                       "tracer",    "stars", "columns", NULL};
    const double deepest_modfit = 80; // kpc; Weiss et al. 2018
    const struct script *script = reader->script;
    double depths[2] = {0};
    int count = 0;
    if (!script_check_keys(script, name, keys) || !read_population(reader, name, field))
        return false;
    const struct tracer *tracer = &reader->survey->populations[field->population].tracer;
    if (!read_depths(script, name, tracer, 2, depths, &count))
        return false;
    field->depths = (struct interval){depths[0], depths[1]};
    if (tracer->preset == TRACER_SDSS_TURNOFF && depths[1] > log(deepest_modfit))
        return refuse_value(script, name,
                            "reaches past %g kpc, where its tracer's colour cut is unknown",
                            deepest_modfit);
    for (int i = 0; i < 2; i++) {
        if (!read_regions(reader, push_member(script, name, keys[i]).name.text,
                          i ? &field->holes : &field->footprint))
            return false;
        lua_pop(script->lua, 1);
    }
    struct member map = push_member(script, name, "map");
    if (map.is_given && !read_map(reader, map.name.text, tracer, &field->map))
        return false;
    lua_pop(script->lua, 1);
    if (!map.is_given && field->footprint.count == 0)
        return refuse_value(script, name, "needs %s",
                            "a footprint or a map; the whole sky is footprint = {b = {-90, 90}}");
    return read_star_names(reader, name, field);
}

bool read_fields(struct survey_reader *reader)
{
    const struct script *script = reader->script;
    struct survey *survey = reader->survey;
    luaL_checkstack(script->lua, 16, NULL);
    (void)lua_getglobal(script->lua, "holes");
    if (!read_regions(reader, "holes", &survey->holes))
        return false;
    (void)lua_getglobal(script->lua, "fields");
    if (!script_list_length(script, "fields", MAX_FIELDS, &survey->field_count))
        return false;
    for (int i = 0; i < survey->field_count; i++) {
        (void)lua_rawgeti(script->lua, -1, i + 1);
        if (!read_field(reader, script_name("fields[%d]", i + 1).text, &survey->fields[i]))
            return false;
        lua_pop(script->lua, 1);
    }
    lua_pop(script->lua, 2);
    survey_finish(survey);
    return survey->field_count > 0 || refuse_value(script, "fields", "is %s", "empty");
}
