// Sums sets over a lattice, wholly in float. A block takes one tile of rays under one set, so that
// even a single set fills much of a card. Four kernels run in turn: the tiles' volumes, their
// total, the tiles' stars, and their total. float_lattice.c finishes the sums.
#ifndef STARSIFT_GPU_LATTICE_KERNEL_H
#define STARSIFT_GPU_LATTICE_KERNEL_H

#include "gpu/lanes.h"

#define EXPONENT_BIAS (-0.0)
#define real_exp2_biased real_exp2
#define real_fma_exact(a, b, c) real_fma(real_of(a), b, c)

// clang-format off
DEVICE real real_sqrt(real x) { FOR_RAYS(real, float_root(RAY(x, i))); }
DEVICE real real_exp2(real x) { FOR_RAYS(real, float_exp2(RAY(x, i))); }
DEVICE real real_log2(real x) { FOR_RAYS(real, float_log2(RAY(x, i))); }
DEVICE real real_inverse(real x) { FOR_RAYS(real, float_inverse(RAY(x, i))); }
// clang-format on

#include "model/formulas.h"

// Every table is far smaller than 2^31, and 32-bit offsets take fewer instructions.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result)

// A thread keeps to one ray. The others on that ray take its depths in turn.
enum { WARP_TURNS = WARP_LANES / LATTICE_TILE, BLOCK_TURNS = BLOCK_THREADS / LATTICE_TILE };
enum { STAR_LOG2 = LATTICE_LOG2, STAR_AUX = LATTICE_AUX, STAR_DISK = LATTICE_MOMENTS, STAR_SUMS };

struct tile {
    GLOBAL const struct float_component *components;
    int ray; // within the tile
    struct rays rays;
    GLOBAL const float *volume, *stars, *disk; // the ray's first values
    GLOBAL float *sums;
};

DEVICE bool has_set(const struct lattice_launch *launch,
                    GLOBAL const struct float_component *components)
{
    return launch->width > 0 &&
           components[(launch->first_set + block_column()) * launch->width].formula != NO_SET;
}

DEVICE struct tile block_tile(const struct lattice_launch *launch,
                              GLOBAL const struct float_lattice *lattice,
                              GLOBAL const struct float_component *components,
                              GLOBAL float *tile_sums)
{
    int ray = thread_in_block() % LATTICE_TILE, first = block_row() * LATTICE_TILE;
    int count = launch->ray_count;
    GLOBAL const float *tables = (GLOBAL const float *)(lattice + 1);
    GLOBAL const float *x = tables + first + ray, *volume = tables + 3 * count + ray;
    GLOBAL const float *stars =
        volume + count * launch->depth_count + first * launch->magnitude_count;
    GLOBAL float *sums = tile_sums + (block_column() * row_count() + block_row()) * launch->row;
    struct tile tile = {components + (launch->first_set + block_column()) * launch->width,
                        ray,
                        {x[0], x[count], x[2 * count]},
                        volume + first * launch->depth_count,
                        stars,
                        stars + count * launch->magnitude_count,
                        sums};
    return tile;
}

// As the formulas take it. The compiler drops the way through doubles.
DEVICE struct component stream_of(GLOBAL const struct float_component *from)
{
    struct component to;
    to.distance = from->distance;
    to.stream.towards = (struct vector){from->towards[0], from->towards[1], from->towards[2]};
    to.stream.across = (struct vector){from->across[0], from->across[1], from->across[2]};
    to.stream.axis = (struct vector){from->axis[0], from->axis[1], from->axis[2]};
    return to;
}

DEVICE struct component halo_of(GLOBAL const struct float_component *from)
{
    struct component to;
    to.distance = from->distance;
    to.halo.scale = from->scale;
    to.halo.vertical_scale = from->vertical_scale;
    to.halo.share = from->share;
    to.halo.whole_share = from->whole_share;
    to.halo.disk_share = from->disk_share;
#pragma unroll
    for (int i = 0; i < MAX_CONSTANTS; i++)
        to.halo.constants[i] = from->constants[i];
    return to;
}

DEVICE struct path path_of(GLOBAL const struct float_component *component, struct rays rays)
{
    struct component stream = stream_of(component), halo = halo_of(component);
    return component->formula == FORMULA_STREAM ? stream_path(&stream, rays, wide_of(0))
                                                : halo_path(&halo, rays);
}

