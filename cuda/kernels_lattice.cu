// Sums sets over a lattice, wholly in float. A block takes one tile of rays under one set, so that
// even a single set fills much of a card. Four kernels run in turn: the tiles' volumes, their
// total, the tiles' stars, and their total.
#define SCALAR float
#define WIDE float
#define LANE_RAYS 1
#include "cuda/warp.cuh"

#define EXPONENT_BIAS (-0.0)
#define real_exp2_biased real_exp2
#define real_fma_exact(a, b, c) real_fma(real(a), b, c)

// clang-format off
DEVICE real real_sqrt(real x) { FOR_RAYS(real, square_root(x.of[i])); }
DEVICE real real_exp2(real x) { FOR_RAYS(real, exp2_biased(x.of[i])); }
DEVICE real real_log2(real x) { FOR_RAYS(real, __log2f(x.of[i])); }
DEVICE real real_inverse(real x) { FOR_RAYS(real, reciprocal(x.of[i])); }
// clang-format on

#include "model/formulas.h"

// Every table is far smaller than 2^31, and 32-bit offsets take fewer instructions.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result)

// A thread keeps to one ray. The others on that ray take its depths in turn.
enum { WARP_TURNS = WARP_LANES / LATTICE_TILE, BLOCK_TURNS = BLOCK_THREADS / LATTICE_TILE };
enum { STAR_LOG2 = LATTICE_LOG2, STAR_AUX = LATTICE_AUX, STAR_DISK = LATTICE_MOMENTS, STAR_SUMS };

struct tile {
    const struct component *components;
    int ray; // within the tile
    struct rays rays;
    const float *volume, *stars, *disk; // the ray's first values
    float *sums;
};

DEVICE struct tile block_tile(const struct lattice_launch *launch)
{
    int ray = (int)threadIdx.x % LATTICE_TILE, first = (int)blockIdx.y * LATTICE_TILE;
    int count = launch->ray_count;
    const float *x = launch->lattice->tables + first + ray;
    const float *volume = launch->lattice->tables + 3 * count + ray;
    const float *stars = volume + count * launch->depth_count + first * launch->magnitude_count;
    return {launch->components + blockIdx.x * launch->width,
            ray,
            {x[0], x[count], x[2 * count]},
            volume + first * launch->depth_count,
            stars,
            stars + count * launch->magnitude_count,
            launch->tile_sums + (blockIdx.x * gridDim.y + blockIdx.y) * launch->row};
}

DEVICE struct path path_of(const struct component *component, struct rays rays)
{
    return component->formula == FORMULA_STREAM ? stream_path(component, rays, 0)
                                                : halo_path(component, rays);
}

// Whether a stream is too far from all the tile's rays to count.
DEVICE bool is_missed(const struct component *component, struct path path)
{
    return component->formula == FORMULA_STREAM &&
           __all_sync(~0U, path.miss2.of[0] > (float)LATTICE_STREAM_BITS);
}

// With `deep`, a warp adds to its moments the density times the weights. Otherwise the block adds
// the density times `factor` to the densities. Both switches are constants.
struct pass {
    bool deep;
    const float *depths, *weights;
    float *densities, factor;
    int depth_count;
};

DEVICE void pass_formula(int formula, struct pass pass, const struct component *component,
                         struct rays rays, struct path path, wide *moments)
{
    real sums[MOMENT_COUNT] = {};
    struct component own = *component; // so that its constants are narrowed only once
    int turns = pass.deep ? WARP_TURNS : BLOCK_TURNS;
#pragma unroll 4
    for (int t = (int)threadIdx.x / LATTICE_TILE % turns; t < pass.depth_count; t += turns) {
        real weight = pass.deep ? pass.weights[t * LATTICE_TILE] : pass.factor;
        if (!pass.deep)
            sums[SUM_VALUE] = pass.densities[t * LATTICE_TILE];
        add_node(formula, sums, &own, path, {pass.depths[t], weight, -0.0, weight});
        if (!pass.deep)
            pass.densities[t * LATTICE_TILE] = sums[SUM_VALUE].of[0];
    }
    if (pass.deep)
        add_moments(formula, true, moments, &own, rays, sums);
}

DEVICE void pass_component(struct pass pass, const struct component *component, struct rays rays,
                           struct path path, wide *moments)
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

// The background also has a disk and an aux term, whose sums are known.
DEVICE void store_moments(const struct tile *tile, int k, wide *moments, float disk, float aux,
                          float *totals)
{
    bool is_first = threadIdx.x % WARP_LANES == 0;
    if (k == 0 && is_first) {
        if (tile->components->halo.has_disk)
            disk_moments(moments, &tile->components->halo, disk);
        moments[MOMENT_VALUE] += aux;
    }
#pragma unroll
    for (int m = 0; m < MOMENT_COUNT; m++) {
        float total = warp_total(moments[m].of[0]);
        if (is_first)
            totals[k * MOMENT_COUNT + m] = total;
    }
}

