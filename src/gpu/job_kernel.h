// Sums the formulas along a thread's rays, and over the jobs of an integral. Threads lie over the
// mu-nu plane within one job, such as one r step of the grid, and loop over its nodes. docs/gpu.md
// has the layouts that this one was measured against.
#ifndef STARSIFT_GPU_JOB_KERNEL_H
#define STARSIFT_GPU_JOB_KERNEL_H

#include "base/kahan.h"

#define NODE_SPACE LOCAL
#include "gpu/node_loop.h"

enum { STAGED_NODES = 128 }; // that a warp holds in shared memory

// How near the nodes come to a path's closest point, to within a few units.
DEVICE SCALAR nearest_along(SCALAR slope, SCALAR offset, const struct nodes *nodes)
{
    const SCALAR dense_step = 5;
    SCALAR first = fma(slope, nodes->points[0].place, offset);
    SCALAR last = fma(slope, nodes->points[nodes->count - 1].place, offset);
    SCALAR nearest = fmin(fabs(first), fabs(last));
    if (first * last > 0)
        return nearest;
    if (fabs(last - first) < dense_step * (SCALAR)nodes->count)
        return 0;
#pragma unroll 1
    for (int j = 0; j < nodes->count; j++)
        nearest = fmin(nearest, fabs(fma(slope, nodes->points[j].place, offset)));
    return nearest;
}

#ifdef LANES_CHOOSE_TOGETHER

DEVICE struct node_span span_between(float near, float far, const struct nodes *nodes)
{
    struct node_span span = {0, 0};
#pragma unroll
    for (int start = 0; start < STAGED_NODES; start += WARP_LANES) {
        int j = start + lane_slot(0);
        float s = j < nodes->count ? (float)nodes->points[j].place : NAN;
        unsigned inside = __ballot_sync(~0U, s >= near && s <= far);
        span.first = span.count == 0 ? start + __ffs((int)inside) - 1 : span.first;
        span.count += __popc((int)inside);
    }
    return span;
}

#else

// How many nodes come before that distance.
DEVICE int nodes_before(SCALAR s, bool is_rising, const struct nodes *nodes)
{
    int count = 0;
    for (int step = STAGED_NODES; step > 0; step /= 2)
        if (count + step <= nodes->count &&
            (nodes->points[count + step - 1].place < s) == is_rising)
            count += step;
    return count;
}

DEVICE struct node_span span_between(float near, float far, const struct nodes *nodes)
{
    bool is_rising = nodes->points[0].place <= nodes->points[nodes->count - 1].place;
    int first = nodes_before(is_rising ? near : far, is_rising, nodes);
    return (struct node_span){first,
                              nodes_before(is_rising ? far : near, is_rising, nodes) - first};
}

#endif

// The run of nodes that lie between the two distances, of any lane that chooses with this one.
DEVICE struct nodes nodes_between(float near, float far, struct nodes nodes)
{
    const float margin = 1e-5F; // relative, for rounding
    struct node_span span = span_between(-lanes_greatest(-near) * (1 - margin),
                                         lanes_greatest(far) * (1 + margin), &nodes);
    nodes.points += span.count > 0 ? span.first : 0;
    nodes.count = max(span.count, 0);
    return nodes;
}

// Those at which a stream is above 2^-bits on any of the rays.
DEVICE struct nodes nodes_of_stream(struct path path, float bits, struct nodes nodes)
{
    float near = INFINITY, far = 0;
    EACH_RAY (i) {
        float reach = float_root(bits - (float)RAY(path.miss2, i)); // NaN if it never is
        float offset = (float)RAY(path.offset, i),
              per_slope = float_inverse((float)RAY(path.slope, i));
        near = fmin(near, (-reach - offset) * per_slope);
        far = fmax(far, (reach - offset) * per_slope);
    }
    return nodes_between(near, far, nodes);
}

// The same for the disk, which is below 2^-((climb + slope) s + offset).
DEVICE struct nodes nodes_of_disk(struct path path, float bits, struct nodes nodes)
{
    float far = 0;
    EACH_RAY (i)
        far = fmax(far, (bits - (float)RAY(path.offset, i)) *
                            float_inverse((float)(RAY(path.climb, i) + RAY(path.slope, i))));
    return nodes_between(-1, far, nodes);
}