// Whether a stream is too far from the ray, and from those of the lanes that choose with it.
DEVICE bool is_missed(GLOBAL const struct float_component *component, struct path path)
{
    return component->formula == FORMULA_STREAM &&
           lanes_all(RAY(path.miss2, 0) > (float)LATTICE_STREAM_BITS);
}

// Over the volume or the gains, a warp adds the density times those to its moments. For densities,
// the block adds the density times `factor` to the column.
enum { OVER_VOLUME, OVER_GAINS, FOR_DENSITIES };
struct pass {
    int kind; // a constant
    GLOBAL const float *depths, *volume;
    LOCAL float *column;
    float factor;
    int depth_count;
};

DEVICE void pass_formula(int formula, struct pass pass,
                         GLOBAL const struct float_component *component, struct rays rays,
                         struct path path, wide *moments)
{
    real sums[MOMENT_COUNT] = {0};
    struct component own = formula == FORMULA_STREAM ? stream_of(component) : halo_of(component);
    bool deep = pass.kind != FOR_DENSITIES;
    int turns = deep ? WARP_TURNS : BLOCK_TURNS;
#pragma unroll 4
    for (int t = thread_in_block() / LATTICE_TILE % turns; t < pass.depth_count; t += turns) {
        real weight = pass.kind == OVER_VOLUME  ? pass.volume[t * LATTICE_TILE]
                      : pass.kind == OVER_GAINS ? pass.column[t * LATTICE_TILE]
                                                : pass.factor;
        if (!deep)
            sums[SUM_VALUE] = pass.column[t * LATTICE_TILE];
        add_node(formula, sums, &own, path, (struct node){pass.depths[t], weight, -0.0F, weight});
        if (!deep)
            pass.column[t * LATTICE_TILE] = RAY(sums[SUM_VALUE], 0);
    }
    if (deep)
        add_moments(formula, true, moments, &own, rays, sums);
}

