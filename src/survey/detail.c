#include "survey/detail.h"

#include "sky/map_block.h"
#include "sky/track.h"

enum { DEEPEST_LEVEL = 10 };

static const double degree = RADIANS_PER_DEGREE;

static bool add_detail(struct details *details, struct vector position, double least, double most,
                       struct starsift_error *error)
{
    if (!RESERVE(details->list, details->capacity, details->count + 1, error))
        return false;
    double distance = vector_length(position);
    details->list[details->count++] =
        (struct detail){vector_unit(position), fmax(least / distance, THINNEST), most / distance};
    return true;
}

static double farthest_star(const struct survey *survey)
{
    double depth = -INFINITY;
    for (int i = 0; i < survey->population_count; i++) {
        const struct population *own = &survey->populations[i];
        depth = fmax(depth, own->limits[own->limit_count - 1] + tracer_reach(&own->tracer));
    }
    return exp(depth);
}

static bool add_stream(struct details *details, const struct survey *survey,
                       const struct milky_way *galaxy, int component, struct starsift_error *error)
{
    const struct part *stream = component_part(galaxy, component);
    const struct tube_plan *tube = &stream->tube;
    double constants[MAX_GALACTIC_CONSTANTS], farthest = farthest_star(survey);
    part_constants(galaxy, stream, constants);
    double end = tube->is_endless ? PI : tube->half_length + 2 * TAPER_ANGLE, longitude = -end;
    while (longitude < end) {
        struct track_point point = stream_point(stream, constants, longitude);
        double distance = vector_length(point.position), angle = point.width / distance;
        double forward = cos(longitude) * vector_dot(point.position, tube->middle) +
                         sin(longitude) * vector_dot(point.position, tube->ahead);
        bool is_seen = forward > 0 && distance < farthest + 4 * point.width;
        if (is_seen && !add_detail(details, point.position, point.width, point.width, error))
            return false;
        if (is_seen && angle < THINNEST && survey_covers(survey, vector_unit(point.position)))
            details->too_thin = component;
        longitude += interval_clamp((struct interval){2 * THINNEST, 2 * degree}, 2 * angle);
    }
    return true;
}

// A shear makes it longer one way and thinner another.
static bool add_cloud(struct details *details, const struct milky_way *galaxy, int component,
                      struct starsift_error *error)
{
    const struct part *cloud = component_part(galaxy, component);
    const double *size = cloud->values[KEY_SIZE], *shear = cloud->values[KEY_SHEAR];
    double distance = *cloud->values[KEY_CLOUD_DISTANCE];
    double least = fmin(fmin(size[0], size[1] / hypot(1, shear[0])),
                        size[2] / hypot(1, hypot(shear[1], shear[2])));
    double most = fmax(size[0] * hypot(1, shear[0]), size[1]);
    if (least < fmax(THINNEST * distance, fmin(most, distance) / 30))
        details->too_thin = component;
    struct vector away = equatorial_direction(*cloud->values[KEY_RA], *cloud->values[KEY_DEC]);
    return add_detail(details, vector_scaled(away, distance),
                      fmax(least, fmin(most, distance) / 30), most, error);
}

bool details_add(struct details *details, const struct survey *survey,
                 const struct milky_way *galaxy, struct starsift_error *error)
{
    bool added = true;
    details->has_disk = galaxy->plan.has_disk;
    for (int i = 0; i < 4; i++) { // the halo's cusp
        double width = ldexp(0.4 * degree, i) * galaxy->sun_distance;
        added = added && add_detail(details, galaxy->plan.centre, width, width, error);
    }
    for (int k = 1; added && k < milky_way_component_count(galaxy); k++)
        added = k <= galaxy->plan.tube_count ? add_stream(details, survey, galaxy, k, error)
                                             : add_cloud(details, galaxy, k, error);
    return added;
}

bool details_allow(const struct details *details, struct cap tile, enum fitness_of_tile demand)
{
    // In sigma. Six nodes across three sigma interpolate a Gaussian to 0.5%.
    const double widest = demand == TILE_TO_LAY ? 2.5 : 4, reach = demand == TILE_TO_LAY ? 5 : 3.5;
    double side = M_SQRT2 * tile.radius;
    bool is_near_disk = details->has_disk && asin(fabs(tile.centre.z)) < tile.radius + 8 * degree;
    if (side > (is_near_disk ? 4 : 15) * degree)
        return false;
    for (const struct detail *at = details->list; at < details->list + details->count; at++) {
        struct vector chord = vector_step(at->direction, -1, tile.centre);
        double near = tile.radius + reach * at->spread;
        if (side > widest * at->width && vector_dot(chord, chord) < near * near)
            return false;
    }
    return true;
}

static bool may_be_observed(const struct survey *survey, int population, struct cap cap)
{
    for (const struct field *at = survey->fields; at < survey->fields + survey->field_count; at++)
        if (at->population == population &&
            (at->footprint.count == 0 || regions_cross(&at->footprint, cap, NULL, NULL)) &&
            (!at->map.path || sky_map_reaches(&at->map, cap)))
            return true;
    return false;
}

bool tile_dwarfs_a_field(const struct survey *survey, struct cap tile)
{
    const double most_ratio = 20; // of their sizes; a scan places edges to 1/4000 of a tile
    for (const struct field *field = survey->fields; field < survey->fields + survey->field_count;
         field++)
        for (int i = 0; i < field->footprint.count; i++) {
            struct region *region = &field->footprint.list[i];
            if (tile.radius > most_ratio * region_size(region) * degree &&
                regions_cross(&(struct regions){.count = 1, .list = region}, tile, NULL, NULL))
                return true;
        }
    return false;
}

bool tiles_add(struct tiles *tiles, const struct survey *survey, int population, struct tile tile,
               const struct details *details, int level, struct starsift_error *error)
{
    struct tile due[TILE_CHILDREN * DEEPEST_LEVEL] = {tile};
    for (int count = 1; count > 0;) {
        tile = due[--count];
        struct cap cap = tile_cap(tile);
        if (!may_be_observed(survey, population, cap))
            continue;
        if (details ? tile.level < DEEPEST_LEVEL && (!details_allow(details, cap, TILE_TO_LAY) ||
                                                     tile_dwarfs_a_field(survey, cap))
                    : tile.level < level)
            for (int child = TILE_CHILDREN - 1; child >= 0; child--)
                due[count++] = tile_child(tile, child);
        else if (RESERVE(tiles->list, tiles->capacity, tiles->count + 1, error))
            tiles->list[tiles->count++] = tile;
        else
            return false;
    }
    return true;
}

bool tiles_cover(struct tiles *tiles, const struct survey *survey, int population,
                 const struct details *details, int level, struct starsift_error *error)
{
    for (int face = 0; face < CUBE_FACES; face++)
        if (!tiles_add(tiles, survey, population, (struct tile){.face = face}, details, level,
                       error))
            return false;
    return true;
}
