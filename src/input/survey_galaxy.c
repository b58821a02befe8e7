// A survey's model of the Galaxy, from its script.
#include <stdlib.h>

#include "input/survey_reader.h"
#include "sky/track.h"

static const struct interval any_angle = {-MAX_LONGITUDE, MAX_LONGITUDE};
static const struct interval any_latitude = {-MAX_LATITUDE, MAX_LATITUDE};
static const struct interval any_positive = {1e-30, 1e30};

// A key that is missing takes its usual value and is fixed, or is left without any.
static bool read_values(const struct script *script, const char *table, struct part *part,
                        int which)
{
    const struct key *key = &part_keys[part->kind][which];
    struct member member = push_member(script, table, key->name);
    const char *name = member.name.text;
    double *values = part->values[which];
    int *count = &part->counts[which];
    if (member.is_given &&
        !script_numbers(script, name, key->is_list ? MAX_KNOTS : 1, values, count))
        return false;
    lua_pop(script->lua, 1);
    if (!member.is_given && !isnan(key->usual)) {
        values[(*count)++] = key->usual;
        part->is_fixed[which] = true;
    }
    for (int i = 0; i < *count; i++)
        if (key->is_positive && values[i] != interval_clamp(any_positive, values[i]))
            return refuse_value(script, name, "has the value %g; it must be positive", values[i]);
    return true;
}

static bool expect_count(const struct script *script, const char *table, const struct part *part,
                         int which, int count)
{
    const char *key = part_keys[part->kind][which].name;
    if (part->counts[which] == 0 && count > 0)
        return refuse_value(script, table, "has no %s, which it needs", key);
    return part->counts[which] == count ||
           refuse_value(script, script_name("%s.%s", table, key).text,
                        "must have %d values, not %d", count, part->counts[which]);
}

static bool read_fixed(const struct script *script, const char *table, struct part *part)
{
    const char *words[MAX_KEYS + 1];
    for (int which = 0; which <= MAX_KEYS; which++)
        words[which] = part_keys[part->kind][which].name;
    struct member fixed = push_member(script, table, "fixed");
    int count = 0;
    if (fixed.is_given &&
        !(script_expect(script, fixed.name.text, LUA_TTABLE, "a list of names in quotes") &&
          script_list_length(script, fixed.name.text, MAX_KEYS, &count)))
        return false;
    for (int i = 1, which = 0; i <= count; i++) {
        (void)lua_rawgeti(script->lua, -1, i);
        if (!script_word(script, script_name("%s[%d]", fixed.name.text, i).text, words, &which))
            return false;
        part->is_fixed[which] = true;
        lua_pop(script->lua, 1);
    }
    lua_pop(script->lua, 1);
    return true;
}

// It goes into tables and file names as it is.
static bool read_name(const struct script *script, const char *table, struct part *part)
{
    struct member member = push_member(script, table, "name");
    if (member.is_given && !script_expect(script, member.name.text, LUA_TSTRING, "text in quotes"))
        return false;
    const char *name = member.is_given ? lua_tostring(script->lua, -1) : "";
    bool is_plain = strlen(name) < sizeof part->name && (!*name || is_alphanumeric(*name));
    for (const char *c = name; *c; c++)
        is_plain &= is_alphanumeric(*c) || strchr(" -_", *c);
    if (is_plain)
        memcpy(part->name, name, strlen(name) + 1);
    lua_pop(script->lua, 1);
    return is_plain || refuse_value(script, member.name.text,
                                    "must be at most %zu plain letters, digits, spaces, - and _, "
                                    "and start with a letter or a digit",
                                    sizeof part->name - 1);
}

// Or one's track file would replace the other's.
static bool check_name_is_new(const struct script *script, const char *table,
                              const struct milky_way *galaxy, const struct part *part)
{
    for (const struct part *other = galaxy->parts; *part->name && other < part; other++)
        if (span_is(span_of(other->name), part->name))
            return refuse_value(script, script_name("%s.name", table).text,
                                "is \"%s\", which is taken", part->name);
    return true;
}

