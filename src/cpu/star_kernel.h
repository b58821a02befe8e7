// Each component's probability for one block of stars. Each lane takes a star.
#ifndef STARSIFT_CPU_STAR_KERNEL_H
#define STARSIFT_CPU_STAR_KERNEL_H

#include "backend/backend.h"
#include "cpu/node_choice.h"

enum { BLOCK_VECTORS = BLOCK_STARS / LANES };

// One block under one set.
struct star_unit {
    const struct sight_rules *rules;
    const struct star_block *block;
    const struct aux_block *aux;
    const struct component *components;
    const struct mixture *mixture;
};

INLINE struct rays star_rays(const struct star_block *block, int at)
{
    return (struct rays){vec_load(block->x + at), vec_load(block->y + at), vec_load(block->z + at)};
}

INLINE struct nodes star_nodes(const struct sight_side *side, struct node_span span,
                               const struct star_block *block, int at)
{
    return (struct nodes){side->nodes + span.first, span.count,
                          side->shaded ? side->spreads + span.first : NULL,
                          vec_load(block->sharpness + at)};
}

static void fill_disk(const struct sight_rules *rules, struct star_block *block)
{
    for (int at = 0; at < BLOCK_STARS; at += LANES) {
        struct path path = disk_path(star_rays(block, at));
        vec sum = vec_of(0);
        for (const struct sight_side *side = rules->sides; side < rules->sides + SIGHT_SIDE_COUNT;
             side++)
            sum +=
                sum_profile(PROFILE_DISK, false, NULL, path, star_nodes(side, side->all, block, at))
                    .value;
        vec_store(block->disk + at, sum);
    }
}

// A component's moments go to consecutive rows of BLOCK_STARS.
INLINE void store_moments(bool deep, const vec *moments, vec scale, double rescale, double *rows)
{
    for (size_t m = 0; m < (deep ? MOMENT_COUNT : 1); m++)
        vec_store(rows + m * BLOCK_STARS, moments[m] * scale * rescale);
}

// Here and for the streams, a whole block's nodes are chosen before any are summed: choosing is a
// long chain of dependent steps, and the processor can overlap those of several vectors.
INLINE void background_probabilities(bool deep, const struct star_unit *unit, double *probabilities)
{
    const struct sight_rules *rules = unit->rules;
    const struct star_block *block = unit->block;
    const struct component *halo = &unit->components[0];
    double log_tolerance = log2(rules->tolerance);
    struct path paths[BLOCK_VECTORS];
    struct node_choice choices[BLOCK_VECTORS];
    for (int v = 0, at = 0; v < BLOCK_VECTORS; v++, at += LANES) {
        paths[v] = halo_path(halo, star_rays(block, at));
        choices[v] = rules->tolerance > 0 ? halo_nodes(halo, paths[v], rules, log_tolerance)
                                          : all_nodes(rules);
    }
    for (int v = 0, at = 0; v < BLOCK_VECTORS; v++, at += LANES) {
        vec moments[MOMENT_COUNT] = {0};
        add_disk_moments(halo, vec_load(block->disk + at), moments);
        for (int s = 0; s < SIGHT_SIDE_COUNT; s++)
            add_halo_sums(deep, halo, star_rays(block, at), paths[v],
                          star_nodes(&rules->sides[s], choices[v].sides[s], block, at), moments);
        if (unit->aux)
            moments[MOMENT_VALUE] += unit->mixture->aux_a * vec_load(unit->aux->of_g2 + at) +
                                     unit->mixture->aux_b * vec_load(unit->aux->of_g + at) +
                                     unit->mixture->aux_c * vec_load(unit->aux->of_1 + at);
        store_moments(deep, moments, vec_load(block->scale + at), 1, probabilities + at);
    }
}

// log2 of the terms, over each star's scale, below which a stream's do not matter: see
// stream_nodes.
struct thresholds {
    vec floor[BLOCK_VECTORS], unseen[BLOCK_VECTORS];
    double log_tolerance;
};

static void thresholds_init(struct thresholds *thresholds, const struct star_unit *unit,
                            const double *background)
{
    const struct mixture *mixture = unit->mixture;
    const vec tiny = vec_of(1e-300), huge = vec_of(1e300);
    double unseen = unit->rules->tolerance * mixture->weights[0] / mixture->integrals[0];
    thresholds->log_tolerance = log2(unit->rules->tolerance);
    for (int v = 0, at = 0; v < BLOCK_VECTORS; v++, at += LANES) {
        vec per_scale = 1 / vec_abs(vec_load(unit->block->scale + at));
        vec floor = mixture->floor * per_scale;
        vec lost = vec_abs(vec_load(background + at) * (unseen / MAX_STREAMS)) * per_scale;
        thresholds->floor[v] = vec_log2(vec_min(vec_max(floor, tiny), huge));
        thresholds->unseen[v] = vec_log2(vec_min(vec_max(lost, tiny), huge));
    }
}

// Without thresholds, every node is summed.
INLINE void stream_probabilities(bool deep, const struct star_unit *unit, int k,
                                 const struct thresholds *thresholds, double *probabilities)
{
    const struct sight_rules *rules = unit->rules;
    const struct star_block *block = unit->block;
    const struct component *stream = &unit->components[k];
    double log_gain = log2(unit->mixture->weights[k]) - log2(fabs(unit->mixture->integrals[k]));
    struct path paths[BLOCK_VECTORS];
    struct node_choice choices[BLOCK_VECTORS];
    for (int v = 0, at = 0; v < BLOCK_VECTORS; v++, at += LANES) {
        paths[v] = stream_path(stream, star_rays(block, at));
        choices[v] = thresholds && isfinite(log_gain)
                         ? stream_nodes(paths[v], rules, thresholds->floor[v] - log_gain,
                                        thresholds->unseen[v] - log_gain, thresholds->log_tolerance)
                         : all_nodes(rules);
    }
    for (int v = 0, at = 0; v < BLOCK_VECTORS; v++, at += LANES) {
        vec moments[MOMENT_COUNT] = {0};
        for (int s = 0; s < SIGHT_SIDE_COUNT; s++)
            add_stream_sums(deep, stream, star_rays(block, at), paths[v],
                            star_nodes(&rules->sides[s], choices[v].sides[s], block, at), moments);
        store_moments(deep, moments, vec_load(block->scale + at), STREAM_RESCALE,
                      probabilities + at);
    }
}

INLINE void unit_probabilities(bool deep, const struct star_unit *unit, int width,
                               double *probabilities)
{
    background_probabilities(deep, unit, probabilities);
    struct thresholds thresholds;
    bool reduced = unit->rules->tolerance > 0;
    if (reduced)
        thresholds_init(&thresholds, unit, probabilities);
    for (int k = 1; k < width; k++)
        stream_probabilities(deep, unit, k, reduced ? &thresholds : NULL,
                             probabilities + (size_t)k * (deep ? MOMENT_COUNT : 1) * BLOCK_STARS);
}

static void star_probabilities(const struct star_batch *batch, size_t index, double *probabilities)
{
    const struct star_table *stars = batch->stars;
    size_t set = index / stars->block_count, block = index % stars->block_count;
    struct star_unit unit = {.rules = &stars->rules,
                             .block = &stars->blocks[block],
                             .aux = stars->aux ? &stars->aux[block] : NULL,
                             .components = &batch->components[set * (size_t)batch->width],
                             .mixture = &batch->mixtures[set]};
    if (batch->depth > 1)
        unit_probabilities(true, &unit, batch->width, probabilities);
    else
        unit_probabilities(false, &unit, batch->width, probabilities);
}

#endif
