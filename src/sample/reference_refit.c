// Expectation and maximisation, in which each cloud is held towards what it was.
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "sample/reference.h"

enum { ITERATIONS = 8 };

// In draws for each dimension.
static const double inertia = 1.5; // what a cloud's old shape counts for, besides its experience
static const double crowded = 10;  // a cloud with more is split

static const double memory = 0.5;     // of its experience, from one refit to the next
static const double even_share = 0.2; // of the weight, so that no cloud is starved of draws

struct refit {
    struct reference *reference, old;
    const struct weighted_draw *points;
    size_t count;
    double *shares;           // MAX_CLOUDS for each point
    double draws[MAX_CLOUDS]; // of each cloud
};

static void copy_cloud(struct cloud *to, const struct cloud *from, int n)
{
    to->log_weight = from->log_weight;
    to->experience = from->experience;
    memcpy(to->mean, from->mean, (size_t)n * (size_t)(1 + n) * sizeof *to->mean);
}

static void expect(void *context, size_t i)
{
    struct refit *refit = context;
    (void)reference_log_density(refit->reference, refit->points[i].point,
                                refit->shares + i * MAX_CLOUDS, NULL);
}

static double weight_in(const struct refit *refit, size_t point, size_t cloud)
{
    double share = refit->shares[point * MAX_CLOUDS + cloud];
    return share > 1e-4 ? share * refit->points[point].weight : 0;
}

static void add_scatter(double *matrix, int n, double weight, const double *point,
                        const double *mean)
{
    double offset[MAX_PARAMETERS];
    for (ptrdiff_t i = 0; i < n; i++) {
        offset[i] = point[i] - mean[i];
        add_multiple(matrix + i * n, weight * offset[i], offset, i + 1);
    }
}

// To a multiple of the cloud's.
static void set_covariance(double *matrix, int n, double factor, const struct cloud *cloud)
{
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j <= i; j++)
            matrix[i * n + j] =
                factor * dot_product(cloud->factor + i * n, cloud->factor + j * n, j + 1);
}

static void maximise(void *context, size_t index)
{
    struct refit *refit = context;
    struct cloud *cloud = &refit->reference->clouds[index];
    const struct cloud *old = &refit->old.clouds[index];
    int n = refit->old.dimension;
    double draws = 0, held = inertia * n + old->experience, mean_inertia = 2 + old->experience;
    for (int i = 0; i < n; i++)
        cloud->mean[i] = mean_inertia * old->mean[i];
    for (size_t i = 0; i < refit->count; i++) {
        double weight = weight_in(refit, i, index);
        draws += weight;
        if (weight > 0)
            add_multiple(cloud->mean, weight, refit->points[i].point, n);
    }
    for (int i = 0; i < n; i++)
        cloud->mean[i] /= draws + mean_inertia;
    set_covariance(cloud->factor, n, held / (draws + held), old);
    for (size_t i = 0; i < refit->count; i++)
        if (weight_in(refit, i, index) > 0)
            add_scatter(cloud->factor, n, weight_in(refit, i, index) / (draws + held),
                        refit->points[i].point, cloud->mean);
    if (cholesky_factorise(cloud->factor, n, 0) >= 0)
        copy_cloud(cloud, old, n);
    refit->draws[index] = draws;
}

// Along its longest axis, where a ridge has the most room to bend.
static void split(struct reference *reference, struct cloud *cloud)
{
    const double parting = 0.7; // standard deviations
    int n = reference->dimension;
    double axis[MAX_PARAMETERS];
    for (int i = 0; i < n; i++)
        axis[i] = 1;
    for (int iteration = 0; iteration < 20; iteration++) {
        upper_multiply(cloud->factor, n, axis);
        double length = sqrt(dot_product(axis, axis, n));
        for (int i = 0; i < n; i++)
            axis[i] /= length;
        lower_multiply(cloud->factor, n, axis);
    }
    struct cloud *twin = &reference->clouds[reference->count++];
    cloud->log_weight -= M_LN2;
    cloud->experience = 0;
    copy_cloud(twin, cloud, n);
    add_multiple(cloud->mean, parting, axis, n);
    add_multiple(twin->mean, -parting, axis, n);
}

static void split_crowded(struct refit *refit)
{
    struct reference *reference = refit->reference;
    for (int count = reference->count; reference->count < MAX_CLOUDS;) {
        int fullest = 0;
        for (int i = 0; i < count; i++)
            fullest = refit->draws[i] > refit->draws[fullest] ? i : fullest;
        if (refit->draws[fullest] < crowded * reference->dimension)
            break;
        refit->draws[fullest] = 0;
        split(reference, &reference->clouds[fullest]);
    }
    reference_finish(reference);
}

static void iterate(struct refit *refit, const struct posterior *posterior, int iterations)
{
    struct reference *reference = refit->reference;
    for (int i = 0; i < reference->count; i++)
        copy_cloud(&refit->old.clouds[i], &reference->clouds[i], reference->dimension);
    for (; iterations > 0; iterations--) {
        posterior_run(posterior, expect, refit, refit->count, WALKER_GRAIN);
        posterior_run(posterior, maximise, refit, (size_t)reference->count, 1);
        double total = 1;
        for (int i = 0; i < reference->count; i++)
            total += refit->draws[i];
        for (int i = 0; i < reference->count; i++)
            reference->clouds[i].log_weight =
                log(refit->draws[i] / total + even_share / reference->count);
        reference_finish(reference);
    }
}

bool reference_refit(struct reference *reference, const struct posterior *posterior,
                     const struct weighted_draw *points, size_t count, struct starsift_error *error)
{
    struct refit refit = {reference, .points = points, .count = count,
                          .shares = allocate(count * MAX_CLOUDS, sizeof(double), error)};
    bool has_room = refit.shares && reference_init(&refit.old, reference->dimension, error);
    if (has_room) {
        iterate(&refit, posterior, 2);
        split_crowded(&refit);
        iterate(&refit, posterior, ITERATIONS);
        for (int i = 0; i < reference->count; i++)
            reference->clouds[i].experience =
                memory * (reference->clouds[i].experience + refit.draws[i]);
    }
    reference_free(&refit.old);
    free(refit.shares);
    return has_room;
}
