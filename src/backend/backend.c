#include "backend/backend.h"

#include <stdlib.h>
#include <string.h>

const char *const precision_names[] = {"double", "single", NULL};
const char *const simd_names[] = {"auto", "portable", "avx2", "avx512", "neon", NULL};

void batch_begin(struct batch *batch, const struct stripe_frame *frame,
                 const struct component *components, size_t component_count, int width)
{
    batch->frame = *frame;
    batch->components = components;
    batch->component_count = component_count;
    batch->width = width;
    batch->depth = 1;
    memset(batch->negligible_bits, 0, sizeof batch->negligible_bits);
    batch->angle_count = batch->radius_count = batch->job_count = 0;
    batch->points = 0;
}

void batch_free(struct batch *batch)
{
    free(batch->angles);
    free(batch->radii);
    free(batch->jobs);
    free(batch->sums);
    *batch = (struct batch){0};
}

bool batch_reserve(struct batch *batch, size_t angles, size_t radii, size_t jobs,
                   struct starsift_error *error)
{
    jobs += batch->job_count;
    return RESERVE(batch->angles, batch->angle_capacity, batch->angle_count + angles, error) &&
           RESERVE(batch->radii, batch->radius_capacity, batch->radius_count + radii, error) &&
           RESERVE(batch->jobs, batch->job_capacity, jobs, error) &&
           RESERVE(batch->sums, batch->sum_capacity, jobs * batch_row(batch), error);
}

int batch_add_angles(struct batch *batch, const struct angle_point *points, int count)
{
    size_t first = batch->angle_count;
    memcpy(batch->angles + first, points, (size_t)count * sizeof *points);
    batch->angle_count += (size_t)count;
    return (int)first;
}

int batch_add_radii(struct batch *batch, const struct weighted_point *points, int count)
{
    size_t first = batch->radius_count;
    memcpy(batch->radii + first, points, (size_t)count * sizeof *points);
    batch->radius_count += (size_t)count;
    return (int)first;
}

void batch_add_job(struct batch *batch, struct job job)
{
    batch->jobs[batch->job_count++] = job;
    batch->points += (double)job.ray_count * job.radius_count * batch->width;
}

bool batch_append(struct batch *batch, const struct batch *other, struct starsift_error *error)
{
    if (other->job_count == 0)
        return true;
    if (!batch_reserve(batch, other->angle_count, other->radius_count, other->job_count, error))
        return false;
    int angles = batch_add_angles(batch, other->angles, (int)other->angle_count);
    int radii = batch_add_radii(batch, other->radii, (int)other->radius_count);
    struct job *job = batch->jobs + batch->job_count;
    for (size_t i = 0; i < other->job_count; i++, job++) {
        *job = other->jobs[i];
        job->first_mu += angles;
        job->first_nu += angles;
        job->first_radius += radii;
    }
    batch->job_count += other->job_count;
    batch->points += other->points;
    return true;
}
