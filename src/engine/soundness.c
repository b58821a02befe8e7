#include "engine/soundness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_THREADS = 8 }; // of a reference, whose rounds of boxes are too small for more

// Of the probability over the area. With the finer grid's own error, that is 1 to within 1%.
static const double allowed_error = 0.008;

// A component's own may be further off, and more if it is too light to matter: by so many stars.
static const double allowed_component_error = 0.02, slack_stars = 0.1;

static const double radians_per_magnitude = M_LN10 / 5; // a step's depth over its distance

// A problem that is derived from the one being judged.
struct reference {
    struct problem problem;
    struct engine *engine; // NULL until it is needed
};

struct soundness {
    const struct problem *problem;
    struct settings rough; // of the references
    struct locator locator;
    double mu_step, nu_step, deepest_step; // of the grids' cells, in radians
    double centre_angle;                   // from the stripe to the Galactic centre, likewise

    struct reference for_background, for_streams; // finer grids, and no stars
    struct reference strays;                      // only the stars outside the area
};

static double step_of(const struct axis *axis)
{
    return (axis->max - axis->min) / axis->steps;
}

// Thrice the steps, as far as that leaves their widths in this range, and never fewer.
static void refine(struct axis *axis, struct interval widths)
{
    const double most_steps = 32768;
    double steps = ceil((axis->max - axis->min) / interval_clamp(widths, step_of(axis) / 3));
    axis->steps = (int)fmax(axis->steps, fmin(steps, most_steps));
}

static void refine_grids(struct problem *problem, struct interval degrees, double radial_points)
{
    const double widest_step = 0.02; // magnitudes
    int nodes = problem->model.convolve,
        most_steps = MAX_RADIAL_POINTS / problem->area_count / nodes;
    for (struct area *area = problem->areas; area < problem->areas + problem->area_count; area++) {
        refine(&area->mu, degrees);
        refine(&area->nu, degrees);
        double steps = ceil((area->magnitude.max - area->magnitude.min) / widest_step);
        area->magnitude.steps = (int)fmin(fmax(steps, radial_points / nodes), most_steps);
    }
}

static void measure_grids(struct soundness *soundness)
{
    const struct problem *problem = soundness->problem;
    for (int i = 0; i < problem->area_count; i++) {
        const struct area *area = &problem->areas[i];
        soundness->mu_step = fmax(soundness->mu_step, RADIANS_PER_DEGREE * step_of(&area->mu));
        soundness->nu_step = fmax(soundness->nu_step, RADIANS_PER_DEGREE * step_of(&area->nu));
        soundness->deepest_step =
            fmax(soundness->deepest_step, radians_per_magnitude * step_of(&area->magnitude));
    }
    // A halo is smooth, save that it may jump, and a jump costs as much as the cells it crosses.
    refine_grids(&soundness->for_background.problem, (struct interval){0.1, 0.3}, 0);
    refine_grids(&soundness->for_streams.problem, (struct interval){0, 0.01}, 78000);
}

// The point of the stripe nearest in each coordinate to one that is measured from the Sun.
static struct vector nearest_in_stripe(const struct soundness *soundness, struct vector point)
{
    const struct area *stripe = &soundness->problem->areas[0];
    const struct stripe_frame *frame = &soundness->locator.frame;
    struct stripe_angles angles = stripe_angles(frame, vector_unit(point));
    double middle = (stripe->mu.min + stripe->mu.max) / 2;
    double mu =
        fmin(fmax(middle + remainder(angles.mu - middle, 360), stripe->mu.min), stripe->mu.max);
    double nu = fmin(fmax(angles.nu, stripe->nu.min), stripe->nu.max);
    double r = interval_clamp(soundness->locator.limits[0].distance, vector_length(point));
    return vector_scaled(stripe_direction(frame, mu, nu), r);
}

