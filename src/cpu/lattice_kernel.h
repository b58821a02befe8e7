// Sums one set over a lattice, with a ray in each lane.
#ifndef STARSIFT_CPU_LATTICE_KERNEL_H
#define STARSIFT_CPU_LATTICE_KERNEL_H

#include "cpu/job_kernel.h"

// A run of the lattice's depths.
struct depth_range {
    int first, end;
};

struct lattice_rays {
    const struct lattice *lattice;
    int first;
    struct rays rays;
};

FORMULA struct lattice_rays lattice_rays_at(const struct lattice *lattice, int first)
{
    return (struct lattice_rays){lattice,
                                 first,
                                 {real_load(lattice->x + first), real_load(lattice->y + first),
                                  real_load(lattice->z + first)}};
}

// The first depth at or beyond s.
static inline int depth_at(const struct lattice *lattice, double s)
{
    int first = 0;
    for (int count = lattice->depth_count; count > 0;) {
        int half = count / 2;
        bool is_beyond = lattice->depths[first + half] < s;
        first += is_beyond ? half + 1 : 0;
        count = is_beyond ? count - half - 1 : half;
    }
    return first;
}

// A component along some rays, and the depths at which it counts on any of them.
struct passage {
    struct path path;
    struct depth_range range;
};

FORMULA struct passage passage_of(const struct lattice_rays *at, const struct component *component)
{
    if (component->formula != FORMULA_STREAM)
        return (struct passage){halo_path(component, at->rays), {0, at->lattice->depth_count}};
    struct path path = stream_path(component, at->rays, real_of(0));
    real room = LATTICE_STREAM_BITS - path.miss2, none = real_of(-INFINITY);
    if (!(real_greatest(room) > 0))
        return (struct passage){path, {0, 0}};
    real reach = real_sqrt(real_max(room, real_of(1e-9))), per_slope = 1 / path.slope;
    double near = -real_greatest(real_select(room > 0, (reach + path.offset) * per_slope, none));
    double far = real_greatest(real_select(room > 0, (reach - path.offset) * per_slope, none));
    return (struct passage){path, {depth_at(at->lattice, near), depth_at(at->lattice, far)}};
}

// With `deep`, adds to the moments the density times the weights, which lie `stride` apart.
// Otherwise adds the density times `factor` to those weights. Both switches are constants.
FORMULA void pass_formula(int formula, bool deep, const struct lattice_rays *at,
                          const struct component *component, const struct passage *passage,
                          double *weights, int stride, double factor, real *moments)
{
    real sums[MOMENT_COUNT] = {0};
    struct path path = passage->path;
    for (int t = passage->range.first; t < passage->range.end; t++) {
        double *place = weights + (ptrdiff_t)t * stride;
        real weight = deep ? real_load(place) : real_of(factor);
        if (!deep)
            sums[SUM_VALUE] = real_load(place);
        add_node(formula, sums, component, path,
                 (struct node){real_of(at->lattice->depths[t]), weight, real_of(-0.0), weight});
        if (!deep)
            real_store(place, sums[SUM_VALUE]);
    }
    if (deep)
        add_moments(formula, true, moments, component, at->rays, sums);
}