// A table of ra and dec, or of l and b. It has a distance unless a direction is wanted.
static bool read_position(const struct script *script, const char *name, bool is_direction,
                          struct vector *position)
{
    if (!script_expect(script, name, LUA_TTABLE,
                       "a table such as {ra = 190, dec = 13, distance = 37}"))
        return false;
    bool is_galactic = push_member(script, name, "l").is_given;
    lua_pop(script->lua, 1);
    const char *const keys[] = {is_galactic ? "l" : "ra", is_galactic ? "b" : "dec",
                                is_direction ? NULL : "distance", NULL};
    double longitude = NAN, latitude = NAN, distance = is_direction ? 1 : NAN;
    if (!script_check_keys(script, name, keys) ||
        !read_member(script, name, keys[0], any_angle, &longitude) ||
        !read_member(script, name, keys[1], any_latitude, &latitude) ||
        !read_member(script, name, "distance", (struct interval){0.01, 1e4}, &distance))
        return false;
    *position = vector_scaled(
        (is_galactic ? galactic_direction : equatorial_direction)(longitude, latitude), distance);
    return true;
}

enum { POLE, FROM, TO, DIRECTION_COUNT };

// What a stream's table says of its track, but for the points.
struct course {
    const char *name;
    int knots[MAX_KEYS]; // 0 where none are asked for
    bool has[DIRECTION_COUNT];
    struct vector directions[DIRECTION_COUNT];
};

static bool read_knots(const struct script *script, const char *name, int *knots)
{
    static const char *const keys[] = {"track", "width", "density", NULL};
    static const int places[] = {KEY_OFFSET, KEY_WIDTH, KEY_DENSITY};
    double counts[COUNT_OF(places)];
    if (!script_record(script, name, keys, counts))
        return false;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct script_name count = script_name("%s.%s", name, keys[i]);
        if (!isnan(counts[i]) &&
            !check_whole(counts[i], count.text, i == 0 ? 2 : 1, MAX_KNOTS,
                         script_place(script, count.text), &knots[places[i]], script->error))
            return false;
    }
    return true;
}

static bool read_course(const struct script *script, struct course *course, struct part *stream)
{
    static const char *const keys[DIRECTION_COUNT] = {"pole", "from", "to"};
    for (int i = 0; i < DIRECTION_COUNT; i++) {
        struct member member = push_member(script, course->name, keys[i]);
        course->has[i] = member.is_given;
        if (member.is_given &&
            !read_position(script, member.name.text, true, &course->directions[i]))
            return false;
        lua_pop(script->lua, 1);
    }
    struct member member = push_member(script, course->name, "knots");
    if (member.is_given && !read_knots(script, member.name.text, course->knots))
        return false;
    lua_pop(script->lua, 1);
    member = push_member(script, course->name, "endless");
    if (member.is_given && !script_expect(script, member.name.text, LUA_TBOOLEAN, "true or false"))
        return false;
    stream->tube.is_endless = lua_toboolean(script->lua, -1);
    lua_pop(script->lua, 1);
    return true;
}

static const char *follow(struct part *stream, const struct course *course, int usual_knots,
                          const struct vector *points, size_t count)
{
    stream->counts[KEY_OFFSET] =
        course->knots[KEY_OFFSET] ? course->knots[KEY_OFFSET] : usual_knots;
    return stream_follow(stream, points, count,
                         course->has[POLE] ? &course->directions[POLE] : NULL);
}

// The nearest to `from` or `to`; or else the first or the last that lies in the footprint.
static size_t find_end(const struct survey *survey, const struct course *course, int end,
                       const struct vector *points, size_t count)
{
    size_t found = count;
    for (size_t i = 0; i < count; i++) {
        struct vector wanted = course->directions[end];
        if (course->has[end]
                ? found == count ||
                      angle_between(points[i], wanted) < angle_between(points[found], wanted)
                : (end == TO || found == count) && survey_covers(survey, vector_unit(points[i])))
            found = i;
    }
    return found;
}

