// Follows docs/model.md formula by formula, with its symbols. Integrals, weights and stars'
// probabilities are rounded to double, because their overflow and underflow are part of the model.
#include "tests/support/reference.h"

#include <math.h>

#include "tests/support/reference_geometry.h"

struct evaluation {
    const struct model *model;
    union parameters parameters;
    struct triple centres[MAX_STREAMS], axes[MAX_STREAMS];
    struct quadrature_node nodes[MAX_CONVOLVE];
};

// Where a star that is seen at one distance may truly lie.
struct convolution {
    long double distances[MAX_CONVOLVE], weights[MAX_CONVOLVE], aux_terms[MAX_CONVOLVE];
};

struct sum {
    long double value;
    long double size;  // of the terms, signs dropped
    long double slope; // their change for a relative error in position
};

static void evaluation_init(struct evaluation *evaluation, const struct workunit *workunit,
                            size_t set_index)
{
    const struct model *model = &workunit->problem.model;
    evaluation->model = model;
    evaluation->parameters = workunit->bundle.start;
    for (int i = 0; i < workunit->bundle.free_count; i++)
        evaluation->parameters.values[workunit->bundle.free_index[i]] =
            workunit->bundle.sets[set_index * (size_t)workunit->bundle.free_count + (size_t)i];

    for (int k = 0; k < model->stream_count; k++) {
        const struct stream_parameters *stream = &evaluation->parameters.streams[k];
        long double theta = stream->theta, phi = stream->phi;
        evaluation->centres[k] =
            reference_point(reference_stripe_direction(model, stream->mu, 0), stream->r);
        evaluation->axes[k] =
            (struct triple){sinl(theta) * cosl(phi), sinl(theta) * sinl(phi), cosl(theta)};
    }
    for (int j = 0; j < model->convolve; j++)
        evaluation->nodes[j] = reference_gauss_legendre(j, model->convolve);
}

// Far faster than powl, and good to 1e-18 here.
static long double power(long double base, long double exponent)
{
    return expl(exponent * logl(base));
}

// The background's values are epsilon, alpha 1, q, r 1, alpha 2, r 2 and alpha 3.
static long double doubly_broken(const double *values, long double radius)
{
    long double r1 = fmin(values[3], values[5]), r2 = fmax(values[3], values[5]);
    long double density = power(LONG_SUN_DISTANCE / fminl(radius, r1), values[1]);
    if (radius > r1)
        density *= power(r1 / fminl(radius, r2), values[4]);
    if (radius > r2)
        density *= power(r2 / radius, values[6]);
    return density / (8.5L * 20.5L * 20.5L * 20.5L);
}

static struct sum background_density(const struct evaluation *evaluation, struct triple p,
                                     long double aux_term)
{
    const struct background_parameters *b = &evaluation->parameters.background;
    bool classic = evaluation->model->variant == MODEL_CLASSIC;
    long double alpha = b->alpha, delta = b->delta, r0 = classic ? b->r0 : 12;
    long double radius = triple_length((struct triple){p.x, p.y, p.z / b->q});
    long double halo_share = classic ? 1 : b->epsilon, halo, disk = 0, aux = 0;

    if (evaluation->model->broken_power_law) {
        halo = power(LONG_SUN_DISTANCE / radius, radius < r0 ? alpha : delta);
    } else {
        halo =
            halo_share * (evaluation->model->halo
                              ? doubly_broken(evaluation->parameters.values, radius)
                              : power(radius, -alpha) * power(radius + r0, -(3 - alpha + delta)));
        aux = halo_share * aux_term;
        disk = (1 - halo_share) *
               expl(-0.285714286L * sqrtl(p.x * p.x + p.y * p.y) - 1.428571429L * fabsl(p.z));
    }
    // Positions are measured from the Sun, so they keep fewer digits beside the central cusp.
    return (struct sum){halo + aux + disk, fabsl(halo) + fabsl(aux) + fabsl(disk),
                        fabsl(halo) * (3 + delta + alpha * LONG_SUN_DISTANCE / radius)};
}