// No less than log2 of the size of x, and no more than 1 too much.
DEVICE int bits_of(double x)
{
    return (high_word(x) >> 20 & 0x7ff) - 1022;
}

// clang-format off
DEVICE wide wide_of_each(const int *numbers) { FOR_RAYS(wide, numbers[i]); }
DEVICE wide scaled_down(wide x, const int *powers) { FOR_RAYS(wide, ldexp(RAY(x, i), -powers[i])); }
// clang-format on

DEVICE void add_formula(int formula, bool deep, wide *moments, const struct component *component,
                        struct rays rays, struct nodes nodes, float bits)
{
    struct path path = formula == FORMULA_DISK     ? disk_path(rays)
                       : formula == FORMULA_STREAM ? stream_path(component, rays, wide_of(0))
                                                   : halo_path(component, rays);
    int headroom[LANE_RAYS] = {0};
    if (formula == FORMULA_STREAM && !deep && bits > 0)
        nodes = nodes_of_stream(path, bits, nodes);
    if (formula == FORMULA_DISK && bits > 0)
        nodes = nodes_of_disk(path, bits, nodes);
    if (nodes.count == 0)
        return;
    if (formula == FORMULA_STREAM) {
        EACH_RAY (i) {
            SCALAR nearest = nearest_along(RAY(path.slope, i), RAY(path.offset, i), &nodes);
            headroom[i] = stream_headroom(fma(nearest, nearest, RAY(path.miss2, i)));
        }
        path = stream_path(component, rays, wide_of_each(headroom));
    }
    real sums[MOMENT_COUNT] = {0};
    sum_nodes((struct loop){formula, false, deep ? 1 : NODE_GROUP}, sums, component, path, &nodes);
    wide totals[MOMENT_COUNT];
#pragma unroll
    for (int m = 0; m < MOMENT_COUNT; m++)
        totals[m] =
            formula == FORMULA_STREAM ? scaled_down(widened(sums[m]), headroom) : widened(sums[m]);
    add_moments(formula, deep, moments, component, rays, totals);
}