FORMULA void pass_component(bool deep, const struct lattice_rays *at,
                            const struct component *component, const struct passage *passage,
                            double *weights, int stride, double factor, real *moments)
{
    if (passage->range.first >= passage->range.end)
        return;
    if (component->formula == FORMULA_STREAM)
        pass_formula(FORMULA_STREAM, deep, at, component, passage, weights, stride, factor,
                     moments);
#define PASS_HALO(NAME, name, word)                                                                \
    if (component->formula == FORMULA_##NAME)                                                      \
        pass_formula(FORMULA_##NAME, deep, at, component, passage, weights, stride,                \
                     factor * component->halo.share, moments);
    HALOS(PASS_HALO)
}

static void total_moments(double *totals, const real *moments, double factor)
{
    for (int m = 0; m < MOMENT_COUNT; m++)
        totals[m] = factor * real_total(moments[m]);
}

static void integrate_on_lattice(const struct lattice *lattice, const struct component *component,
                                 double *totals)
{
    real moments[MOMENT_COUNT] = {0};
    for (int first = 0; first < lattice->ray_count; first += LANES) {
        struct lattice_rays at = lattice_rays_at(lattice, first);
        struct passage passage = passage_of(&at, component);
        pass_component(true, &at, component, &passage,
                       lattice->volume + lattice_place(lattice->depth_count, first), LATTICE_TILE,
                       0, moments);
    }
    if (component->formula != FORMULA_STREAM && component->halo.has_disk)
        disk_moments(moments, &component->halo, (real){lattice->disk_integral});
    total_moments(totals, moments, 1);
}

struct lattice_sums {
    real log2, disk, aux[AUX_MOMENT_COUNT];
};

// From the mixture's density at each depth, through its probability at each magnitude, to what a
// unit of density at each depth would add to the log-likelihood.
FORMULA void blur_and_return(const struct lattice_rays *at, const struct mixture *mixture,
                             double disk_factor, double aux_factor, const real *density, real *gain,
                             struct lattice_sums *sums)
{
    const struct lattice *lattice = at->lattice;
    size_t place = lattice_place(lattice->magnitude_count, at->first);
    for (int block = 0; block < lattice->magnitude_count / BLUR_ROWS; block++) {
        const struct blur_block *blur = &lattice->blur[block];
        real rows[BLUR_ROWS] = {0};
        for (int t = blur->first; t < blur->end; t++) {
#pragma GCC unroll 4
            for (int i = 0; i < BLUR_ROWS; i++)
                rows[i] = real_fma(real_of(blur->weights[t][i]), density[t], rows[i]);
        }
#pragma GCC unroll 4
        for (int i = 0; i < BLUR_ROWS; i++, place += LATTICE_TILE) {
            struct aux_moments aux = lattice->aux[block * BLUR_ROWS + i];
            real stars = real_load(lattice->stars + place), disk = real_load(lattice->disk + place);
            real probability =
                real_fma(real_of(disk_factor), disk, rows[i]) +
                aux_factor * aux_sum(aux, mixture->aux_a, mixture->aux_b, mixture->aux_c);
            sums->log2 = real_fma(stars, real_log2(probability), sums->log2);
            rows[i] = stars / probability;
            sums->disk = real_fma(rows[i], disk, sums->disk);
            sums->aux[0] = real_fma(rows[i], real_of(aux.of_1), sums->aux[0]);
            sums->aux[1] = real_fma(rows[i], real_of(aux.of_g), sums->aux[1]);
            sums->aux[2] = real_fma(rows[i], real_of(aux.of_g2), sums->aux[2]);
        }
        for (int t = blur->first; t < blur->end; t++) {
            real sum = gain[t];
#pragma GCC unroll 4
            for (int i = 0; i < BLUR_ROWS; i++)
                sum = real_fma(real_of(blur->weights[t][i]), rows[i], sum);
            gain[t] = sum;
        }
    }
}

static void sum_lattice(const struct lattice_batch *batch, size_t set)
{
    const struct lattice *lattice = batch->lattice;
    const struct component *components = batch->components + set * (size_t)batch->width;
    const struct mixture *mixture = &batch->mixtures[set];
    double *row = batch->sums + set * lattice_row(batch->width), factors[MAX_COMPONENTS] = {0};
    double *integrals = row + LATTICE_MOMENTS,
           *stars = integrals + (ptrdiff_t)batch->width * MOMENT_COUNT;
    for (int k = 0; k < batch->width; k++) {
        double *own = integrals + (ptrdiff_t)k * MOMENT_COUNT;
        integrate_on_lattice(lattice, &components[k], own);
        if (k == 0)
            *own += aux_sum(lattice->aux_integrals, mixture->aux_a, mixture->aux_b, mixture->aux_c);
        factors[k] = mixture->weights[k] / *own;
    }

    const struct halo *halo = &components[0].halo;
    double disk_factor = halo->has_disk ? factors[0] * halo->disk_share : 0;
    struct lattice_sums sums = {0};
    real moments[MAX_COMPONENTS][MOMENT_COUNT];
    memset(moments, 0, (size_t)batch->width * sizeof *moments);
    for (int first = 0; first < lattice->ray_count; first += LANES) {
        struct lattice_rays at = lattice_rays_at(lattice, first);
        struct passage passages[MAX_COMPONENTS];
        real density[MAX_LATTICE_DEPTHS], gain[MAX_LATTICE_DEPTHS];
        memset(density, 0, (size_t)lattice->depth_count * sizeof *density);
        memset(gain, 0, (size_t)lattice->depth_count * sizeof *gain);
        for (int k = 0; k < batch->width; k++)
            passages[k] = passage_of(&at, &components[k]);
        for (int k = 0; k < batch->width; k++)
            pass_component(false, &at, &components[k], &passages[k], (double *)density, LANES,
                           factors[k], NULL);
        blur_and_return(&at, mixture, disk_factor, factors[0], density, gain, &sums);
        for (int k = 0; k < batch->width; k++)
            pass_component(true, &at, &components[k], &passages[k], (double *)gain, LANES, 0,
                           moments[k]);
    }
    if (halo->has_disk)
        disk_moments(moments[0], halo, sums.disk);
    moments[0][MOMENT_VALUE] +=
        mixture->aux_a * sums.aux[2] + mixture->aux_b * sums.aux[1] + mixture->aux_c * sums.aux[0];
    row[LATTICE_LOG2] = real_total(sums.log2);
    for (int i = 0; i < AUX_MOMENT_COUNT; i++)
        row[LATTICE_AUX + i] = factors[0] * real_total(sums.aux[i]);
    for (int k = 0; k < batch->width; k++)
        total_moments(stars + (ptrdiff_t)k * MOMENT_COUNT, moments[k], factors[k]);
}

#endif
