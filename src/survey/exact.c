#include "survey/exact.h"

#include <stdlib.h>
#include <string.h>

#include "base/gauss_rule.h"
#include "base/kahan.h"
#include "base/matrix.h"
#include "engine/results.h"
#include "survey/integral.h"

enum { STARS_IN_TASK = 2048 };

struct star_work {
    const struct surveyor *surveyor;
    const struct galactic_plan *plan;
    int population, field, sides;
    double constants[MAX_GALACTIC_CONSTANTS], places[SIGHTLINE_NODES], weights[SIGHTLINE_NODES];
    const struct star *given; // for memberships
    size_t count, length;     // of the stars, and of a row
    double *rows;
};

static void star_work_init(struct star_work *work, const struct surveyor *surveyor,
                           const struct milky_way *galaxy, int population)
{
    *work = (struct star_work){surveyor, &galaxy->plan, .population = population};
    milky_way_constants(galaxy, work->constants);
    work->sides = surveyor->survey->populations[population].tracer.preset == TRACER_OWN ? 1 : 2;
    for (int i = 0; i < SIGHTLINE_NODES; i++) {
        struct weighted_point even = {1 - (2.0 * i + 1) / SIGHTLINE_NODES, 2.0 / SIGHTLINE_NODES};
        struct weighted_point node = work->sides == 1 ? even : legendre_node(i, SIGHTLINE_NODES);
        work->places[i] = (1 - node.place) / 2;
        work->weights[i] = node.weight / 2;
    }
}

// In stars for each steradian and unit of depth, but for a map's completeness.
static double rate_at(const struct star_work *work, struct survey_star star, double *rates,
                      double *gradient)
{
    const struct tracer *tracer = &work->surveyor->survey->populations[work->population].tracer;
    struct scatter scatter = tracer_scatter(tracer, star.depth);
    struct sightline line = {
        star.direction,        star.depth,  tracer_reach(tracer), scatter.near_sharpness,
        scatter.far_sharpness, work->sides, work->places,         work->weights};
    return scatter.scale * surveyor_kernels(work->surveyor)
                               ->star_rates(work->plan, work->constants, &line, rates, gradient);
}

static size_t task_count(const struct star_work *work)
{
    return (work->count + STARS_IN_TASK - 1) / STARS_IN_TASK;
}

// A row has the sum of ln of the stars' rates in each cubic kpc, then any derivatives.
static void likelihood_task(void *context, size_t index)
{
    const struct star_work *work = context;
    const struct survey_star *stars = work->surveyor->survey->populations[work->population].stars;
    double *row = work->rows + index * work->length, rates[MAX_SURVEY_COMPONENTS];
    for (size_t i = index * STARS_IN_TASK; i < work->count && i / STARS_IN_TASK == index; i++)
        row[0] += log(rate_at(work, stars[i], rates, work->length > 1 ? row + 1 : NULL)) -
                  3 * stars[i].depth;
}

// `by_constant` may be NULL.
static bool add_population(struct surveyor *surveyor, const struct milky_way *galaxy,
                           int population, const struct details *details,
                           struct survey_evaluation *evaluation, double *by_constant,
                           struct starsift_error *error)
{
    struct integral integral;
    struct star_work work;
    star_work_init(&work, surveyor, galaxy, population);
    work.count = surveyor->survey->populations[population].star_count;
    work.length = 1 + (by_constant ? (size_t)galaxy->plan.constant_count : 0);
    work.rows = allocate(task_count(&work), work.length * sizeof(double), error);
    if (!work.rows ||
        !survey_integrate(surveyor, population, galaxy, details, by_constant, &integral, error) ||
        !surveyor_run(surveyor, likelihood_task, &work, task_count(&work), error)) {
        free(work.rows);
        return false;
    }
    double price = (double)work.count / integral.total;
    struct kahan sum = {-(double)work.count * log(integral.total), 0};
    kahan_add(&sum, surveyor->survey->populations[population].log_completeness);
    for (size_t i = 0; i < task_count(&work); i++) {
        kahan_add(&sum, work.rows[i * work.length]);
        if (by_constant)
            add_multiple(by_constant, 1, work.rows + i * work.length + 1,
                         galaxy->plan.constant_count);
    }
    if (by_constant)
        add_multiple(by_constant, -price, integral.by_constant, galaxy->plan.constant_count);
    add_multiple(evaluation->stars, price, integral.components, milky_way_component_count(galaxy));
    evaluation->log_likelihood += kahan_total(sum);
    evaluation->integral_error = fmax(evaluation->integral_error, integral.error / integral.total);
    free(work.rows);
    return true;
}