// The table has the stars' positions, which saves their trigonometry.
static bool find_strays(struct soundness *soundness, const struct star_table *table,
                        struct starsift_error *error)
{
    struct problem *strays = &soundness->strays.problem;
    size_t capacity = 0;
    for (size_t slot = 0; slot < table->star_count; slot++) {
        const struct star_block *block = &table->blocks[slot / BLOCK_STARS];
        size_t i = slot % BLOCK_STARS;
        struct vector position = {block->x[i], block->y[i], block->z[i]};
        double r =
            sqrt(position.x * position.x + position.y * position.y + position.z * position.z);
        if (locate(&soundness->locator, position, r) == IN_AREA)
            continue;
        if (!RESERVE(strays->stars, capacity, strays->star_count + 1, error))
            return false;
        strays->stars[strays->star_count++] = soundness->problem->stars[table->file_index[slot]];
    }
    return true;
}

struct soundness *soundness_create(struct engine *engine, struct starsift_error *error)
{
    const struct problem *problem = engine_problem(engine);
    const struct star_table *table = engine_stars(engine, error);
    struct soundness *soundness = table ? allocate(1, sizeof *soundness, error) : NULL;
    if (!soundness)
        return NULL;
    const struct settings *used = &engine_backends(engine)->settings;
    struct problem starless = *problem;
    starless.stars = NULL;
    starless.star_count = 0;
    *soundness = (struct soundness){.problem = problem,
                                    .rough = {.backend = BACKEND_CPU,
                                              .simd = used->simd,
                                              .threads = MIN(used->threads, MOST_THREADS),
                                              .tolerance = 1e-3},
                                    .for_background.problem = starless,
                                    .for_streams.problem = starless,
                                    .strays.problem = starless};
    locator_init(&soundness->locator, &problem->model, problem->areas, problem->area_count);
    measure_grids(soundness);
    struct vector nearest = nearest_in_stripe(soundness, (struct vector){SUN_DISTANCE, 0, 0});
    soundness->centre_angle = acos(fmin(1, vector_unit(nearest).x));
    if (problem->star_choice == STARS_INSIDE || find_strays(soundness, table, error))
        return soundness;
    soundness_free(soundness);
    return NULL;
}

void soundness_free(struct soundness *soundness)
{
    if (!soundness)
        return;
    engine_free(soundness->for_background.engine);
    engine_free(soundness->for_streams.engine);
    engine_free(soundness->strays.engine);
    problem_free(&soundness->strays.problem);
    free(soundness);
}

static bool start(const struct soundness *soundness, struct reference *reference,
                  struct starsift_error *error)
{
    if (!reference->engine)
        reference->engine = engine_create(&reference->problem, &soundness->rough,
                                          (struct workload){0}, NULL, error);
    return reference->engine != NULL;
}

// Only a negative parameter can make a halo negative, or give it a pole. Epsilon comes first.
static bool has_negative_value(const union parameters *parameters)
{
    for (int index = 1; index < BACKGROUND_PARAMETER_COUNT; index++)
        if (parameters->values[index] < 0)
            return true;
    return false;
}

static bool is_negative_in_stripe(const struct soundness *soundness, const struct galaxy *galaxy)
{
    enum { STEPS = 12 };
    const struct area *stripe = &soundness->problem->areas[0];
    const struct axis *mu = &stripe->mu, *depth = &stripe->magnitude;
    // The aux term is a parabola, which may dip below zero between the steps.
    double vertex = -galaxy->background.aux_b / (2 * galaxy->background.aux_a);
    for (int i = 0; i <= STEPS; i++) {
        struct vector direction =
            stripe_direction(&soundness->locator.frame, mu->min + (mu->max - mu->min) * i / STEPS,
                             (stripe->nu.min + stripe->nu.max) / 2);
        for (int j = -1; j <= STEPS; j++) {
            double magnitude = j < 0 ? fmin(fmax(vertex, depth->min), depth->max)
                                     : depth->min + (depth->max - depth->min) * j / STEPS;
            struct vector point = point_from_sun(direction, distance_of_magnitude(magnitude));
            if (galaxy_density(galaxy, 0, point) + aux_density(&galaxy->background, magnitude) < 0)
                return true;
        }
    }
    return false;
}

// What the midpoints of cells miss, relatively, at an edge that cuts through a density. Their width
// is x times its scale.
static double edge_error(double x)
{
    return x * x / 24;
}

// The same for a Gaussian that no edge cuts, by Poisson's summation formula.
static double alias_error(double x)
{
    return 2 * exp(-2 * PI * PI / (x * x));
}

