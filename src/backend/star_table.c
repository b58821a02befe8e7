#include "backend/star_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/coordinates.h"

enum {
    SORT_KEYS = 1 << 13,
    PREFETCH_STARS = 16, // sorted order jumps about in memory
};

// Small ellipses suit steep densities, large ones flat densities.
static const double ellipse_sizes[ELLIPSE_COUNT] = {2, 3, 4, 6};

// The rules are built for the middle sharpness; no star's is further from it than `slack`.
struct shading {
    double sharpness, slack;
};

static double spread_at(double ratio)
{
    double offset = 5 * log10(ratio);
    return offset * offset;
}

static void add_model_nodes(struct sight_side *side, const struct selection *selection, bool near)
{
    for (int j = selection->node_count - 1; j >= 0; j--) {
        const struct sight_node *node = &selection->nodes[j];
        if ((node->offset > 0) != near)
            continue;
        side->nodes[side->all.count] = (struct weighted_point){node->ratio, node->weight};
        side->spreads[side->all.count++] = node->spread * LOG2_E;
        side->shaded |= node->spread != 0;
    }
}

static void add_gauss_rules(struct sight_side *side, const struct jacobi_matrix *matrix,
                            struct shading shading)
{
    int end = side->all.count;
    for (int i = 0; i < ORDER_COUNT; i++) {
        int order = (i + 1) * ORDER_STEP;
        if (order >= side->all.count) {
            side->gauss[i] = side->all;
            continue;
        }
        struct weighted_point rule[MAX_GAUSS_ORDER];
        side->gauss[i] = (struct node_span){end, gauss_rule(matrix, order, rule)};
        for (int j = 0; j < side->gauss[i].count; j++, end++) {
            double spread = side->shaded ? spread_at(rule[j].place) : 0;
            double unshaded = rule[j].weight * exp(shading.sharpness * spread);
            side->nodes[end] = (struct weighted_point){rule[j].place, unshaded};
            side->spreads[end] = spread * LOG2_E;
        }
    }
}

static void index_ratios(struct sight_side *side)
{
    int first = 0;
    for (int bin = 0; bin <= RATIO_BINS; bin++) {
        double edge = side->centre + side->half_width * (2.0 * bin / RATIO_BINS - 1);
        while (first + 1 < side->all.count && side->nodes[first].place < edge)
            first++;
        side->first_in_bin[bin] = first;
    }
}

// log2 of the most that a star's shading can differ from the rules', from `ratio` outwards. Off
// the real line too: there, the logarithm is largest at an ellipse's near end.
static double shading_bits(const struct sight_side *side, struct shading shading, double ratio)
{
    if (!side->shaded)
        return 0;
    return ratio > 0 ? shading.slack * spread_at(ratio) * LOG2_E : INFINITY;
}

static void add_bounds(struct sight_side *side, const struct jacobi_matrix *matrix,
                       struct shading shading)
{
    double deviation = matrix->half_width * matrix->beside[0];
    side->mean = matrix->centre + matrix->half_width * matrix->diagonal[0];
    side->variance = deviation * deviation;

    double log_weight = log2(matrix->total_weight);
    double doubt = shading_bits(side, shading, side->centre - side->half_width);
    side->least_log_weight = log_weight - doubt;
    side->most_log_weight = log_weight + doubt;
    for (int e = 0; e < ELLIPSE_COUNT; e++) {
        double size = ellipse_sizes[e], major = (size + 1 / size) / 2;
        side->ellipses[e] = (struct ellipse){
            .major = major,
            .minor = size - major,
            .overhead = log_weight + log2(4 * size / (size - 1)) +
                        shading_bits(side, shading, side->centre - major * side->half_width),
            .points_per_bit = 1 / (2 * log2(size)),
        };
    }
}

static void side_init(struct sight_side *side, struct shading shading)
{
    struct weighted_point points[MAX_CONVOLVE];
    for (int j = 0; j < side->all.count; j++)
        points[j] = (struct weighted_point){side->nodes[j].place,
                                            side->nodes[j].weight *
                                                exp2(-shading.sharpness * side->spreads[j])};
    struct jacobi_matrix matrix;
    double scratch[3 * MAX_CONVOLVE];
    jacobi_init(&matrix, points, side->all.count, MAX_GAUSS_ORDER, scratch);
    side->centre = matrix.centre;
    side->half_width = matrix.half_width;
    add_gauss_rules(side, &matrix, shading);
    index_ratios(side);
    add_bounds(side, &matrix, shading);
}

// For stars whose sharpness (of struct sight) lies between the two given.
static void sight_rules_init(struct sight_rules *rules, const struct selection *selection,
                             double least_sharpness, double most_sharpness, double tolerance)
{
    enum { FEW_NODES = 16 }; // choosing among so few costs more than summing them all
    *rules = (struct sight_rules){.tolerance = selection->node_count > FEW_NODES ? tolerance : 0};
    struct shading shading = {(most_sharpness + least_sharpness) / 2,
                              (most_sharpness - least_sharpness) / 2};
    for (int s = 0; s < SIGHT_SIDE_COUNT; s++) {
        add_model_nodes(&rules->sides[s], selection, s == NEAR_SIDE);
        if (rules->tolerance > 0)
            side_init(&rules->sides[s], shading);
    }
}

