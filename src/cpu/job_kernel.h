// Sums one job of an integral. Each lane takes a ray.
#ifndef STARSIFT_CPU_JOB_KERNEL_H
#define STARSIFT_CPU_JOB_KERNEL_H

#include "base/kahan.h"
#include "cpu/integrand.h"

enum { CHUNK_RAYS = 256 }; // few enough to stay in the first cache

// Rays worked out ahead. The last vector is filled up with copies that weigh nothing.
struct ray_chunk {
    int vector_count;
    struct rays rays[CHUNK_RAYS / LANES];
    vec weights[CHUNK_RAYS / LANES];
};

INLINE struct rays rays_in_frame(const struct stripe_frame *frame, struct rays on_sphere)
{
    struct vector a = frame->mu_0, b = frame->mu_90, c = frame->pole;
    vec x = rays_dot(on_sphere, (struct vector){a.x, b.x, c.x});
    vec y = rays_dot(on_sphere, (struct vector){a.y, b.y, c.y});
    vec z = rays_dot(on_sphere, (struct vector){a.z, b.z, c.z});
    // The length is 1 to eleven digits, so one step of Newton's method normalises it.
    vec shrink = vec_fma(vec_fma(x, x, vec_fma(y, y, z * z)), vec_of(-0.5), vec_of(1.5));
    return (struct rays){x * shrink, y * shrink, z * shrink};
}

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
        struct rays on_sphere = {vec_load(x + at), vec_load(y + at), vec_load(z + at)};
        chunk->rays[v] = rays_in_frame(&batch->frame, on_sphere);
        chunk->weights[v] = vec_load(weights + at);
    }
}

// Adds one component's moments over the chunk to their totals.
INLINE void add_chunk(bool deep, const struct ray_chunk *chunk, const struct component *component,
                      struct nodes nodes, struct kahan *totals)
{
    // The paths come first, so that their long chains of roots and divisions overlap.
    bool is_stream = component->profile == PROFILE_STREAM;
    struct path paths[CHUNK_RAYS / LANES];
    for (int v = 0; v < chunk->vector_count; v++)
        paths[v] = is_stream ? stream_path(component, chunk->rays[v])
                             : halo_path(component, chunk->rays[v]);

    int depth = deep ? MOMENT_COUNT : 1;
    vec sums[MOMENT_COUNT] = {0};
    for (int v = 0; v < chunk->vector_count; v++) {
        struct rays rays = chunk->rays[v];
        vec moments[MOMENT_COUNT] = {0};
        if (is_stream)
            add_stream_sums(deep, component, rays, paths[v], nodes, moments);
        else
            add_halo_sums(deep, component, rays, paths[v], nodes, moments);
        if (!is_stream && component->halo.has_disk)
            add_disk_moments(component,
                             sum_profile(PROFILE_DISK, false, NULL, disk_path(rays), nodes).value,
                             moments);
        for (int m = 0; m < depth; m++)
            sums[m] = vec_fma(chunk->weights[v], moments[m], sums[m]);
    }
    for (int m = 0; m < depth; m++)
        kahan_add(&totals[m], vec_total(sums[m]) * (is_stream ? STREAM_RESCALE : 1));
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
