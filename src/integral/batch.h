// What a backend sums for an integral. A job is a set of weighted rays, a set of weighted
// distances and some components; for each component its answer is
//
//     sum over rays and distances of ray weight * distance weight * density
//
// Jobs refer to the batch's arrays by index, so that a GPU can take them as they are.
#ifndef STARSIFT_INTEGRAL_BATCH_H
#define STARSIFT_INTEGRAL_BATCH_H

#include "base/error.h"
#include "integral/component.h"

// A place on one axis, in radians or kpc.
struct weighted_point {
    double place, weight;
};

struct angle_point {
    double cos, sin;
    double weight;
};

enum { MAX_JOB_RADII = MAX_CONVOLVE };

struct job {
    // Ray i pairs angles[first_mu + i / nu_count] with angles[first_nu + i % nu_count].
    int first_mu, first_nu, nu_count;
    int first_ray, ray_count;
    int first_radius, radius_count; // in order of distance, rising or falling
    int first_component;
};

struct batch {
    struct stripe_frame frame;
    const struct component *components;
    size_t component_count;
    int width; // components in each job
    int depth; // sums for each: 1, or MOMENT_COUNT for a gradient

    struct angle_point *angles;
    struct weighted_point *radii;
    struct job *jobs;
    double *sums; // the answers: a row for each job
    size_t angle_count, radius_count, job_count;
    size_t angle_capacity, radius_capacity, job_capacity, sum_capacity;
    double points; // densities to evaluate
};

static inline size_t batch_row(const struct batch *batch)
{
    return (size_t)batch->width * (size_t)batch->depth;
}

// Empties a batch, zeroed or used, for jobs of `width` of these components, at depth 1.
void batch_begin(struct batch *batch, const struct stripe_frame *frame,
                 const struct component *components, size_t component_count, int width);
void batch_free(struct batch *batch);

// Makes room for so many more of each, which the functions below then take for granted.
bool batch_reserve(struct batch *batch, size_t angles, size_t radii, size_t jobs,
                   struct starsift_error *error);

// These return the index of the first point added.
int batch_add_angles(struct batch *batch, const struct angle_point *points, int count);
int batch_add_radii(struct batch *batch, const struct weighted_point *points, int count);
void batch_add_job(struct batch *batch, struct job job);

#endif