KERNEL sum_tile_volumes(const struct lattice_launch launch)
{
    if (launch.width == 0)
        return;
    const struct float_lattice *lattice = launch.lattice;
    const struct mixture *mixture = &launch.mixtures[blockIdx.x];
    struct tile tile = block_tile(&launch);
    float disk = 0, aux = 0;
    if (blockIdx.y == 0) {
        disk = (float)lattice->disk_integral;
        aux = (float)(mixture->aux_a * lattice->aux_integrals.of_g2 +
                      mixture->aux_b * lattice->aux_integrals.of_g +
                      mixture->aux_c * lattice->aux_integrals.of_1);
    }
    for (int k = warp_in_block(); k < launch.width; k += BLOCK_WARPS) {
        wide moments[MOMENT_COUNT] = {};
        pass_component({true, lattice->depths, tile.volume, nullptr, 0, launch.depth_count},
                       &tile.components[k], tile.rays, path_of(&tile.components[k], tile.rays),
                       moments);
        store_moments(&tile, k, moments, disk, aux, tile.sums + LATTICE_MOMENTS);
    }
}

// Of one column of the block's set, over its tiles.
DEVICE double tiles_total(const struct lattice_launch *launch, int column)
{
    int count = launch->ray_count / LATTICE_TILE;
    const float *sums = launch->tile_sums + blockIdx.x * count * launch->row + column;
    double total = 0;
#pragma unroll 16
    for (int tile = 0; tile < count; tile++)
        total += sums[tile * launch->row];
    return total;
}

KERNEL add_tile_volumes(const struct lattice_launch launch)
{
    for (int i = (int)threadIdx.x; i < launch.width * MOMENT_COUNT; i += BLOCK_THREADS) {
        double total = tiles_total(&launch, LATTICE_MOMENTS + i);
        launch.sums[blockIdx.x * launch.row + LATTICE_MOMENTS + i] = total;
        if (i % MOMENT_COUNT != MOMENT_VALUE)
            continue;
        const struct mixture *mixture = &launch.mixtures[blockIdx.x];
        struct lattice_factors *factors = &launch.factors[blockIdx.x];
        const struct halo *halo = &launch.components[blockIdx.x * launch.width].halo;
        int k = i / MOMENT_COUNT;
        double factor = mixture->weights[k] / total * launch.lattice->total_volume;
        factors->components[k] = (float)(k == 0 ? factor * halo->share : factor);
        if (k > 0)
            continue;
        factors->disk = halo->has_disk ? (float)(factor * halo->disk_share) : 0;
        factors->aux[0] = (float)(factor * mixture->aux_c);
        factors->aux[1] = (float)(factor * mixture->aux_b);
        factors->aux[2] = (float)(factor * mixture->aux_a);
    }
}

// Sets the band's rows to its product with a column of a tile's table.
DEVICE void multiply(const struct float_band *band, const float *column, float *rows)
{
    static_assert(BLUR_ROWS == 4, "a column of a band is one float4");
    const float4 *weights = (const float4 *)band->weights[band->span.first];
    column += band->span.first * LATTICE_TILE;
    rows[0] = rows[1] = rows[2] = rows[3] = 0;
#pragma unroll 8
    for (int i = 0; i < band->span.count; i++) {
        float4 weight = __ldg(&weights[i]);
        float value = column[i * LATTICE_TILE];
        rows[0] = fmaf(weight.x, value, rows[0]);
        rows[1] = fmaf(weight.y, value, rows[1]);
        rows[2] = fmaf(weight.z, value, rows[2]);
        rows[3] = fmaf(weight.w, value, rows[3]);
    }
}

// Turns the densities into a block of magnitudes' probabilities, and stores the stars over those.
DEVICE void blur_block(const struct lattice_launch *launch, const struct tile *tile, int block,
                       const float *densities, float *ratios, float *sums)
{
    const struct float_lattice *lattice = launch->lattice;
    const struct lattice_factors *factors = &launch->factors[blockIdx.x];
    float rows[BLUR_ROWS];
    multiply(&lattice->blur[block], densities, rows);
#pragma unroll
    for (int i = 0; i < BLUR_ROWS; i++) {
        int row = block * BLUR_ROWS + i;
        float stars = tile->stars[row * LATTICE_TILE], disk = tile->disk[row * LATTICE_TILE];
        float probability = fmaf(factors->disk, disk, rows[i]);
        for (int a = 0; a < AUX_MOMENT_COUNT; a++)
            probability = fmaf(factors->aux[a], lattice->aux[row][a], probability);
        ratios[row * LATTICE_TILE] = rows[i] = stars / probability;
        sums[STAR_LOG2] = fmaf(stars, log2f(probability), sums[STAR_LOG2]);
        sums[STAR_DISK] = fmaf(rows[i], disk, sums[STAR_DISK]);
        for (int a = 0; a < AUX_MOMENT_COUNT; a++)
            sums[STAR_AUX + a] = fmaf(rows[i], lattice->aux[row][a], sums[STAR_AUX + a]);
    }
}

