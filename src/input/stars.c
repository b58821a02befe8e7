#include "input/stars.h"

#include <math.h>

#include "input/checks.h"
#include "input/table.h"
#include "model/coordinates.h"

// Each longitude is followed by its latitude. In each group the first that a table has is used.
enum role {
    ROLE_L,
    ROLE_B,
    ROLE_R,
    ROLE_RA,
    ROLE_DEC,
    ROLE_ICRS_RA,
    ROLE_ICRS_DEC,
    ROLE_G,
    ROLE_DEREDDENED_G,
    ROLE_COUNT,
    QUALIFIED = ROLE_COUNT, // added to an angle's role after a dot, as in astropy's coord.ra
};
static const int longitudes[] = {ROLE_L, ROLE_RA, ROLE_ICRS_RA, QUALIFIED + ROLE_L,
                                 QUALIFIED + ROLE_RA};
static const enum role distances[] = {ROLE_DEREDDENED_G, ROLE_G, ROLE_R};

static const struct {
    const char *names[4], *units[3];
} roles[ROLE_COUNT] = {
    [ROLE_L] = {{"l", "glon"}, {"deg", "degrees"}},
    [ROLE_B] = {{"b", "glat"}, {"deg", "degrees"}},
    [ROLE_R] = {{"r", "dist", "distance"}, {"kpc"}},
    [ROLE_RA] = {{"ra", "raj2000"}, {"deg", "degrees"}},
    [ROLE_DEC] = {{"dec", "dedeg", "decj2000", "dej2000"}, {"deg", "degrees"}},
    [ROLE_ICRS_RA] = {{"raicrs"}, {"deg", "degrees"}},
    [ROLE_ICRS_DEC] = {{"deicrs", "decicrs"}, {"deg", "degrees"}},
    [ROLE_G] = {{"g"}, {"mag"}},
    [ROLE_DEREDDENED_G] = {{"g0", "deredg"}, {"mag"}},
};

static const double max_distance = 1e6; // kpc; far beyond any magnitude that an area may have

static int plain_role(struct span name)
{
    struct bare_name key = bare_name(name);
    for (int role = 0; role < ROLE_COUNT; role++) {
        for (size_t n = 0; n < COUNT_OF(roles->names) && roles[role].names[n]; n++) {
            struct span unit = span_of(key.text);
            if (!span_take(&unit, roles[role].names[n]))
                continue;
            if (span_is_empty(unit))
                return role;
            for (const char *const *known = roles[role].units; *known; known++)
                if (span_is(unit, *known))
                    return role;
        }
    }
    return NO_COLUMN;
}

static int star_role(const void *context, struct span name)
{
    (void)context;
    int role = plain_role(name);
    if (role != NO_COLUMN || !span_has(name, '.'))
        return role;
    role = plain_role((struct span){span_find(name, '.'), name.end});
    return role == NO_COLUMN || role == ROLE_R || role > ROLE_DEC ? NO_COLUMN : QUALIFIED + role;
}

static const char *star_unit(int role)
{
    return roles[role % QUALIFIED].units[0];
}

static const struct table_kind star_table = {
    .role_of = star_role,
    .unit_of = star_unit,
    .sure_role_count = QUALIFIED,
    .unnamed_role_count = ROLE_R + 1,
    .unnamed_order = "l, b, r",
    .row_name = "stars",
    .max_rows = MAX_STARS,
    .counted = true,
};

struct layout {
    int columns[3]; // longitude, latitude, and distance or magnitude
    bool equatorial, magnitudes;
};

static bool find_angles(const struct table *table, struct layout *layout,
                        struct starsift_error *error)
{
    int *columns = layout->columns;
    for (size_t i = 0; i < COUNT_OF(longitudes); i++) {
        int role = longitudes[i];
        if (!table_find(table, role, &columns[0], error) ||
            !table_find(table, role + 1, &columns[1], error))
            return false;
        layout->equatorial = role % QUALIFIED != ROLE_L;
        if (columns[0] != NO_COLUMN && columns[1] != NO_COLUMN)
            return true;
    }
    return fail_at(error, table->header_place,
                   "the header needs columns l and b, or ra and dec, in degrees");
}