// These two give generous estimates of an integral's relative error, which hold while they are
// small.
static double background_error(const struct soundness *soundness,
                               const union parameters *parameters)
{
    const double steepness = 9; // of a halo or the disk, for each radian or e-fold in distance
    double scale = fmin(1, parameters->background.q) * fmin(1, soundness->centre_angle) / steepness;
    return has_negative_value(parameters)
               ? INFINITY
               : edge_error(2 * fmax(soundness->mu_step, soundness->nu_step) / scale) +
                     edge_error(soundness->deepest_step / scale);
}

// Whether an area ends within so many radians of this longitude.
static bool is_near_an_end(const struct problem *problem, double mu, double reach)
{
    for (int i = 0; i < problem->area_count; i++) {
        const struct axis *limits = &problem->areas[i].mu;
        double gap =
            fmin(fabs(remainder(mu - limits->min, 360)), fabs(remainder(mu - limits->max, 360)));
        if (gap * RADIANS_PER_DEGREE < reach)
            return true;
    }
    return false;
}

static double stream_error(const struct soundness *soundness,
                           const struct stream_parameters *stream)
{
    const double steepest_selection = 12; // of its log, for each e-fold in distance
    const double blurred_reach = 1.5;     // times a distance, for most of the nodes' weight
    const struct area_limits *stripe = &soundness->locator.limits[0];
    const struct stripe_frame *frame = &soundness->locator.frame;
    double sigma = fabs(stream->sigma), r = fabs(stream->r);
    struct vector centre = vector_scaled(stripe_direction(frame, stream->mu, 0), stream->r);
    struct vector nearest = nearest_in_stripe(soundness, centre);
    if (locate(&soundness->locator, nearest, vector_length(nearest)) == IN_CUT)
        return INFINITY;

    // The nodes along the line of sight carry a stream past the limits in distance, and as each
    // meets the steps at another phase, they cancel most of one another's errors.
    bool is_blurred = soundness->problem->model.convolve >= 30;
    double seen = vector_length(nearest), far = blurred_reach * stripe->distance.high;
    if (is_blurred && r < blurred_reach * seen && seen < blurred_reach * r)
        nearest = vector_scaled(nearest, r / seen);
    double tail = hypot(1, vector_length(vector_step(centre, -1, nearest)) / sigma); // falls faster
    double steepness = fabs(vector_dot(polar_direction(stream->theta, stream->phi), frame->pole));
    double opening = fmax(fabs(stripe->sin_nu.low), fabs(stripe->sin_nu.high));
    double length = INFINITY; // of the stream within the stripe, to each side
    if (tail < M_SQRT2 && steepness > opening)
        length = (r * opening + 3 * sigma) / (steepness - opening) + 2 * sigma;
    far = fmin(far, r + length);

    double along = far * soundness->mu_step / sigma, deep = far * soundness->deepest_step / sigma;
    bool meets_end = 2 * length > r || is_near_an_end(soundness->problem, stream->mu,
                                                      (length + 2 * sigma) / (r - length));
    return alias_error(along) + (meets_end ? edge_error(along * tail) : 0) +
           edge_error(far * soundness->nu_step / sigma * tail) +
           edge_error(steepest_selection * soundness->deepest_step) +
           (is_blurred && tail < M_SQRT2 ? 0.25 * alias_error(deep) + 0.03 * edge_error(deep)
                                         : edge_error(deep * tail));
}

// Sets the relative errors of the doubted integrals.
static bool compare(const struct soundness *soundness, struct reference *reference,
                    const union parameters *parameters, const bool *doubted,
                    const double *integrals, double *errors, struct starsift_error *error)
{
    int width = model_component_count(&soundness->problem->model);
    if (!memchr(doubted, true, (size_t)width))
        return true;
    double truths[MAX_COMPONENTS];
    if (!start(soundness, reference, error) ||
        !engine_integrate(reference->engine, parameters, doubted, truths, error))
        return false;
    for (int k = 0; k < width; k++) {
        double ratio = truths[k] / integrals[k];
        if (doubted[k])
            errors[k] = isnan(ratio) ? INFINITY : fabs(ratio - 1);
    }
    return true;
}

