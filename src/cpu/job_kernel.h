// Sums the formulas along rays, one in each lane, and over the rays of one job of an integral.
#ifndef STARSIFT_CPU_JOB_KERNEL_H
#define STARSIFT_CPU_JOB_KERNEL_H

#include "base/kahan.h"
#include "cpu/cpu.h"
#include "cpu/vector.h"
#include "model/formulas.h"

// Stream densities are summed 2^256 times too large. What was raised to the least power then
// underflows to a true zero as the sum is scaled back, just where a plain exp would.
#define STREAM_HEADROOM 256
#define STREAM_RESCALE 0x1p-256

// The nodes to sum over. With spreads, each lane's weights are shaded by 2^(-sharpness * spread).
struct nodes {
    const struct weighted_point *points;
    int count;
    const double *spreads;
    real sharpness;
};

FORMULA void sum_nodes(int formula, bool shaded, real *sums, const struct component *component,
                       struct path path, struct nodes nodes)
{
    for (int j = 0; j < nodes.count; j++) {
        real weight = real_of(nodes.points[j].weight);
        real shade = shaded ? -nodes.sharpness * nodes.spreads[j] : real_of(-0.0);
        struct node node = {real_of(nodes.points[j].place), weight, shade,
                            shaded ? weight * real_exp2_in_range(shade) : weight};
        add_node(formula, sums, component, path, node);
    }
}

// `formula` and `deep` are constants. A stream's moments are still to be rescaled.
FORMULA void add_formula(int formula, bool deep, real *moments, const struct component *component,
                         struct rays rays, struct path path, struct nodes nodes)
{
    real sums[MOMENT_COUNT] = {0};
    if (nodes.spreads)
        sum_nodes(formula, true, sums, component, path, nodes);
    else
        sum_nodes(formula, false, sums, component, path, nodes);
    add_moments(formula, deep, moments, component, rays, sums);
}

FORMULA void add_halo(bool deep, real *moments, const struct component *halo, struct rays rays,
                      struct path path, struct nodes nodes)
{
#define ADD_HALO(NAME, name, word)                                                                 \
    if (halo->formula == FORMULA_##NAME)                                                           \
        add_formula(FORMULA_##NAME, deep, moments, halo, rays, path, nodes);
    HALOS(ADD_HALO)
}

enum { CHUNK_RAYS = 256 }; // few enough to stay in the first cache

// Rays worked out ahead. The last vector is filled up with copies that weigh nothing.
struct ray_chunk {
    int vector_count;
    struct rays rays[CHUNK_RAYS / LANES];
    real weights[CHUNK_RAYS / LANES];
};

static void ray_chunk_init(struct ray_chunk *chunk, const struct batch *batch,
                           const struct job *job, int first_ray, int count)
{
    double x[CHUNK_RAYS], y[CHUNK_RAYS], z[CHUNK_RAYS], weights[CHUNK_RAYS];
    const struct angle_point *mu = &batch->angles[job->first_mu + first_ray / job->nu_count];
    const struct angle_point *nus = &batch->angles[job->first_nu];
    int i = 0;
    for (int n = first_ray % job->nu_count; i < count; n = 0, mu++) {
        for (; n < job->nu_count && i < count; n++, i++) {
            x[i] = mu->cos * nus[n].cos;
            y[i] = mu->sin * nus[n].cos;
            z[i] = nus[n].sin;
            weights[i] = mu->weight * nus[n].weight;
        }
    }
    for (; i % LANES != 0; i++) {
        x[i] = x[0];
        y[i] = y[0];
        z[i] = z[0];
        weights[i] = 0;
    }
    chunk->vector_count = i / LANES;
    for (int v = 0, at = 0; at < i; v++, at += LANES) {
        struct rays on_sphere = {real_load(x + at), real_load(y + at), real_load(z + at)};
        chunk->rays[v] =
            rays_in_frame(on_sphere, batch->frame.mu_0, batch->frame.mu_90, batch->frame.pole);
        chunk->weights[v] = real_load(weights + at);
    }
}

// Adds one component's moments over the chunk to their totals.
FORMULA void add_chunk(bool deep, const struct ray_chunk *chunk, const struct component *component,
                       struct nodes nodes, struct kahan *totals)
{
    // The paths come first, so that their long chains of roots and divisions overlap.
    bool is_stream = component->formula == FORMULA_STREAM;
    struct path paths[CHUNK_RAYS / LANES];
    for (int v = 0; v < chunk->vector_count; v++)
        paths[v] = is_stream ? stream_path(component, chunk->rays[v], real_of(STREAM_HEADROOM))
                             : halo_path(component, chunk->rays[v]);

    int depth = deep ? MOMENT_COUNT : 1;
    real sums[MOMENT_COUNT] = {0};
    for (int v = 0; v < chunk->vector_count; v++) {
        struct rays rays = chunk->rays[v];
        real moments[MOMENT_COUNT] = {0};
        if (is_stream)
            add_formula(FORMULA_STREAM, deep, moments, component, rays, paths[v], nodes);
        else
            add_halo(deep, moments, component, rays, paths[v], nodes);
        if (!is_stream && component->halo.has_disk)
            add_formula(FORMULA_DISK, deep, moments, component, rays, disk_path(rays), nodes);
        for (int m = 0; m < depth; m++)
            sums[m] = real_fma(chunk->weights[v], moments[m], sums[m]);
    }
    for (int m = 0; m < depth; m++)
        kahan_add(&totals[m], real_total(sums[m]) * (is_stream ? STREAM_RESCALE : 1));
}

static void sum_job(const struct batch *batch, const struct job *job, double *sums)
{
    const struct component *components = &batch->components[job->first_component];
    struct nodes nodes = {.points = &batch->radii[job->first_radius], .count = job->radius_count};
    struct kahan totals[MAX_COMPONENTS * MOMENT_COUNT];
    memset(totals, 0, batch_row(batch) * sizeof *totals);
    for (int done = 0; done < job->ray_count; done += CHUNK_RAYS) {
        int left = job->ray_count - done;
        struct ray_chunk chunk;
        ray_chunk_init(&chunk, batch, job, job->first_ray + done,
                       left < CHUNK_RAYS ? left : CHUNK_RAYS);
        for (size_t k = 0; k < (size_t)batch->width; k++) {
            if (batch->depth > 1)
                add_chunk(true, &chunk, &components[k], nodes, &totals[k * MOMENT_COUNT]);
            else
                add_chunk(false, &chunk, &components[k], nodes, &totals[k]);
        }
    }
    for (size_t i = 0; i < batch_row(batch); i++)
        sums[i] = kahan_total(totals[i]);
}

#endif
