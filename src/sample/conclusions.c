#include "sample/conclusions.h"

#include <stdlib.h>
#include <string.h>

#include "fit/admission.h"
#include "model/matching.h"

static double *row_at(const struct sample_result *result, size_t draw)
{
    return result->draws + draw * (size_t)(result->priors->bundle.free_count + 1);
}

static int place_of(const struct bundle *bundle, int index)
{
    int place = 0;
    while (bundle->free_index[place] != index)
        place++;
    return place;
}

// Most draws may lie far from the best fit. So a free axis gets the angles that are nearest to
// those of its principal direction, which lie within the bounds.
static void turn_axis(struct sample_result *result, int stream, union parameters *typical)
{
    struct stream_parameters *own = &typical->streams[stream];
    int theta = place_of(&result->priors->bundle, STREAM_INDEX(stream, theta));
    struct vector moments[3] = {{0}}, mean = polar_direction(own->theta, own->phi);
    for (size_t i = 0; i < result->draw_count; i++) {
        struct vector axis =
            polar_direction(row_at(result, i)[theta], row_at(result, i)[theta + 1]);
        moments[0] = vector_step(moments[0], axis.x, axis);
        moments[1] = vector_step(moments[1], axis.y, axis);
        moments[2] = vector_step(moments[2], axis.z, axis);
    }
    for (int iteration = 0; iteration < 50; iteration++)
        mean =
            vector_unit((struct vector){vector_dot(moments[0], mean), vector_dot(moments[1], mean),
                                        vector_dot(moments[2], mean)});
    stream_point_along(own, mean);
    (void)space_admit(&result->priors->space, typical);
    for (size_t i = 0; i < result->draw_count; i++) {
        double *angles = row_at(result, i) + theta;
        struct stream_parameters turned = {.theta = angles[0], .phi = angles[1]};
        axis_turn_towards(&turned, own);
        angles[0] = turned.theta;
        angles[1] = turned.phi;
    }
}

// An angle that goes round by itself gets the values that are nearest to the best fit's.
static void unwrap(struct sample_result *result, int index, double period)
{
    double best = result->typical.values[index];
    int place = place_of(&result->priors->bundle, index);
    for (size_t i = 0; i < result->draw_count; i++)
        row_at(result, i)[place] -= period * round((row_at(result, i)[place] - best) / period);
}

static void gather_angles(struct sample_result *result, int stream)
{
    const struct space *space = &result->priors->space;
    const int indices[] = {STREAM_INDEX(stream, mu), STREAM_INDEX(stream, theta),
                           STREAM_INDEX(stream, phi)};
    const double periods[] = {360, PI, 2 * PI};
    bool goes_round[3];
    for (int i = 0; i < 3; i++)
        goes_round[i] = space->wraps[indices[i]] && space_can_move(space, indices[i]);
    bool is_free = goes_round[1] && goes_round[2];
    for (int i = 0; i < (is_free ? 1 : 3); i++)
        if (goes_round[i])
            unwrap(result, indices[i], periods[i]);
    if (is_free)
        turn_axis(result, stream, &result->typical);
}

struct columns {
    const double *rows;
    size_t width, length, chain_count; // the length is a chain's
    struct summary *summaries;
    _Atomic bool has_failed;
};

static void summarise_column(void *context, size_t column)
{
    struct columns *columns = context;
    struct starsift_error error;
    if (!summarise_draws(&columns->summaries[column], columns->rows + column, columns->width,
                         columns->length, columns->chain_count, &error))
        columns->has_failed = true;
}

static bool summarise_columns(const struct sample_result *result, const struct engine *engine,
                              const double *rows, size_t width, struct summary *summaries,
                              struct starsift_error *error)
{
    struct columns columns = {
        rows,      width, result->draw_count / result->chain_count, result->chain_count,
        summaries, false};
    pool_run(engine_backends(engine)->cpu->pool, summarise_column, &columns, width, 1);
    return !columns.has_failed ||
           fail(error, STARSIFT_OUT_OF_MEMORY, "out of memory for the draws");
}

bool conclude_draws(struct sample_result *result, const struct record *record,
                    struct starsift_error *error)
{
    const struct chart *chart = &record->posterior.chart;
    const struct bundle *bundle = &chart->priors->bundle;
    size_t width = (size_t)bundle->free_count + 1;
    result->chain_count = CHAINS;
    result->draw_count = (size_t)record->sweeps * CHAINS;
    free(result->draws);
    result->draws = allocate(result->draw_count * width, sizeof *result->draws, error);
    for (size_t i = 0; result->draws && i < result->draw_count; i++) {
        union parameters draw =
            chart_parameters(chart, record->draws + i * (size_t)chart->dimension);
        extract_set(bundle, &draw, row_at(result, i));
        row_at(result, i)[width - 1] = record->sightings[i].log_likelihood;
    }
    result->best = chart->pattern;
    return result->draws != NULL;
}

