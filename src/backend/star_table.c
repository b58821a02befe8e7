#include "backend/star_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/coordinates.h"

enum {
    SORT_KEYS = 1 << 13,
    PREFETCH_STARS = 16, // sorted order jumps about in memory
};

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