static const char *follow_stars(const struct survey *survey, const struct course *course,
                                const struct star_list *list, struct vector *points,
                                struct part *stream)
{
    const double knot_spacing = 15 * RADIANS_PER_DEGREE;
    bool has_distances = false;
    for (size_t i = 0; i < list->count; i++) {
        struct star star = list->stars[i];
        points[i] = vector_scaled(galactic_direction(star.l, star.b), star.r);
        has_distances |= fabs(star.r - 1) > 1e-6;
    }
    if (!has_distances)
        return "all its distances are 1 kpc, which galstreams writes where it knows none";
    size_t from = find_end(survey, course, FROM, points, list->count);
    size_t to = find_end(survey, course, TO, points, list->count);
    if (from == list->count || to == list->count)
        return "none of it lies in the footprint";
    points += from < to ? from : to;
    size_t count = 1 + (from < to ? to - from : from - to);
    const char *fault = follow(stream, course, 2, points, count);
    int knots = (int)fmin(2.5 + 2 * stream->tube.half_length / knot_spacing, MAX_KNOTS);
    return fault ? fault : follow(stream, course, knots, points, count);
}

static bool read_track_file(const struct survey_reader *reader, const char *name,
                            const struct course *course, struct part *stream, const char **fault)
{
    struct starsift_error *error = reader->script->error;
    struct star_list list = {0};
    char **path = &reader->track_paths[reader->survey->galaxy.plan.tube_count];
    bool read = read_path(reader, name, path) &&
                stars_read(&list, &(struct star_source){*path, .brightness = NAN},
                           reader->request->warnings, error);
    struct vector *points = read ? allocate(list.count, sizeof *points, error) : NULL;
    if (points)
        *fault = follow_stars(reader->survey, course, &list, points, stream);
    read = points != NULL;
    free(list.stars);
    free(points);
    return read;
}

static bool read_track(const struct survey_reader *reader, const struct course *course,
                       struct part *stream)
{
    const struct script *script = reader->script;
    struct member track = push_member(script, course->name, "track");
    const char *name = track.name.text, *fault = NULL;
    struct vector points[MAX_KNOTS];
    int count = 0;
    if (lua_type(script->lua, -1) == LUA_TSTRING) {
        if (!read_track_file(reader, name, course, stream, &fault))
            return false;
    } else if (!script_list_length(script, name, MAX_KNOTS, &count)) {
        return false;
    } else {
        for (int i = 0; i < count; i++) {
            (void)lua_rawgeti(script->lua, -1, i + 1);
            if (!read_position(script, script_name("%s[%d]", name, i + 1).text, false, &points[i]))
                return false;
            lua_pop(script->lua, 1);
        }
        fault = count < 2 ? "it needs two points at least"
                : course->has[FROM] || course->has[TO]
                    ? "from and to choose a part of a file's track, not of a list"
                    : follow(stream, course, count, points, (size_t)count);
    }
    lua_pop(script->lua, 1);
    return !fault || refuse_value(script, name, "will not do: %s", fault);
}

static bool read_stream(const struct survey_reader *reader, const char *name, struct part *stream)
{
    static const char *const keys[] = {"track", "width",   "density", "knots", "from", "to",
                                       "pole",  "endless", "name",    "fixed", NULL};
    const struct script *script = reader->script;
    struct course course = {.name = name};
    if (!script_check_keys(script, name, keys) || !read_course(script, &course, stream) ||
        !read_track(reader, &course, stream))
        return false;
    for (int key = KEY_WIDTH; key <= KEY_DENSITY; key++) {
        if (!read_values(script, name, stream, key))
            return false;
        if (stream->counts[key] == 0)
            stream_guess(stream, key, &reader->survey->galaxy);
        if (course.knots[key])
            stream_resample(stream, key, course.knots[key]);
    }
    return !stream->tube.is_endless ||
           (stream->counts[KEY_OFFSET] == 2 &&
            stream->counts[KEY_WIDTH] + stream->counts[KEY_DENSITY] == 2) ||
           refuse_value(script, name, "is endless, so it must have %s",
                        "two points, one width and one density");
}

