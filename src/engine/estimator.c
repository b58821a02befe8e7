#include "engine/estimator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/checked_backend.h"
#include "engine/estimation.h"

enum { GRAIN_SETS = 8 }; // some tens of microseconds' worth

struct work {
    struct estimator *estimator;
    const struct engine_request *request;
    struct estimation estimation;
    int width;
};

void estimation_init(struct estimation *estimation, const struct problem *problem,
                     const struct lattice *lattice, const struct bundle *varied)
{
    *estimation = (struct estimation){problem->model,
                                      stripe_frame(&problem->model),
                                      varied->free_count,
                                      .star_count = (double)problem->star_count,
                                      .resolution = lattice->resolution,
                                      .total_volume = lattice->total_volume,
                                      .log2_selection = lattice->log2_selection,
                                      .aux_integrals = lattice->aux_integrals};
    memcpy(estimation->free_index, varied->free_index, sizeof varied->free_index);
}

static void describe(void *context, size_t set)
{
    const struct work *work = context;
    struct galaxy *galaxy = &work->estimator->galaxies[set];
    struct set_scratch scratch;
    describe_set(&work->estimation, &work->request->parameters[set], &scratch, galaxy);
    memcpy(work->estimator->components + set * (size_t)work->width, galaxy->components,
           (size_t)work->width * sizeof *galaxy->components);
    mixture_init(&work->estimator->mixtures[set], galaxy);
}

static void conclude(void *context, size_t set)
{
    const struct work *work = context;
    const struct engine_request *request = work->request;
    struct set_scratch scratch = {0};
    request->gradients[set] = (union parameters){0};
    request->results[set].fitness = conclude_set(
        &work->estimation, &request->parameters[set], &work->estimator->galaxies[set],
        work->estimator->sums + set * lattice_row(work->width), &scratch, &request->gradients[set]);
}

static struct lattice_batch batch_of(const struct estimator *estimator, const struct engine *engine,
                                     const struct lattice *lattice, size_t count)
{
    return (struct lattice_batch){lattice,
                                  estimator->components,
                                  estimator->mixtures,
                                  count,
                                  model_component_count(&engine_problem(engine)->model),
                                  estimator->sums};
}

static bool estimate_on(struct backend *backend, struct estimator *estimator, struct engine *engine,
                        const struct lattice *lattice, struct engine_request *request,
                        struct starsift_error *error)
{
    const struct problem *problem = engine_problem(engine);
    struct pool *pool = engine_backends(engine)->cpu->pool;
    struct work work = {estimator, request, .width = model_component_count(&problem->model)};
    estimation_init(&work.estimation, problem, lattice, request->varied);
    size_t count = request->count;
    if (!RESERVE(estimator->galaxies, estimator->galaxy_capacity, count, error) ||
        !RESERVE(estimator->components, estimator->component_capacity, count * (size_t)work.width,
                 error) ||
        !RESERVE(estimator->mixtures, estimator->mixture_capacity, count, error) ||
        !RESERVE(estimator->sums, estimator->sum_capacity, count * lattice_row(work.width), error))
        return false;
    pool_run(pool, describe, &work, count, GRAIN_SETS);
    struct lattice_batch batch = batch_of(estimator, engine, lattice, count);
    if (!backend->sum_lattice(backend, &batch, error))
        return false;
    pool_run(pool, conclude, &work, count, GRAIN_SETS);
    request->done = count;
    return true;
}

bool estimate(struct estimator *estimator, struct engine *engine, const struct lattice *lattice,
              struct engine_request *request, struct starsift_error *error)
{
    return estimate_on(engine_backends(engine)->chosen, estimator, engine, lattice, request, error);
}

bool estimate_check(struct estimator *estimator, struct engine *engine,
                    const struct lattice *lattice, const struct bundle *varied,
                    const union parameters *parameters, double fitness, bool *agrees,
                    struct starsift_error *error)
{
    union parameters gradient;
    struct set_result due;
    struct engine_request request = {1, parameters, &due, varied, .gradients = &gradient};
    if (!estimate_on(&engine_backends(engine)->cpu->backend, estimator, engine, lattice, &request,
                     error))
        return false;
    struct lattice_batch batch = batch_of(estimator, engine, lattice, 1);
    double log2_sum =
        fitness * (double)engine_problem(engine)->star_count / log10(2) - lattice->log2_selection;
    *agrees = lattice_log_agrees(&batch, 0, log2_sum, batch.sums);
    return true;
}

void estimator_free(struct estimator *estimator)
{
    free(estimator->galaxies);
    free(estimator->components);
    free(estimator->mixtures);
    free(estimator->sums);
}
