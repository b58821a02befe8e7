// The first clouds: Levenberg and Marquardt's method takes each seed to its peak in the chart.
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "sample/reference.h"

enum { ITERATIONS = 20, DAMPINGS = 8 };

static const double step_size = 2e-3;      // in the chart; long enough for a GPU's single precision
static const double least_gain = 0.02;     // in ln of the density
static const double least_curvature = 0.5; // the prior's is about 1
static const double weight_margin = 12;    // in ln; a lighter peak is not worth a cloud

struct ascent {
    struct posterior *posterior;
    enum stage stage;
    int n;
    struct probe here, *probes, **list;
    double *curvature, *factor;
};

static bool probe_all(struct ascent *ascent, int count, struct starsift_error *error)
{
    return posterior_probe(ascent->posterior, ascent->stage, PROBE_REPELLED, ascent->list,
                           (size_t)count, error);
}

static double room_at(const struct ascent *ascent, int i)
{
    return chart_room(&ascent->posterior->chart, ascent->here.point, i);
}

static bool measure_curvature(struct ascent *ascent, struct starsift_error *error)
{
    int n = ascent->n;
    struct probe *probes = ascent->probes;
    double steps[MAX_PARAMETERS];
    for (int i = 0; i < n; i++) {
        steps[i] = fmin(step_size, room_at(ascent, i) / 5);
        probes[i] = probes[n + i] = ascent->here;
        probes[i].point[i] -= steps[i];
        probes[n + i].point[i] += steps[i];
    }
    if (!probe_all(ascent, 2 * n, error))
        return false;
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            ascent->curvature[i * n + j] = (probes[i].gradient[j] - probes[n + i].gradient[j] +
                                            probes[j].gradient[i] - probes[n + j].gradient[i]) /
                                           (2 * (steps[i] + steps[j]));
    return true;
}

static bool factorise(struct ascent *ascent, double damping)
{
    int n = ascent->n;
    memcpy(ascent->factor, ascent->curvature, (size_t)n * (size_t)n * sizeof(double));
    for (int i = 0; i < n; i++)
        ascent->factor[i * n + i] += damping;
    return cholesky_factorise(ascent->factor, n, 0) < 0;
}

// What must be added to the curvature for it to be least_curvature or more in every direction.
static double least_damping(struct ascent *ascent)
{
    double damping = 0;
    while (damping < 1e30 && !factorise(ascent, damping - least_curvature))
        damping = 1.5 * damping + least_curvature;
    return damping;
}

// Tries several dampings at once, and takes the best step.
static bool take_step(struct ascent *ascent, double *gain, struct starsift_error *error)
{
    int n = ascent->n;
    double least = least_damping(ascent), before = ascent->here.log_density;
    for (int i = 0; i < DAMPINGS; i++) {
        double step[MAX_PARAMETERS];
        memcpy(step, ascent->here.gradient, sizeof step);
        (void)factorise(ascent, least + pow(5, i) - 1);
        lower_solve(ascent->factor, n, step);
        upper_solve(ascent->factor, n, step);
        ascent->probes[i] = ascent->here;
        for (int j = 0; j < n; j++)
            ascent->probes[i].point[j] +=
                ascent->posterior->chart.kinds[j] == COORDINATE_SHARE &&
                        step[j] * ascent->here.point[j] > 0
                    ? copysign(fmin(fabs(step[j]), 0.8 * room_at(ascent, j)), step[j])
                    : step[j];
    }
    if (!probe_all(ascent, DAMPINGS, error))
        return false;
    for (int i = 0; i < DAMPINGS; i++)
        if (ascent->probes[i].log_density > ascent->here.log_density)
            ascent->here = ascent->probes[i];
    *gain = ascent->here.log_density - before;
    return true;
}

// Gives the cloud the ln of the peak's mass as its weight; -inf if there is no peak.
static bool ascend(struct ascent *ascent, const union parameters *seed, struct cloud *cloud,
                   struct starsift_error *error)
{
    int n = ascent->n;
    const struct objective *objective = &ascent->posterior->objective;
    cloud->log_weight = -INFINITY;
    cloud->experience = 0;
    chart_point(&ascent->posterior->chart, seed, ascent->probes->point);
    if (!probe_all(ascent, 1, error))
        return false;
    ascent->here = *ascent->probes;
    if (ascent->here.log_density == -INFINITY)
        return true;
    double gain = INFINITY;
    for (int i = 0; i < ITERATIONS && gain > least_gain && !objective->is_stopped; i++)
        if (!measure_curvature(ascent, error) || !take_step(ascent, &gain, error))
            return false;
    if (objective->is_stopped || !factorise(ascent, least_damping(ascent)))
        return true;
    memcpy(cloud->mean, ascent->here.point, (size_t)n * sizeof *cloud->mean);
    cholesky_invert(ascent->factor, n, cloud->factor);
    if (cholesky_factorise(cloud->factor, n, 0) >= 0)
        return true;
    cloud->log_weight = ascent->here.log_density;
    for (int i = 0; i < n; i++)
        cloud->log_weight += log(cloud->factor[i * n + i]);
    return true;
}

static bool is_new(const struct reference *reference, const struct cloud *cloud)
{
    double white[MAX_PARAMETERS];
    for (const struct cloud *other = reference->clouds; other < cloud; other++) {
        cloud_whiten(other, reference->dimension, cloud->mean, white);
        if (dot_product(white, white, reference->dimension) < 1)
            return false;
    }
    return true;
}

// Laplace's weights may be far off, so they are evened out. The prior reaches whatever they miss.
static void add_prior(struct reference *reference, double heaviest)
{
    int n = reference->dimension;
    for (int i = 0; i < reference->count; i++)
        reference->clouds[i].log_weight = (reference->clouds[i].log_weight - heaviest) / 3;
    struct cloud *prior = &reference->clouds[reference->count++];
    prior->log_weight = -3;
    prior->experience = 0;
    memset(prior->mean, 0, (size_t)n * (size_t)(1 + n) * sizeof *prior->mean);
    for (int i = 0; i < n; i++)
        prior->factor[i * n + i] = 1;
    reference_finish(reference);
}

bool reference_seed(struct reference *reference, struct posterior *posterior, enum stage stage,
                    const union parameters *seeds, int count, struct starsift_error *error)
{
    size_t n = (size_t)reference->dimension, room = 2 * n + DAMPINGS;
    struct ascent ascent = {posterior,
                            stage,
                            reference->dimension,
                            .probes = allocate(room, sizeof(struct probe), error),
                            .list = allocate(room, sizeof(struct probe *), error),
                            .curvature = allocate(n * n, sizeof(double), error),
                            .factor = allocate(n * n, sizeof(double), error)};
    bool going = ascent.probes && ascent.list && ascent.curvature && ascent.factor;
    for (size_t i = 0; going && i < room; i++)
        ascent.list[i] = &ascent.probes[i];
    double heaviest = -INFINITY;
    reference->count = 0;
    for (int i = 0; going && i < count && reference->count < MAX_CLOUDS / 2; i++) {
        struct cloud *cloud = &reference->clouds[reference->count];
        going = ascend(&ascent, &seeds[i], cloud, error);
        heaviest = fmax(heaviest, cloud->log_weight);
        reference->count +=
            cloud->log_weight > heaviest - weight_margin && is_new(reference, cloud);
    }
    if (going)
        add_prior(reference, heaviest);
    free(ascent.probes);
    free((void *)ascent.list);
    free(ascent.curvature);
    free(ascent.factor);
    return going;
}
