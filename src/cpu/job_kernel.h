// Sums one job of an integral. Each lane takes a ray.
#ifndef STARSIFT_CPU_JOB_KERNEL_H
#define STARSIFT_CPU_JOB_KERNEL_H

#include "cpu/integrand.h"
#include "integral/kahan.h"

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

static double chunk_stream_sum(const struct ray_chunk *chunk, const struct component *stream,
                               const struct weighted_point *points, int count)
{
    // The paths come first, so that their long chains of roots and divisions overlap.
    struct path paths[CHUNK_RAYS / LANES];
    for (int v = 0; v < chunk->vector_count; v++)
        paths[v] = stream_path(stream, chunk->rays[v]);
    struct nodes nodes = {.points = points, .count = count};
    vec sum = vec_of(0);
    for (int v = 0; v < chunk->vector_count; v++)
        sum = vec_fma(chunk->weights[v], sum_profile(PROFILE_STREAM, stream, paths[v], nodes), sum);
    return vec_total(sum) * STREAM_RESCALE;
}

static double chunk_background_sum(const struct ray_chunk *chunk, const struct component *halo,
                                   const struct weighted_point *points, int count)
{
    struct nodes nodes = {.points = points, .count = count};
    vec sum = vec_of(0);
    for (int v = 0; v < chunk->vector_count; v++) {
        vec along = sum_halo(halo, halo_path(halo, chunk->rays[v]), nodes);
        if (halo->halo.disk_share != 0)
            along += halo->halo.disk_share *
                     sum_profile(PROFILE_DISK, halo, disk_path(chunk->rays[v]), nodes);
        sum = vec_fma(chunk->weights[v], along, sum);
    }
    return vec_total(sum);
}

static void sum_job(const struct batch *batch, const struct job *job, double *sums)
{
    const struct component *components = &batch->components[job->first_component];
    const struct weighted_point *points = &batch->radii[job->first_radius];
    struct kahan totals[MAX_COMPONENTS];
    for (int k = 0; k < batch->width; k++)
        totals[k] = (struct kahan){0};
    for (int done = 0; done < job->ray_count; done += CHUNK_RAYS) {
        int left = job->ray_count - done;
        struct ray_chunk chunk;
        ray_chunk_init(&chunk, batch, job, job->first_ray + done,
                       left < CHUNK_RAYS ? left : CHUNK_RAYS);
        for (int k = 0; k < batch->width; k++)
            kahan_add(
                &totals[k],
                components[k].profile == PROFILE_STREAM
                    ? chunk_stream_sum(&chunk, &components[k], points, job->radius_count)
                    : chunk_background_sum(&chunk, components + k, points, job->radius_count));
    }
    for (int k = 0; k < batch->width; k++)
        sums[k] = kahan_total(totals[k]);
}

#endif
