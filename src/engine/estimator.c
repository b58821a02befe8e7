#include "engine/estimator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GRAIN_SETS = 8 }; // some tens of microseconds' worth

// Of the volume. So what the kernels leave out of a stream is a millionth of it at most.
static const double least_integral = 0x1p-28;

struct work {
    struct estimator *estimator;
    const struct problem *problem;
    const struct lattice *lattice;
    const struct engine_request *request;
    int width;
};

// A stream that the lattice does not resolve stands for one that it just does. This fills in the
// model's own parameters alone, which are a tenth of the union.
static void resolve(const struct work *work, size_t set, union parameters *parameters)
{
    memcpy(parameters, &work->request->parameters[set],
           (size_t)component_index(work->width) * sizeof(double));
    for (struct stream_parameters *at = parameters->streams;
         at < parameters->streams + work->width - 1; at++)
        if (fabs(at->sigma) < work->lattice->resolution * fabs(at->r))
            at->sigma = work->lattice->resolution * fabs(at->r);
}

static void describe_set(void *context, size_t set)
{
    const struct work *work = context;
    struct galaxy *galaxy = &work->estimator->galaxies[set];
    union parameters parameters;
    resolve(work, set, &parameters);
    galaxy_init(galaxy, &work->problem->model, &parameters);
    galaxy_allow_gradient(galaxy, &work->problem->model, work->request->varied);
    memcpy(work->estimator->components + set * (size_t)work->width, galaxy->components,
           (size_t)work->width * sizeof *galaxy->components);
    mixture_init(&work->estimator->mixtures[set], galaxy);
}

static void conclude_set(void *context, size_t set)
{
    const struct work *work = context;
    const struct lattice *lattice = work->lattice;
    const struct bundle *varied = work->request->varied;
    const double *row = work->estimator->sums + set * lattice_row(work->width);
    size_t size = (size_t)work->width * MOMENT_COUNT, star_count = work->problem->star_count;
    struct moments integrals, stars;
    memcpy(integrals.components, row + LATTICE_MOMENTS, size * sizeof *row);
    memcpy(stars.components, row + LATTICE_MOMENTS + size, size * sizeof *row);
    integrals.aux = lattice->aux_integrals;
    stars.aux = (struct aux_moments){row[LATTICE_AUX], row[LATTICE_AUX + 1], row[LATTICE_AUX + 2]};

    double fitness = (row[LATTICE_LOG2] + lattice->log2_selection) * log10(2) / (double)star_count;
    union parameters *gradient = &work->request->gradients[set];
    union parameters parameters;
    resolve(work, set, &parameters);
    *gradient = fitness_gradient(&work->problem->model, &parameters,
                                 &work->estimator->galaxies[set], &integrals, &stars, star_count);
    for (int k = 0; k < work->width - 1; k++) {
        struct stream_parameters *slopes = &gradient->streams[k], *own = &parameters.streams[k];
        if (own->sigma != work->request->parameters[set].streams[k].sigma) {
            slopes->r += slopes->sigma * own->sigma / own->r;
            slopes->sigma = 0;
        }
    }
    bool is_seen = isfinite(fitness) && integrals.components[0][MOMENT_VALUE] > 0;
    for (int k = 1; k < work->width; k++)
        is_seen &= integrals.components[k][MOMENT_VALUE] > least_integral * lattice->total_volume;
    for (int i = 0; i < varied->free_count; i++)
        is_seen &= isfinite(gradient->values[varied->free_index[i]]);
    work->request->results[set].fitness = is_seen ? fitness : FAILED_FITNESS;
    if (!is_seen)
        *gradient = (union parameters){0};
}

bool estimate(struct estimator *estimator, struct engine *engine, const struct lattice *lattice,
              struct engine_request *request, struct starsift_error *error)
{
    const struct problem *problem = engine_problem(engine);
    const struct backends *backends = engine_backends(engine);
    struct work work = {estimator, problem, lattice, request,
                        model_component_count(&problem->model)};
    size_t count = request->count;
    if (!RESERVE(estimator->galaxies, estimator->galaxy_capacity, count, error) ||
        !RESERVE(estimator->components, estimator->component_capacity, count * (size_t)work.width,
                 error) ||
        !RESERVE(estimator->mixtures, estimator->mixture_capacity, count, error) ||
        !RESERVE(estimator->sums, estimator->sum_capacity, count * lattice_row(work.width), error))
        return false;
    pool_run(backends->cpu->pool, describe_set, &work, count, GRAIN_SETS);
    struct lattice_batch batch = {lattice,    estimator->components, estimator->mixtures, count,
                                  work.width, estimator->sums};
    if (!backends->chosen->sum_lattice(backends->chosen, &batch, error))
        return false;
    pool_run(backends->cpu->pool, conclude_set, &work, count, GRAIN_SETS);
    request->done = count;
    return true;
}

void estimator_free(struct estimator *estimator)
{
    free(estimator->galaxies);
    free(estimator->components);
    free(estimator->mixtures);
    free(estimator->sums);
}
