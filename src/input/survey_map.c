// A HEALPix map of completeness, from a table.
#include <stdlib.h>

#include "input/survey_reader.h"
#include "input/table.h"

enum { PIXEL, COMPLETENESS, NEAR, FAR, DEPTH, L, B, MAP_ROLE_COUNT };

static const double healpix_unseen = -1.6375e30; // healpy.UNSEEN, for a pixel without data

static int map_role(const void *context, struct span name)
{
    static const char *const names[MAP_ROLE_COUNT][5] = {{"pixel", "hpix", "healpix", "ipix"},
                                                         {"completeness", "c"},
                                                         {"near", "do"},
                                                         {"far", "df"},
                                                         {"depth"},
                                                         {"l"},
                                                         {"b"}};
    (void)context;
    for (int role = 0; role < MAP_ROLE_COUNT; role++)
        if (field_is_among(name, names[role]))
            return role;
    return NO_COLUMN;
}

struct map_reading {
    struct sky_map *map;
    const struct tracer *tracer;
    struct table *table;
    int count, roles[MAP_ROLE_COUNT], columns[MAP_ROLE_COUNT]; // of those that it has
    bool has[MAP_ROLE_COUNT];
};

// Without a header there is one column, of every pixel's completeness in order.
static bool find_columns(struct map_reading *reading, struct starsift_error *error)
{
    const struct table *table = reading->table;
    const bool *has = reading->has;
    for (int role = 0; role < MAP_ROLE_COUNT; role++) {
        int column = role == COMPLETENESS && table->column_count == 1 ? 0 : NO_COLUMN;
        if (table->header.count > 0 && !table_find(table, role, &column, error))
            return false;
        reading->has[role] = column != NO_COLUMN;
        reading->roles[reading->count] = role;
        reading->columns[reading->count] = column;
        reading->count += has[role];
    }
    if (!has[PIXEL] && !has[COMPLETENESS] && !has[DEPTH])
        return fail_at(
            error, table_next_place(table),
            "a map needs a header with some of pixel, completeness, near, far and depth");
    if (!has[COMPLETENESS] && !has[DEPTH] && table->column_count > reading->count)
        warn(table->warnings,
             "%s: no column is named completeness, so each pixel in it counts as wholly observed",
             reading->map->path);
    return !has[DEPTH] || !isnan(reading->tracer->magnitude) ||
           fail_at(error, table->header_place,
                   "depth is a limiting magnitude, but the tracer has no absolute magnitude");
}

static bool read_row(const struct map_reading *reading, size_t number, struct map_row *row,
                     struct starsift_error *error)
{
    const struct sky_map *map = reading->map;
    double given[MAP_ROLE_COUNT],
        values[MAP_ROLE_COUNT] = {(double)(number % (size_t)sky_map_pixel_count(map)), 1, 0,
                                  INFINITY, INFINITY};
    if (!table_read_row(reading->table, reading->columns, reading->count, given, error))
        return false;
    for (int i = 0; i < reading->count; i++)
        values[reading->roles[i]] = given[i];
    struct place place = reading->table->text.place;
    if (!check_whole(values[PIXEL], "the pixel", 0, sky_map_pixel_count(map) - 1, place,
                     &row->pixel, error))
        return false;
    if (fabs(values[COMPLETENESS] / healpix_unseen - 1) < 1e-5) // it may have been a float
        values[COMPLETENESS] = 0;
    if (values[COMPLETENESS] < 0 || values[COMPLETENESS] > 2) // an estimate may pass 1
        return fail_at(error, place, "the completeness is %.10g; it must be a share, from 0 to 1",
                       values[COMPLETENESS]);
    if (values[NEAR] < 0 || values[NEAR] > values[FAR])
        return fail_at(error, place, "the distances run from %.10g to %.10g kpc", values[NEAR],
                       values[FAR]);
    if (reading->has[L] && reading->has[B] &&
        sky_map_pixel(map, galactic_direction(values[L], values[B])) != row->pixel)
        return fail_at(error, place,
                       "l and b are not in pixel %d; check the map's nside, order and frame",
                       row->pixel);
    row->completeness = values[COMPLETENESS];
    row->depths = (struct interval){log(values[NEAR]), log(values[FAR])};
    if (reading->has[DEPTH])
        row->depths.high =
            fmin(row->depths.high, tracer_depth_of_magnitude(reading->tracer, values[DEPTH]));
    return true;
}

static bool read_rows(const struct map_reading *reading, struct starsift_error *error)
{
    struct sky_map *map = reading->map;
    size_t number = 0;
    for (size_t capacity = 0; table_has_row(reading->table); number++) {
        if (!RESERVE(map->rows, capacity, map->row_count + 1, error) ||
            !read_row(reading, number, &map->rows[map->row_count], error))
            return false;
        const struct map_row *row = &map->rows[map->row_count];
        map->row_count += row->completeness > 0 && row->depths.low < row->depths.high;
    }
    struct place place = {map->path, 0};
    if (!reading->has[PIXEL] && number != (size_t)sky_map_pixel_count(map))
        return fail_at(error, place, "has %zu rows and no column pixel, but nside %d has %d pixels",
                       number, map->nside, sky_map_pixel_count(map));
    return (map->row_count > 0 || fail_at(error, place, "has no pixel that was observed")) &&
           table_check_count(reading->table, number, error);
}

static int compare_rows(const void *one, const void *other)
{
    const struct map_row *a = one, *b = other;
    if (a->pixel != b->pixel)
        return a->pixel < b->pixel ? -1 : 1;
    return (a->depths.low > b->depths.low) - (a->depths.low < b->depths.low);
}

static bool sort_rows(struct sky_map *map, struct starsift_error *error)
{
    map->firsts = allocate((size_t)sky_map_pixel_count(map) + 1, sizeof(int), error);
    if (!map->firsts)
        return false;
    qsort(map->rows, map->row_count, sizeof *map->rows, compare_rows);
    for (const struct map_row *row = map->rows; row < map->rows + map->row_count; row++) {
        if (row > map->rows && row[-1].pixel == row->pixel &&
            row[-1].depths.high > row->depths.low + 1e-9)
            return fail_at(error, (struct place){map->path, 0},
                           "pixel %d has two rows for the same distances", row->pixel);
        map->firsts[row->pixel + 1]++;
    }
    for (int pixel = 0; pixel < sky_map_pixel_count(map); pixel++)
        map->firsts[pixel + 1] += map->firsts[pixel];
    return true;
}

bool sky_map_read(struct sky_map *map, struct span bytes, const struct tracer *tracer,
                  const struct warnings *warnings, struct starsift_error *error)
{
    const struct table_kind kind = {map_role, NULL, L, "rows", MAX_STARS, .other_mend = ""};
    struct file_content content;
    if (!table_load(&content, map->path, bytes, error))
        return false;
    struct map_reading reading = {map, tracer,
                                  .table = table_open(map->path, content, &kind, warnings, error)};
    bool read = reading.table && find_columns(&reading, error) && read_rows(&reading, error) &&
                sort_rows(map, error);
    table_close(reading.table);
    return read;
}