KERNEL sum_tile_stars(const struct lattice_launch launch)
{
    __shared__ struct path paths[MAX_COMPONENTS][LATTICE_TILE];
    __shared__ float by_depth[MAX_LATTICE_DEPTHS * LATTICE_TILE]; // densities, and then gains
    __shared__ float ratios[MAX_LATTICE_MAGNITUDES * LATTICE_TILE];
    __shared__ float warp_sums[STAR_SUMS][BLOCK_WARPS];
    if (launch.width == 0)
        return;
    struct tile tile = block_tile(&launch);
    const float *depths = launch.lattice->depths;
    float *column = by_depth + tile.ray;
    int turn = (int)threadIdx.x / LATTICE_TILE;
    for (int k = turn; k < launch.width; k += BLOCK_TURNS)
        paths[k][tile.ray] = path_of(&tile.components[k], tile.rays);
    for (int t = turn; t < launch.depth_count; t += BLOCK_TURNS)
        column[t * LATTICE_TILE] = 0;
    __syncthreads();

    for (int k = 0; k < launch.width; k++)
        pass_component({false, depths, nullptr, column, launch.factors[blockIdx.x].components[k],
                        launch.depth_count},
                       &tile.components[k], tile.rays, paths[k][tile.ray], nullptr);
    __syncthreads();

    float sums[STAR_SUMS] = {};
    for (int block = turn; block < launch.magnitude_count / BLUR_ROWS; block += BLOCK_TURNS)
        blur_block(&launch, &tile, block, column, ratios + tile.ray, sums);
#pragma unroll
    for (int i = 0; i < STAR_SUMS; i++) {
        float total = warp_total(sums[i]);
        if (threadIdx.x % WARP_LANES == 0)
            warp_sums[i][warp_in_block()] = total;
    }
    __syncthreads();

    // A gain is what a unit of density at that depth would add to the log-likelihood.
    for (int block = turn; block * BLUR_ROWS < launch.depth_count; block += BLOCK_TURNS) {
        float gains[BLUR_ROWS];
        multiply(&launch.lattice->transposed[block], ratios + tile.ray, gains);
        for (int i = 0; i < BLUR_ROWS; i++)
            column[(block * BLUR_ROWS + i) * LATTICE_TILE] = gains[i];
    }
    __syncthreads();

    float aux = 0;
    if (threadIdx.x == 0) {
        for (int i = 0; i < STAR_SUMS; i++) {
            sums[i] = 0;
            for (int warp = 0; warp < BLOCK_WARPS; warp++)
                sums[i] += warp_sums[i][warp];
            if (i < LATTICE_MOMENTS)
                tile.sums[i] = sums[i];
        }
        const struct mixture *mixture = &launch.mixtures[blockIdx.x];
        aux = (float)mixture->aux_c * sums[STAR_AUX] + (float)mixture->aux_b * sums[STAR_AUX + 1] +
              (float)mixture->aux_a * sums[STAR_AUX + 2];
    }
    for (int k = warp_in_block(); k < launch.width; k += BLOCK_WARPS) {
        wide moments[MOMENT_COUNT] = {};
        pass_component({true, depths, column, nullptr, 0, launch.depth_count}, &tile.components[k],
                       tile.rays, paths[k][tile.ray], moments);
        store_moments(&tile, k, moments, sums[STAR_DISK], aux,
                      tile.sums + LATTICE_MOMENTS + launch.width * MOMENT_COUNT);
    }
}

KERNEL add_tile_stars(const struct lattice_launch launch)
{
    if (launch.width == 0)
        return;
    double *row = launch.sums + blockIdx.x * launch.row, volume = launch.lattice->total_volume;
    int first = LATTICE_MOMENTS + launch.width * MOMENT_COUNT;
    for (int i = (int)threadIdx.x; i < first; i += BLOCK_THREADS) {
        int k = i < LATTICE_MOMENTS ? 0 : (i - LATTICE_MOMENTS) / MOMENT_COUNT;
        int column = i < LATTICE_MOMENTS ? i : first + i - LATTICE_MOMENTS;
        double factor = launch.mixtures[blockIdx.x].weights[k] /
                        row[LATTICE_MOMENTS + k * MOMENT_COUNT] * volume;
        row[column] = tiles_total(&launch, column) * (i == LATTICE_LOG2 ? 1 : factor);
    }
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    // The components' stars would add up to all of them, had the factors not been rounded. To first
    // order, the excess is what that rounding took from the log-likelihood.
    double stars = launch.lattice->star_count, excess = -stars;
    for (int k = 0; k < launch.width; k++)
        excess += row[first + k * MOMENT_COUNT];
    row[LATTICE_LOG2] += excess * LOG2_E - stars * log2(volume);
}

// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