static void judge(struct survey_evaluation *evaluation, size_t star_count, int too_thin)
{
    evaluation->fitness = evaluation->log_likelihood / (M_LN10 * (double)star_count);
    if (!isfinite(evaluation->fitness))
        *evaluation =
            (struct survey_evaluation){-INFINITY, FAILED_FITNESS, NAN, .fault = SURVEY_NOT_FINITE};
    else if (too_thin)
        evaluation->fault = SURVEY_TOO_THIN + too_thin - 1;
    else if (evaluation->integral_error > SURVEY_TOLERANCE)
        evaluation->fault = SURVEY_UNSETTLED;
}

struct survey_fault_text survey_fault_text(const struct milky_way *galaxy,
                                           const struct survey_evaluation *evaluation)
{
    struct survey_fault_text text = {"its integral does not settle; if the Galactic centre is in "
                                     "the footprint, cut a hole there"};
    int thin = evaluation->fault - SURVEY_TOO_THIN, streams = galaxy->plan.tube_count;
    if (thin >= 0)
        (void)snprintf(
            text.text, sizeof text.text, "%s %d is too thin for its integral to be found",
            thin < streams ? "stream" : "cloud", 1 + (thin < streams ? thin : thin - streams));
    return evaluation->fault == SURVEY_NOT_FINITE
               ? (struct survey_fault_text){"it has no finite value"}
               : text;
}

bool survey_evaluate(struct surveyor *surveyor, const struct milky_way *galaxy,
                     struct survey_evaluation *evaluation, double *gradient,
                     struct starsift_error *error)
{
    const struct survey *survey = surveyor->survey;
    double by_constant[MAX_GALACTIC_CONSTANTS] = {0};
    struct details details = {0};
    bool is_valid = milky_way_is_valid(galaxy);
    *evaluation = (struct survey_evaluation){.log_likelihood = is_valid ? 0 : NAN};
    bool done = !is_valid || details_add(&details, survey, galaxy, error);
    for (int i = 0; is_valid && done && i < survey->population_count; i++)
        done = add_population(surveyor, galaxy, i, &details, evaluation,
                              gradient ? by_constant : NULL, error);
    judge(evaluation, survey_star_count(survey), details.too_thin);
    if (gradient && evaluation->fitness == FAILED_FITNESS)
        memset(gradient, 0, (size_t)galaxy->dimension * sizeof *gradient);
    else if (gradient)
        milky_way_chain_rule(galaxy, by_constant, gradient);
    free(details.list);
    return done;
}

static void membership_task(void *context, size_t index)
{
    const struct star_work *work = context;
    for (size_t i = index * STARS_IN_TASK; i < work->count && i / STARS_IN_TASK == index; i++) {
        struct survey_star star = survey_star_of(work->given[i]);
        double *row = work->rows + i * work->length, total = NAN;
        if (survey_judge(work->surveyor->survey, work->population, work->field, star) ==
            STAR_COUNTS) {
            (void)rate_at(work, star, row, NULL);
            total = 0;
        }
        for (size_t k = 0; k < work->length; k++)
            total += row[k];
        for (size_t k = 0; k < work->length; k++)
            row[k] /= total;
    }
}

bool survey_memberships(struct surveyor *surveyor, const struct milky_way *galaxy, int population,
                        int field, const struct star *stars, size_t count, double *rows,
                        struct starsift_error *error)
{
    struct star_work work;
    star_work_init(&work, surveyor, galaxy, population);
    work.field = field;
    work.given = stars;
    work.count = count;
    work.length = (size_t)milky_way_component_count(galaxy);
    work.rows = memset(rows, 0, count * work.length * sizeof *rows);
    return surveyor_run(surveyor, membership_task, &work, task_count(&work), error);
}