DEVICE void pass_component(struct pass pass, GLOBAL const struct float_component *component,
                           struct rays rays, struct path path, wide *moments)
{
    if (is_missed(component, path))
        return;
    if (component->formula == FORMULA_STREAM)
        pass_formula(FORMULA_STREAM, pass, component, rays, path, moments);
#define PASS_HALO(NAME, name, word)                                                                \
    else if (component->formula == FORMULA_##NAME)                                                 \
        pass_formula(FORMULA_##NAME, pass, component, rays, path, moments);
    HALOS(PASS_HALO)
}

// The background also has a disk and an aux term, whose sums are known. A warp that is past the
// last component only keeps the others company.
DEVICE void store_moments(struct warp warp, const struct tile *tile, int k, int width,
                          wide *moments, float disk, float aux, GLOBAL float *totals)
{
    bool is_first = lane_slot(0) == 0 && k < width;
    if (k == 0 && is_first) {
        struct component background = halo_of(tile->components);
        if (tile->components->has_disk)
            disk_moments(moments, &background.halo, disk);
        moments[MOMENT_VALUE] += aux;
    }
#pragma unroll
    for (int m = 0; m < MOMENT_COUNT; m++) {
        float total = warp_total(warp, RAY(moments[m], 0));
        if (is_first)
            totals[k * MOMENT_COUNT + m] = total;
    }
}

KERNEL sum_tile_volumes(const struct lattice_launch launch,
                        GLOBAL const struct float_lattice *lattice,
                        GLOBAL const struct float_component *components, GLOBAL float *tile_sums)
{
    DECLARE_WARP(warp);
    if (!has_set(&launch, components))
        return;
    struct tile tile = block_tile(&launch, lattice, components, tile_sums);
    float disk = 0, aux = 0;
    if (block_row() == 0) {
        disk = lattice->disk_integral;
        for (int a = 0; a < AUX_MOMENT_COUNT; a++)
            aux = fma(tile.components->aux[a], lattice->aux_integrals[a], aux);
    }
    struct pass pass = {OVER_VOLUME, lattice->depths, tile.volume, 0, 0, launch.depth_count};
    for (int first = 0; first < launch.width; first += BLOCK_WARPS) {
        int k = first + warp_in_block();
        wide moments[MOMENT_COUNT] = {0};
        if (k < launch.width)
            pass_component(pass, &tile.components[k], tile.rays,
                           path_of(&tile.components[k], tile.rays), moments);
        store_moments(warp, &tile, k, launch.width, moments, disk, aux,
                      tile.sums + LATTICE_MOMENTS);
    }
}

// Adds up one column of the block's set over its tiles, as in kahan.h. Returns the total.
DEVICE float add_tiles(const struct lattice_launch *launch, GLOBAL const float *tile_sums,
                       int column, GLOBAL struct float_pair *sums)
{
    int count = launch->ray_count / LATTICE_TILE;
    GLOBAL const float *terms = tile_sums + block_column() * count * launch->row + column;
    struct float_pair total = {0, 0};
#pragma unroll 16
    for (int tile = 0; tile < count; tile++) {
        float term = terms[tile * launch->row], sum = total.sum + term, taken = sum - total.sum;
        total.lost += (total.sum - (sum - taken)) + (term - taken);
        total.sum = sum;
    }
    sums[(launch->first_set + block_column()) * launch->row + column] = total;
    return total.sum + total.lost;
}

KERNEL add_tile_volumes(const struct lattice_launch launch,
                        GLOBAL const struct float_lattice *lattice,
                        GLOBAL const struct float_component *components,
                        GLOBAL const float *tile_sums, GLOBAL struct lattice_factors *all_factors,
                        GLOBAL struct float_pair *sums)
{
    for (int i = thread_in_block(); i < launch.width * MOMENT_COUNT; i += BLOCK_THREADS) {
        float total = add_tiles(&launch, tile_sums, LATTICE_MOMENTS + i, sums);
        if (i % MOMENT_COUNT != MOMENT_VALUE)
            continue;
        int k = i / MOMENT_COUNT;
        GLOBAL struct lattice_factors *factors = &all_factors[block_column()];
        GLOBAL const struct float_component *component =
            &components[(launch.first_set + block_column()) * launch.width + k];
        float factor = component->weight * (lattice->total_volume / total);
        factors->components[k] = k == 0 ? factor * component->share : factor;
        if (k > 0)
            continue;
        factors->disk = component->has_disk ? factor * component->disk_share : 0;
        for (int a = 0; a < AUX_MOMENT_COUNT; a++)
            factors->aux[a] = factor * component->aux[a];
    }
}

// Sets the band's rows to its product with a column of a tile's table. A band's column is a float4.
DEVICE void multiply(GLOBAL const struct float_band *band, LOCAL const float *column, float *rows)
{
    GLOBAL const float4 *weights = (GLOBAL const float4 *)band + band->span.first;
    column += band->span.first * LATTICE_TILE;
    rows[0] = rows[1] = rows[2] = rows[3] = 0;
#pragma unroll 8
    for (int i = 0; i < band->span.count; i++) {
        float4 weight = load_unchanging(&weights[i]);
        float value = column[i * LATTICE_TILE];
        rows[0] = fma(weight.x, value, rows[0]);
        rows[1] = fma(weight.y, value, rows[1]);
        rows[2] = fma(weight.z, value, rows[2]);
        rows[3] = fma(weight.w, value, rows[3]);
    }
}

// Turns the densities into a block of magnitudes' probabilities, and stores the stars over those.
DEVICE void blur_block(GLOBAL const struct float_lattice *lattice,
                       GLOBAL const struct lattice_factors *factors, const struct tile *tile,
                       int block, LOCAL const float *densities, LOCAL float *ratios, float *sums)
{
    float rows[BLUR_ROWS];
    multiply(&lattice->blur[block], densities, rows);
#pragma unroll
    for (int i = 0; i < BLUR_ROWS; i++) {
        int row = block * BLUR_ROWS + i;
        float stars = tile->stars[row * LATTICE_TILE], disk = tile->disk[row * LATTICE_TILE];
        float probability = fma(factors->disk, disk, rows[i]);
        for (int a = 0; a < AUX_MOMENT_COUNT; a++)
            probability = fma(factors->aux[a], lattice->aux[row][a], probability);
        ratios[row * LATTICE_TILE] = rows[i] = stars / probability;
        sums[STAR_LOG2] = fma(stars, log2(probability), sums[STAR_LOG2]);
        sums[STAR_DISK] = fma(rows[i], disk, sums[STAR_DISK]);
        for (int a = 0; a < AUX_MOMENT_COUNT; a++)
            sums[STAR_AUX + a] = fma(rows[i], lattice->aux[row][a], sums[STAR_AUX + a]);
    }
}

// For the block's first thread. Returns the aux term's sum.
DEVICE float store_star_sums(const struct tile *tile, LOCAL const float *warp_sums, float *sums)
{
    for (int i = 0; i < STAR_SUMS; i++) {
        sums[i] = 0;
        for (int w = 0; w < BLOCK_WARPS; w++)
            sums[i] += warp_sums[i * BLOCK_WARPS + w];
        if (i < LATTICE_MOMENTS)
            tile->sums[i] = sums[i];
    }
    float aux = 0;
    for (int a = 0; a < AUX_MOMENT_COUNT; a++)
        aux = fma(tile->components->aux[a], sums[STAR_AUX + a], aux);
    return aux;
}

KERNEL sum_tile_stars(const struct lattice_launch launch,
                      GLOBAL const struct float_lattice *lattice,
                      GLOBAL const struct float_component *components, GLOBAL float *tile_sums,
                      GLOBAL const struct lattice_factors *all_factors)
{
    SHARED struct path paths[MAX_COMPONENTS][LATTICE_TILE];
    SHARED float by_depth[MAX_LATTICE_DEPTHS * LATTICE_TILE]; // densities, and then gains
    SHARED float ratios[MAX_LATTICE_MAGNITUDES * LATTICE_TILE];
    SHARED float warp_sums[STAR_SUMS * BLOCK_WARPS];
    DECLARE_WARP(warp);
    if (!has_set(&launch, components))
        return;
    struct tile tile = block_tile(&launch, lattice, components, tile_sums);
    GLOBAL const struct lattice_factors *factors = &all_factors[block_column()];
    LOCAL float *column = by_depth + tile.ray;
    int turn = thread_in_block() / LATTICE_TILE;
    for (int k = turn; k < launch.width; k += BLOCK_TURNS)
        paths[k][tile.ray] = path_of(&tile.components[k], tile.rays);
    for (int t = turn; t < launch.depth_count; t += BLOCK_TURNS)
        column[t * LATTICE_TILE] = 0;
    block_sync();

    for (int k = 0; k < launch.width; k++) {
        struct pass pass = {FOR_DENSITIES, lattice->depths,        0,
                            column,        factors->components[k], launch.depth_count};
        pass_component(pass, &tile.components[k], tile.rays, paths[k][tile.ray], 0);
    }
    block_sync();

    float sums[STAR_SUMS] = {0};
    for (int block = turn; block < launch.magnitude_count / BLUR_ROWS; block += BLOCK_TURNS)
        blur_block(lattice, factors, &tile, block, column, ratios + tile.ray, sums);
#pragma unroll
    for (int i = 0; i < STAR_SUMS; i++) {
        float total = warp_total(warp, sums[i]);
        if (lane_slot(0) == 0)
            warp_sums[i * BLOCK_WARPS + warp_in_block()] = total;
    }
    block_sync();

    // A gain is what a unit of density at that depth would add to the log-likelihood.
    for (int block = turn; block * BLUR_ROWS < launch.depth_count; block += BLOCK_TURNS) {
        float gains[BLUR_ROWS];
        multiply(&lattice->transposed[block], ratios + tile.ray, gains);
        for (int i = 0; i < BLUR_ROWS; i++)
            column[(block * BLUR_ROWS + i) * LATTICE_TILE] = gains[i];
    }
    block_sync();

    float aux = thread_in_block() == 0 ? store_star_sums(&tile, warp_sums, sums) : 0;
    struct pass pass = {OVER_GAINS, lattice->depths, 0, column, 0, launch.depth_count};
    for (int first = 0; first < launch.width; first += BLOCK_WARPS) {
        int k = first + warp_in_block();
        wide moments[MOMENT_COUNT] = {0};
        if (k < launch.width)
            pass_component(pass, &tile.components[k], tile.rays, paths[k][tile.ray], moments);
        store_moments(warp, &tile, k, launch.width, moments, sums[STAR_DISK], aux,
                      tile.sums + LATTICE_MOMENTS + launch.width * MOMENT_COUNT);
    }
}

KERNEL add_tile_stars(const struct lattice_launch launch, GLOBAL const float *tile_sums,
                      GLOBAL struct float_pair *sums)
{
    int moments = launch.width * MOMENT_COUNT;
    for (int i = thread_in_block(); moments > 0 && i < LATTICE_MOMENTS + moments;
         i += BLOCK_THREADS)
        add_tiles(&launch, tile_sums, i < LATTICE_MOMENTS ? i : moments + i, sums);
}

// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

#endif