bool conclude_parameters(struct sample_result *result, const struct engine *engine,
                         struct starsift_error *error)
{
    size_t width = (size_t)result->priors->bundle.free_count + 1;
    result->typical = result->best;
    for (int k = 0; k < result->priors->space.problem->model.stream_count; k++)
        gather_angles(result, k);
    if (!summarise_columns(result, engine, result->draws, width, result->parameters, error))
        return false;
    result->worst_r_hat = result->fewest_draws = NAN;
    for (size_t i = 0; i < width; i++) {
        result->worst_r_hat = fmax(result->worst_r_hat, result->parameters[i].r_hat);
        result->fewest_draws = fmin(result->fewest_draws, result->parameters[i].effective_draws);
    }
    return true;
}

// The error is the jackknife's, over the chains.
void conclude_evidence(struct sample_result *result, const struct record *record)
{
    double masses[1 + CHAINS], mean = 0, squares = 0;
    for (int chain = -1; chain < CHAINS; chain++)
        masses[1 + chain] =
            ladder_log_mass(&record->ladder, record->sightings, result->draw_count, chain);
    for (int chain = 1; chain <= CHAINS; chain++)
        mean += masses[chain] / CHAINS;
    for (int chain = 1; chain <= CHAINS; chain++)
        squares += pow(masses[chain] - mean, 2);
    result->log_evidence = masses[0] + priors_log_symmetries(result->priors);
    result->log_evidence_error = sqrt(squares * (CHAINS - 1) / CHAINS);
}

bool conclude_streams(struct sample_result *result, const struct engine *engine,
                      struct starsift_error *error)
{
    const struct bundle *bundle = &result->priors->bundle;
    const struct problem *problem = result->priors->space.problem;
    struct observables *rows = allocate(result->draw_count, sizeof *rows, error);
    bool going = rows != NULL;
    for (int k = 0; going && k < problem->model.stream_count; k++) {
        struct observables best = stream_observables(problem, &result->typical, k, NULL);
        for (size_t i = 0; i < result->draw_count; i++) {
            union parameters draw = parameters_of_set(bundle, row_at(result, i));
            rows[i] = stream_observables(problem, &draw, k, &best);
        }
        going = summarise_columns(result, engine, (const double *)rows, OBSERVABLE_COUNT,
                                  result->streams[k], error);
    }
    free(rows);
    return going;
}

// Not by objective_evaluate, which a time limit could stop after the draws have converged.
bool conclude_best_fit(struct sample_result *result, struct objective *objective,
                       struct starsift_error *error)
{
    const struct bundle *bundle = &result->priors->bundle;
    if (!objective_prepare(objective, STAGE_EXACT, 1, error))
        return false;
    *objective->sets = result->best;
    struct engine_request request = {1, objective->sets, objective->results, .varied = bundle};
    if (!engine_evaluate(objective->engine, &request, error) ||
        !objective_judge(objective, 0, error))
        return false;
    result->evaluation = *objective->results;
    return goodness_measure(&result->goodness, objective->engine, objective->sets, bundle, error);
}

_Static_assert((int)PART_CHAINS == (int)CHAINS, "each chain gives a whole number of a part's");

bool conclude_part(struct sample_result *result, const struct record *record, size_t chain_count,
                   struct starsift_error *error)
{
    const struct bundle *bundle = &result->priors->bundle;
    size_t width = (size_t)bundle->free_count + 1, count = chain_count * PART_CHAIN_LENGTH;
    size_t kept = count / CHAINS; // of each chain
    struct sample_part *part = &result->part;
    *part = (struct sample_part){.best_fitness = result->evaluation.fitness,
                                 .log_evidence = result->log_evidence,
                                 .log_evidence_error = result->log_evidence_error,
                                 .evaluations = record->posterior.evaluations,
                                 .chain_count = chain_count,
                                 .draws = allocate(count * width, sizeof(double), error)};
    extract_set(bundle, &result->best, part->best);
    for (size_t i = 0; part->draws && i < count; i++)
        memcpy(part->draws + i * width,
               row_at(result, i % kept * (size_t)record->sweeps / kept * CHAINS + i / kept),
               width * sizeof(double));
    return part->draws != NULL;
}

static struct summary without_intervals(double r_hat, double effective_draws)
{
    return (struct summary){NAN, NAN, NAN, NAN, NAN, r_hat, effective_draws};
}

void conclude_nothing(struct sample_result *result)
{
    bool has_draws = result->draw_count > 0;
    for (struct summary *at = result->parameters;
         at <= result->parameters + result->priors->bundle.free_count; at++)
        *at = has_draws ? without_intervals(at->r_hat, at->effective_draws)
                        : without_intervals(NAN, NAN);
    for (int k = 0; k < MAX_STREAMS; k++)
        for (int i = 0; i < OBSERVABLE_COUNT; i++)
            result->streams[k][i] = without_intervals(NAN, NAN);
    if (!has_draws)
        result->worst_r_hat = result->fewest_draws = NAN;
    result->log_evidence = result->log_evidence_error = NAN;
    result->draw_count = 0;
}