// `weight` is that of all the nodes.
DEVICE void add_component(bool deep, wide *moments, const struct component *component,
                          struct rays rays, struct nodes nodes, float weight, float negligible_bits)
{
    if (component->formula == FORMULA_STREAM) {
        add_formula(FORMULA_STREAM, deep, moments, component, rays, nodes, negligible_bits);
        return;
    }
#define ADD_HALO(NAME, name, word)                                                                 \
    if (component->formula == FORMULA_##NAME)                                                      \
        add_formula(FORMULA_##NAME, deep, moments, component, rays, nodes, 0);
    HALOS(ADD_HALO)
    if (!component->halo.has_disk)
        return;
    float bits = 0;
    if (!deep && negligible_bits > 0) {
        int least_halo = bits_of(INFINITY);
        EACH_RAY (i)
            least_halo = min(least_halo, bits_of(RAY(moments[MOMENT_VALUE], i)) - 1);
        bits = negligible_bits + (float)(bits_of(component->halo.disk_share * weight) - least_halo);
        bits = fmax(bits, 1.0F);
    }
    add_formula(FORMULA_DISK, false, moments, component, rays, nodes, bits);
}

// clang-format off
DEVICE wide cosines(const struct angle_point *angles) { FOR_RAYS(wide, angles[i].cos); }
DEVICE wide sines(const struct angle_point *angles) { FOR_RAYS(wide, angles[i].sin); }
DEVICE wide weights_of(const struct angle_point *angles) { FOR_RAYS(wide, angles[i].weight); }
// clang-format on

// Past the job's end, its first ray stands in with no weight.
DEVICE struct rays job_rays(const struct job_launch *launch, GLOBAL const struct job *job,
                            GLOBAL const struct angle_point *angles, int slice, wide *weights)
{
    struct angle_point mu[LANE_RAYS], nu[LANE_RAYS];
    EACH_RAY (i) {
        int index = slice * SLICE_RAYS + lane_slot(i);
        unsigned number = job->first_ray + (index < job->ray_count ? index : 0);
        mu[i] = angles[job->first_mu + number / job->nu_count];
        nu[i] = angles[job->first_nu + number % job->nu_count];
        mu[i].weight = index < job->ray_count ? mu[i].weight : 0;
    }
    *weights = weights_of(mu) * weights_of(nu);
    struct rays on_sphere = {cosines(mu) * cosines(nu), sines(mu) * cosines(nu), sines(nu)};
    return rays_in_frame(on_sphere, launch->mu_0, launch->mu_90, launch->pole);
}

#define JOB_BUFFERS                                                                                \
    GLOBAL const struct component *components, GLOBAL const struct angle_point *angles,            \
        GLOBAL const struct weighted_point *radii, GLOBAL const struct job *jobs,                  \
        GLOBAL double *slice_sums

// Block (x, y) takes slice y of the x-th few jobs.
DEVICE void sum_slice(bool deep, struct warp warp, LOCAL struct point *points,
                      const struct job_launch *launch, JOB_BUFFERS)
{
    real_init();
    int index = block_column() * BLOCK_WARPS + warp_in_block(), slice = block_row();
    GLOBAL const struct job *job = jobs + launch->first_job + index;
    if (index >= launch->job_count || slice * SLICE_RAYS >= job->ray_count)
        return;
    wide weights;
    struct rays rays = job_rays(launch, job, angles, slice, &weights);
    int depth = deep ? MOMENT_COUNT : 1;
    GLOBAL double *sums =
        slice_sums + (size_t)(index * launch->slices_per_job + slice) * launch->width * depth;
#pragma unroll 1
    for (int first = 0; first < job->radius_count; first += STAGED_NODES) {
        struct nodes nodes = {points, min(job->radius_count - first, (int)STAGED_NODES), 0,
                              real_of(0)};
        GLOBAL const struct weighted_point *from = radii + job->first_radius + first;
        float weight = 0;
        warp_sync();
        for (int j = lane_slot(0); j < nodes.count; j += WARP_LANES) {
            points[j] = (struct point){(SCALAR)from[j].place, (SCALAR)from[j].weight};
            weight += fabs((float)points[j].weight);
        }
        weight = warp_total(warp, weight);
        warp_sync();
#pragma unroll 1
        for (int k = 0; k < launch->width; k++) {
            wide moments[MOMENT_COUNT] = {0};
            FOR_FORMULAS(struct component, component, &components[job->first_component + k]);
            add_component(deep, moments, component, rays, nodes, weight,
                          launch->negligible_bits[k]);
#pragma unroll
            for (int m = 0; m < MOMENT_COUNT; m++)
                if (m < depth)
                    warp_store_total(warp, &sums[k * depth + m], weights, moments[m], first > 0);
        }
    }
}

KERNEL RESIDENT(4) sum_slices(const struct job_launch launch, JOB_BUFFERS)
{
    SHARED struct point staged[BLOCK_WARPS][STAGED_NODES];
    DECLARE_WARP(warp);
    sum_slice(false, warp, staged[warp_in_block()], &launch, components, angles, radii, jobs,
              slice_sums);
}

#ifndef REAL_IS_SINGLE

KERNEL RESIDENT(2) sum_deep_slices(const struct job_launch launch, JOB_BUFFERS)
{
    SHARED struct point staged[BLOCK_WARPS][STAGED_NODES];
    DECLARE_WARP(warp);
    sum_slice(true, warp, staged[warp_in_block()], &launch, components, angles, radii, jobs,
              slice_sums);
}

// A thread for each of a job's sums adds up the slices, in order, by Kahan's method.
KERNEL add_slices(const struct job_launch launch, GLOBAL const struct job *jobs,
                  GLOBAL const double *slice_sums, GLOBAL double *sums)
{
    int row = launch.width * launch.depth;
    int index = block_column() * BLOCK_THREADS + thread_in_block();
    if (index >= launch.job_count * row)
        return;
    int job = index / row, at = job * launch.slices_per_job * row + index % row;
    struct kahan total = {0, 0};
    for (int ray = 0; ray < jobs[launch.first_job + job].ray_count; ray += SLICE_RAYS, at += row)
        kahan_add(&total, slice_sums[at]);
    sums[(size_t)launch.first_job * row + index] = kahan_total(total);
}

#endif

#endif