static struct flaw flaw_of_errors(const struct soundness *soundness, const struct galaxy *galaxy,
                                  const double *errors)
{
    struct flaw flaw = {.kind = FLAW_NONE};
    double total = 0, largest = 0;
    int worst = 0;
    for (int k = galaxy->stream_count; k >= 0; k--) { // so that the background is named first
        double weight = galaxy->weights[k], stars = weight * (double)soundness->problem->star_count;
        if (stars * (errors[k] - allowed_component_error) > slack_stars ||
            weight * errors[k] > allowed_error)
            flaw = (struct flaw){FLAW_COARSE_GRID, k};
        total += weight * errors[k];
        worst = weight * errors[k] > largest ? k : worst;
        largest = fmax(largest, weight * errors[k]);
    }
    return flaw.kind || total <= allowed_error ? flaw : (struct flaw){FLAW_COARSE_GRID, worst};
}

// A finer grid is asked only where the estimates do not clear the set.
static bool judge_grid(struct soundness *soundness, const union parameters *parameters,
                       const struct galaxy *galaxy, struct set_result *result,
                       struct starsift_error *error)
{
    const double small = 0.03, negligible = 5e-4;
    double errors[MAX_COMPONENTS];
    bool background[MAX_COMPONENTS] = {false}, streams[MAX_COMPONENTS] = {false};
    for (int k = 0; k <= galaxy->stream_count; k++) {
        double estimate = k ? stream_error(soundness, &parameters->streams[k - 1])
                            : background_error(soundness, parameters);
        errors[k] = estimate <= small ? estimate : INFINITY;
        (k ? streams : background)[k] = errors[k] > negligible;
    }
    if (!flaw_of_errors(soundness, galaxy, errors).kind)
        return true;
    if (!compare(soundness, &soundness->for_background, parameters, background, result->integrals,
                 errors, error) ||
        !compare(soundness, &soundness->for_streams, parameters, streams, result->integrals, errors,
                 error))
        return false;
    result->flaw = flaw_of_errors(soundness, galaxy, errors);
    return true;
}

static bool judge_strays(struct soundness *soundness, const union parameters *parameters,
                         const struct galaxy *galaxy, struct set_result *result,
                         struct starsift_error *error)
{
    size_t count = soundness->strays.problem.star_count, width = 1 + (size_t)galaxy->stream_count;
    double stars = (double)soundness->problem->star_count, *memberships = NULL;
    for (size_t k = 1; k < width && !result->flaw.kind; k++) {
        double half = fmax(1, galaxy->weights[k] * stars) / 2, members = 0;
        if ((double)count <= half)
            continue;
        if (!memberships && start(soundness, &soundness->strays, error))
            memberships = engine_memberships(soundness->strays.engine, parameters, result, error);
        if (!memberships)
            return false;
        for (size_t i = 0; i < count; i++)
            members += memberships[i * width + k];
        if (members > half)
            result->flaw = (struct flaw){FLAW_ON_STRAYS, (int)k};
    }
    free(memberships);
    if (!result->flaw.kind && (double)count > TOLERATED_OUTSIDE_SHARE * stars)
        result->flaw.kind = FLAW_MANY_STRAYS;
    return true;
}

bool soundness_judge(struct soundness *soundness, const union parameters *parameters,
                     struct set_result *result, struct starsift_error *error)
{
    struct galaxy galaxy;
    galaxy_init(&galaxy, &soundness->problem->model, parameters);
    const struct background *background = &galaxy.background;
    result->flaw = (struct flaw){.kind = FLAW_NONE};
    if (background->halo_share < 0 || background->halo_share > 1 ||
        (has_negative_value(parameters) && is_negative_in_stripe(soundness, &galaxy)))
        result->flaw.kind = FLAW_NEGATIVE;
    else if (result->fitness == FAILED_FITNESS)
        result->flaw.kind = FLAW_NOT_FINITE;
    if (result->flaw.kind)
        return true;
    return judge_grid(soundness, parameters, &galaxy, result, error) &&
           judge_strays(soundness, parameters, &galaxy, result, error);
}