static size_t sky_key(const struct star *star)
{
    const double cell = 3; // degrees; 128 columns of 64 cells cover the sky
    return (size_t)(lrint(star->l / cell) & 127) << 6 | (size_t)(lrint(star->b / cell) & 63);
}

static size_t distance_key(const struct star *star)
{
    // The exponent's low bits and the mantissa's top three make shells about 9% thick.
    uint64_t bits = 0;
    memcpy(&bits, &star->r, sizeof bits);
    return (bits >> 49) % SORT_KEYS;
}

// A stable counting sort of the stars listed in `from` (NULL: all, in order).
static void sort_by(size_t (*key)(const struct star *), const struct star *stars, size_t count,
                    const uint32_t *from, uint32_t *to)
{
    uint32_t starts[SORT_KEYS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[key(&stars[i]) + 1]++;
    for (size_t k = 1; k < SORT_KEYS; k++)
        starts[k] += starts[k - 1];
    for (size_t i = 0; i < count; i++) {
        if (from && i + PREFETCH_STARS < count)
            __builtin_prefetch(&stars[from[i + PREFETCH_STARS]]);
        uint32_t index = from ? from[i] : (uint32_t)i;
        to[starts[key(&stars[index])]++] = index;
    }
}

static bool sort_stars(struct star_table *table, const struct star *stars,
                       struct starsift_error *error)
{
    uint32_t *by_sky = allocate(table->star_count, sizeof *by_sky, error);
    if (!by_sky)
        return false;
    sort_by(sky_key, stars, table->star_count, NULL, by_sky);
    sort_by(distance_key, stars, table->star_count, by_sky, table->file_index);
    free(by_sky);
    return true;
}

static void place_star(struct star_table *table, size_t slot, const struct star *star,
                       const struct selection *selection)
{
    struct star_block *block = &table->blocks[slot / BLOCK_STARS];
    size_t i = slot % BLOCK_STARS;
    struct vector position = vector_scaled(galactic_direction(star->l, star->b), star->r);
    struct sight sight = selection_sight(selection, star->r);
    block->x[i] = position.x;
    block->y[i] = position.y;
    block->z[i] = position.z;
    block->scale[i] = sight.scale;
    block->sharpness[i] = sight.sharpness;
    if (table->aux) {
        struct aux_block *aux = &table->aux[slot / BLOCK_STARS];
        struct aux_moments moments = selection_aux_moments(selection, &sight);
        aux->of_1[i] = moments.of_1;
        aux->of_g[i] = moments.of_g;
        aux->of_g2[i] = moments.of_g2;
    }
}

void star_table_fill(struct star_table *table, size_t block, const struct star *stars,
                     const struct selection *selection)
{
    size_t last = table->star_count - 1;
    for (size_t slot = block * BLOCK_STARS; slot < (block + 1) * BLOCK_STARS; slot++) {
        if (slot + PREFETCH_STARS <= last)
            __builtin_prefetch(&stars[table->file_index[slot + PREFETCH_STARS]]);
        place_star(table, slot, &stars[table->file_index[slot < last ? slot : last]], selection);
    }
}

struct star_table *star_table_create(const struct star *stars, size_t star_count,
                                     const struct selection *selection, bool aux_term,
                                     double tolerance, struct starsift_error *error)
{
    struct star_table *table = allocate(1, sizeof *table, error);
    if (!table)
        return NULL;
    table->star_count = star_count;
    table->block_count = (star_count + BLOCK_STARS - 1) / BLOCK_STARS;
    table->file_index = allocate(star_count, sizeof *table->file_index, error);
    table->blocks = allocate(table->block_count, sizeof *table->blocks, error);
    table->aux = aux_term ? allocate(table->block_count, sizeof *table->aux, error) : NULL;
    if (!table->file_index || !table->blocks || (aux_term && !table->aux) ||
        !sort_stars(table, stars, error)) {
        star_table_free(table);
        return NULL;
    }

    double nearest = INFINITY, farthest = 0; // sharpness falls with distance
    for (const struct star *star = stars; star < stars + star_count; star++) {
        nearest = star->r < nearest ? star->r : nearest;
        farthest = star->r > farthest ? star->r : farthest;
    }
    sight_rules_init(&table->rules, selection, selection_sight(selection, farthest).sharpness,
                     selection_sight(selection, nearest).sharpness, tolerance);
    return table;
}

void star_table_free(struct star_table *table)
{
    if (!table)
        return;
    free(table->file_index);
    free(table->blocks);
    free(table->aux);
    free(table);
}