static struct sum stream_density(const struct evaluation *evaluation, int k, struct triple p)
{
    const struct stream_parameters *stream = &evaluation->parameters.streams[k];
    if (fabs(stream->sigma) <= 1e-4)
        return (struct sum){0};
    long double variance = (long double)stream->sigma * stream->sigma;
    long double distance = reference_line_distance(p, evaluation->centres[k], evaluation->axes[k]);
    long double density = expl(-distance * distance / (2 * variance));
    long double lever = triple_length(p) + LONG_SUN_DISTANCE + fabs(stream->r);
    return (struct sum){density, density, density * lever * distance / variance};
}

static struct sum density(const struct evaluation *evaluation, int component, struct triple point,
                          long double aux_term)
{
    return component == 0 ? background_density(evaluation, point, aux_term)
                          : stream_density(evaluation, component - 1, point);
}

static long double turnoff_fraction(long double r)
{
    static const long double y[8] = {561.945007L, -16.7343282L, 0.109325822L, 1.34993610e-3L,
                                     -1.42044161e-5L};
    static const long double z[8] = {8.55878159L,    -10.4891551L,   3.51630757L,
                                     -0.229741062L,  6.72278105e-3L, -1.01910181e-4L,
                                     7.82787167e-7L, -2.41452056e-9L};
    long double sum = 0;
    for (int n = 0; n < 8; n++)
        sum += (y[n] + z[n]) * powl(r, n);
    return sum / 532;
}

static void convolution_init(struct convolution *convolution, const struct evaluation *evaluation,
                             long double r)
{
    const struct model *model = evaluation->model;
    const struct background_parameters *aux = &evaluation->parameters.background;
    bool classic = model->variant == MODEL_CLASSIC;
    long double g = 14.2L + 5 * log10l(r);
    long double kappa = classic ? 1.8L : 1;
    long double e = 0.9402L / (1 + expl(1.6171L * (g - 23.5877L)));
    long double f = model->modfit ? turnoff_fraction(r) : 1;
    long double b_minus = model->modfit ? 0.36L : 0.6L;
    long double b_plus = model->modfit ? 0.76L + 0.52L / (1 + expl(12 - r)) : 0.6L;
    long double b_mean = (b_minus + b_plus) / 2;

    for (int j = 0; j < model->convolve; j++) {
        long double d = 1.8L * evaluation->nodes[j].position;
        long double b = d <= 0 ? b_minus : b_plus;
        long double ratio = power(10, -d / 5);
        long double aux_g = classic ? g - d : g + d;
        convolution->distances[j] = r * ratio;
        convolution->weights[j] = kappa * e * f * evaluation->nodes[j].weight * ratio * ratio *
                                  ratio * expl(-d * d / (2 * b * b)) /
                                  (b_mean * sqrtl(2 * LONG_PI));
        convolution->aux_terms[j] =
            model->aux_term ? aux->aux_a * aux_g * aux_g + aux->aux_b * aux_g + aux->aux_c : 0;
    }
}

static void sum_add(struct sum *sum, long double weight, struct sum term)
{
    sum->value += weight * term.value;
    sum->size += fabsl(weight) * term.size;
    sum->slope += fabsl(weight) * term.slope;
}

static struct sum probability(const struct evaluation *evaluation, int component,
                              const struct convolution *convolution, struct triple direction)
{
    struct sum sum = {0};
    for (int j = 0; j < evaluation->model->convolve; j++) {
        struct triple point = reference_point(direction, convolution->distances[j]);
        sum_add(&sum, convolution->weights[j],
                density(evaluation, component, point, convolution->aux_terms[j]));
    }
    return sum;
}

static long double axis_at(struct axis axis, long double step)
{
    return axis.min + step * ((long double)axis.max - axis.min) / axis.steps;
}

static void add_shell(const struct evaluation *evaluation, const struct area *area, long double r,
                      long double radial_weight, struct sum sums[MAX_COMPONENTS])
{
    struct convolution convolution;
    convolution_init(&convolution, evaluation, r);
    long double mu_width =
        reference_radians((long double)area->mu.max - area->mu.min) / area->mu.steps;
    for (int n = 0; n < area->nu.steps; n++) {
        long double nu_width = sinl(reference_radians(axis_at(area->nu, n + 1))) -
                               sinl(reference_radians(axis_at(area->nu, n)));
        for (int m = 0; m < area->mu.steps; m++) {
            struct triple direction = reference_stripe_direction(
                evaluation->model, axis_at(area->mu, m + 0.5L), axis_at(area->nu, n + 0.5L));
            for (int k = 0; k <= evaluation->model->stream_count; k++)
                sum_add(&sums[k], radial_weight * mu_width * nu_width,
                        probability(evaluation, k, &convolution, direction));
        }
    }
}