static bool check_counts(const struct script *script, const char *name, struct part *part)
{
    if (part->kind == PART_HALO && part->counts[KEY_BREAKS] > MAX_HALO_BREAKS)
        return refuse_value(script, "halo.breaks", "has more than %d values, which is the limit",
                            MAX_HALO_BREAKS);
    for (int key = 0; part_keys[part->kind][key].name; key++) {
        int count = part_keys[part->kind][key].is_list ? 3 : 1;
        if (part->kind == PART_HALO && key <= KEY_BREAKS)
            count = part->counts[KEY_BREAKS] + (key == KEY_POWERS);
        if (part->kind == PART_CLOUD && part->counts[key] == 1) { // it stands for all three
            part->values[key][1] = part->values[key][2] = part->values[key][0];
            part->counts[key] = count;
        }
        if (!expect_count(script, name, part, key, count))
            return false;
    }
    return true;
}

static bool read_plain_part(const struct script *script, const char *name, struct part *part)
{
    const char *keys[MAX_KEYS + 3] = {"fixed", part->kind == PART_HALO ? "softness" : "name"};
    for (int key = 0; key < MAX_KEYS; key++)
        keys[2 + key] = part_keys[part->kind][key].name;
    if (!script_check_keys(script, name, keys))
        return false;
    for (int key = 0; part_keys[part->kind][key].name; key++)
        if (!read_values(script, name, part, key))
            return false;
    return check_counts(script, name, part);
}

static bool read_part(const struct survey_reader *reader, const char *name, enum part_kind kind)
{
    const struct script *script = reader->script;
    struct milky_way *galaxy = &reader->survey->galaxy;
    struct part *part = &galaxy->parts[galaxy->part_count];
    part->kind = kind;
    if (!(kind == PART_STREAM ? read_stream(reader, name, part)
                              : read_plain_part(script, name, part)) ||
        !read_name(script, name, part) || !check_name_is_new(script, name, galaxy, part) ||
        !read_fixed(script, name, part) ||
        !read_member(script, name, "softness", (struct interval){0.02, 2}, &galaxy->softness))
        return false;
    galaxy->part_count++;
    milky_way_finish(galaxy);
    lua_pop(script->lua, 1);
    return true;
}

static bool read_sun(const struct script *script, struct milky_way *galaxy)
{
    static const char *const keys[] = {"distance", "height", NULL};
    galaxy->sun_distance = 8.122; // kpc; GRAVITY Collaboration 2018, and astropy's default
    galaxy->sun_height = 0.0208;  // kpc; Bennett and Bovy 2019, likewise
    return lua_getglobal(script->lua, "sun") == LUA_TNIL ||
           (script_check_keys(script, "sun", keys) &&
            read_member(script, "sun", "distance", (struct interval){5, 12},
                        &galaxy->sun_distance) &&
            read_member(script, "sun", "height", (struct interval){-1, 1}, &galaxy->sun_height));
}

bool read_galaxy(const struct survey_reader *reader)
{
    const struct script *script = reader->script;
    reader->survey->galaxy.softness = 0.1;
    if (!read_sun(script, &reader->survey->galaxy))
        return false;
    for (enum part_kind kind = PART_HALO; kind < PART_KIND_COUNT; kind++) {
        const char *name = part_names[kind];
        int count = 0;
        if (lua_getglobal(script->lua, name) == LUA_TNIL && kind != PART_HALO)
            continue;
        if (kind < PART_STREAM
                ? !read_part(reader, name, kind)
                : !script_list_length(
                      script, name, kind == PART_STREAM ? MAX_TUBES : MAX_CLOUDS_IN_SURVEY, &count))
            return false;
        for (int i = 1; i <= count; i++) {
            (void)lua_rawgeti(script->lua, -1, i);
            if (!read_part(reader, script_name("%s[%d]", name, i).text, kind))
                return false;
        }
    }
    return true;
}
