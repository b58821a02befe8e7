#include "base/digest.h"
#include "sky/survey.h"

// To seven decimals or so, as their last digits depend on the platform's sines and logarithms.
static void add_rounded(struct digest *digest, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        digest_add(digest, rint(0x1p24 * values[i]));
}

#define ADD(digest, ...)                                                                           \
    add_rounded(digest, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

static void add_regions(struct digest *digest, const struct regions *regions)
{
    digest_add(digest, regions->count);
    for (const struct region *at = regions->list; at < regions->list + regions->count; at++)
        ADD(digest, at->frame, at->stripe, at->longitudes.low, at->longitudes.high,
            at->latitudes.low, at->latitudes.high, at->radius);
}

static void add_field(struct digest *digest, const struct field *field)
{
    const struct sky_map *map = &field->map;
    ADD(digest, field->population, field->depths.low, field->depths.high, map->nside, map->order,
        map->frame, (double)map->row_count);
    for (const struct map_row *row = map->rows; row < map->rows + map->row_count; row++)
        ADD(digest, row->pixel, row->depths.low, row->depths.high, row->completeness);
    add_regions(digest, &field->footprint);
    add_regions(digest, &field->holes);
}

static void add_population(struct digest *digest, const struct population *population)
{
    const struct tracer *tracer = &population->tracer;
    ADD(digest, tracer->preset, tracer->spread, tracer->curve_count,
        (double)population->star_count);
    add_rounded(digest, tracer->curve_depths, (size_t)tracer->curve_count);
    add_rounded(digest, tracer->curve_values, (size_t)tracer->curve_count);
    for (size_t i = 0; i < population->star_count; i++) {
        struct survey_star star = population->stars[i];
        ADD(digest, star.direction.x, star.direction.y, star.direction.z, star.depth);
    }
}

static void add_part(struct digest *digest, const struct part *part)
{
    const struct tube_plan *tube = &part->tube;
    ADD(digest, part->kind, tube->middle.x, tube->middle.y, tube->middle.z, tube->ahead.x,
        tube->ahead.y, tube->ahead.z, tube->half_length, tube->is_endless);
    for (int key = 0; key < MAX_KEYS; key++) {
        ADD(digest, part->is_fixed[key], part->counts[key]);
        for (int i = 0; i < part->counts[key]; i++)
            ADD(digest, part_keys[part->kind][key].is_positive ? log(part->values[key][i])
                                                               : part->values[key][i]);
    }
}

struct fingerprint survey_fingerprint(const struct survey *survey)
{
    const struct milky_way *galaxy = &survey->galaxy;
    struct digest digest;
    digest_begin(&digest);
    ADD(&digest, survey->field_count, survey->population_count, galaxy->part_count,
        galaxy->sun_distance, galaxy->sun_height, galaxy->softness);
    add_regions(&digest, &survey->holes);
    for (int i = 0; i < survey->field_count; i++)
        add_field(&digest, &survey->fields[i]);
    for (int i = 0; i < survey->population_count; i++)
        add_population(&digest, &survey->populations[i]);
    for (int i = 0; i < galaxy->part_count; i++)
        add_part(&digest, &galaxy->parts[i]);
    struct fingerprint fingerprint;
    digest_finish(&digest, fingerprint.hex);
    return fingerprint;
}