static bool find_distance(const struct table *table, struct layout *layout,
                          struct starsift_error *error)
{
    for (size_t i = 0; i < COUNT_OF(distances); i++) {
        int role = (int)distances[i];
        if (!table_find(table, role, &layout->columns[2], error))
            return false;
        layout->magnitudes = role != ROLE_R;
        if (layout->columns[2] != NO_COLUMN)
            return true;
    }
    return fail_at(error, table->header_place,
                   "the header needs a column r (distance in kpc) or g (magnitude)");
}

static bool find_layout(const struct table *table, struct layout *layout,
                        const struct warnings *warnings, struct starsift_error *error)
{
    *layout = (struct layout){.columns = {0, 1, 2}};
    if (table->header.count == 0)
        return table->column_count == 3 ||
               fail_at(error, table_next_place(table),
                       "expected 3 columns (l, b, r) or a header that names them, but found %d",
                       table->column_count);
    if (!find_angles(table, layout, error) || !find_distance(table, layout, error))
        return false;
    if (layout->magnitudes)
        warn(warnings, "%s: distances come from column %.*s, taken as a dereddened g magnitude",
             table->header_place.path, QUOTED(table->header.items[layout->columns[2]]));
    return true;
}

static bool make_star(const double values[3], const struct layout *layout, struct place place,
                      struct star *star, struct starsift_error *error)
{
    double longitude = values[0], latitude = values[1], r = values[2];
    if (fabs(longitude) > MAX_LONGITUDE)
        return fail_at(error, place, "%s is %.10g; it must be from -%d to %d degrees",
                       layout->equatorial ? "ra" : "l", longitude, MAX_LONGITUDE, MAX_LONGITUDE);
    if (fabs(latitude) > MAX_LATITUDE)
        return fail_at(error, place, "%s is %.10g; it must be from -%d to %d degrees",
                       layout->equatorial ? "dec" : "b", latitude, MAX_LATITUDE, MAX_LATITUDE);
    if (layout->magnitudes) {
        if (r < 0 || r > MAX_MAGNITUDE)
            return fail_at(error, place, "g is %.10g; it must be from 0 to %d", r, MAX_MAGNITUDE);
        r = distance_of_magnitude(r);
    }
    if (r <= 0 || r > max_distance)
        return fail_at(error, place, "r is %.10g; it must be above 0 and at most %.0f kpc", r,
                       max_distance);
    *star = layout->equatorial ? star_at(equatorial_direction(longitude, latitude), r)
                               : (struct star){longitude, latitude, r};
    return true;
}

static bool read_rows(struct workunit *workunit, struct table *table, const struct layout *layout,
                      struct starsift_error *error)
{
    size_t capacity = 0;
    while (table_has_row(table)) {
        if (workunit->star_count == capacity &&
            !RESERVE(workunit->stars, capacity, capacity + 1, error))
            return false;
        double values[3];
        if (!table_read_row(table, layout->columns, 3, values, error) ||
            !make_star(values, layout, table->text.place, &workunit->stars[workunit->star_count],
                       error))
            return false;
        workunit->star_count++;
    }
    return true;
}

static bool read_table(struct workunit *workunit, struct table *table,
                       const struct warnings *warnings, struct starsift_error *error)
{
    bool counted = table->count_place.line > 0;
    int count = 0;
    if (counted && !check_whole(table->stated_count, "the count of stars", 0, MAX_STARS,
                                table->count_place, &count, error))
        return false;
    if (!table_has_row(table))
        return fail_at(error, (struct place){table->text.place.path, 0}, "holds no stars");
    struct layout layout;
    if (!find_layout(table, &layout, warnings, error) ||
        !read_rows(workunit, table, &layout, error))
        return false;
    if (counted && (size_t)count != workunit->star_count)
        return fail_at(error, table->count_place, "the count is %d, but the file holds %zu stars",
                       count, workunit->star_count);
    return true;
}

bool stars_read(struct workunit *workunit, const char *path, struct span bytes,
                const struct warnings *warnings, struct starsift_error *error)
{
    struct table *table = table_open(path, bytes, &star_table, warnings, error);
    if (!table)
        return false;
    bool read = read_table(workunit, table, warnings, error);
    table_close(table);
    return read;
}