static void add_area(const struct evaluation *evaluation, const struct area *area, int sign,
                     struct sum sums[MAX_COMPONENTS])
{
    for (int i = 0; i < area->magnitude.steps; i++) {
        long double r1 = powl(10, (axis_at(area->magnitude, i) - 14.2L) / 5);
        long double r2 = powl(10, (axis_at(area->magnitude, i + 1) - 14.2L) / 5);
        add_shell(evaluation, area, (r1 + r2) / 2, sign * (r2 * r2 * r2 - r1 * r1 * r1) / 3, sums);
    }
}

static double component_weight(const struct evaluation *evaluation, int component)
{
    if (component > 0)
        return (double)expl(evaluation->parameters.streams[component - 1].epsilon);
    bool classic = evaluation->model->variant == MODEL_CLASSIC;
    return classic ? (double)expl(evaluation->parameters.background.epsilon) : 1;
}

static void find_likelihoods(const struct evaluation *evaluation, const struct workunit *workunit,
                             struct set_result *result)
{
    int component_count = 1 + workunit->problem.model.stream_count;
    long double total_weight = 0, fitness = 0, likelihoods[MAX_COMPONENTS] = {0};
    for (int k = 0; k < component_count; k++)
        total_weight += component_weight(evaluation, k);
    if (isinf((double)total_weight)) // MilkyWay@home's likelihoods are then NaN, not -inf
        total_weight = NAN;

    for (size_t i = 0; i < workunit->problem.star_count; i++) {
        struct star star = workunit->problem.stars[i];
        struct triple direction = reference_direction(star.l, star.b);
        struct convolution convolution;
        convolution_init(&convolution, evaluation, star.r);
        long double total = 0;
        for (int k = 0; k < component_count; k++) {
            long double p = (double)probability(evaluation, k, &convolution, direction).value;
            long double t = (double)(component_weight(evaluation, k) * p / result->integrals[k]);
            likelihoods[k] += fabsl(t) < 1e-15L ? -241 : log10l(t / total_weight);
            total += t;
        }
        fitness += log10l(total / total_weight);
    }

    result->fitness = (double)(fitness / workunit->problem.star_count);
    bool finite = isfinite(result->fitness);
    for (int k = 0; k < component_count; k++) {
        result->likelihoods[k] = (double)(likelihoods[k] / workunit->problem.star_count);
        finite = finite && isfinite(result->likelihoods[k]) && isfinite(result->integrals[k]);
    }
    if (!finite)
        result->fitness = FAILED_FITNESS;
}

struct reference reference_with_conditioning(const struct workunit *workunit, size_t set_index)
{
    struct evaluation evaluation;
    evaluation_init(&evaluation, workunit, set_index);
    struct sum sums[MAX_COMPONENTS] = {0};
    for (int i = 0; i < workunit->problem.area_count; i++)
        add_area(&evaluation, &workunit->problem.areas[i], i == 0 ? 1 : -1, sums);

    struct reference reference = {0};
    for (int k = 0; k <= workunit->problem.model.stream_count; k++) {
        long double size = fabsl(sums[k].value);
        reference.result.integrals[k] = (double)sums[k].value;
        reference.conditioning[k].cancellation = size > 0 ? (double)(sums[k].size / size) : 1;
        reference.conditioning[k].steepness = size > 0 ? (double)(sums[k].slope / size) : 0;
    }
    find_likelihoods(&evaluation, workunit, &reference.result);
    return reference;
}

struct set_result reference_evaluate(const struct workunit *workunit, size_t set_index)
{
    return reference_with_conditioning(workunit, set_index).result;
}

double reference_density(const struct workunit *workunit, size_t set_index, int component,
                         const double position[3])
{
    struct evaluation evaluation;
    evaluation_init(&evaluation, workunit, set_index);
    struct triple point = {position[0], position[1], position[2]};
    return (double)density(&evaluation, component, point, 0).value;
}
