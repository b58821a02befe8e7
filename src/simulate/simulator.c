#include "simulate/simulator.h"

#include <stdlib.h>

#include "simulate/sampler.h"

struct simulator {
    struct random random;
    struct visibility visibility;
    struct galaxy galaxy;
    int component_count;
    double weight_sums[MAX_COMPONENTS + 1]; // running sums, from zero
    struct sampler samplers[MAX_COMPONENTS];
};

static bool simulator_init(struct simulator *simulator, const struct workunit *workunit,
                           const union parameters *parameters, struct starsift_error *error)
{
    struct galaxy *galaxy = &simulator->galaxy;
    galaxy_init(galaxy, &workunit->model, parameters);
    if (!isnormal(galaxy->total_weight))
        return fail(error, STARSIFT_BAD_INPUT, "the components' weights are out of range");
    if (!visibility_init(&simulator->visibility, workunit, error))
        return false;
    simulator->component_count = model_component_count(&workunit->model);
    for (int k = 0; k < simulator->component_count; k++) {
        simulator->weight_sums[k + 1] = simulator->weight_sums[k] + galaxy->weights[k];
        if (!sampler_init(&simulator->samplers[k], &simulator->visibility, galaxy, k, error))
            return false;
    }
    return true;
}

struct simulator *simulator_create(const struct workunit *workunit,
                                   const union parameters *parameters, uint64_t seed,
                                   struct starsift_error *error)
{
    struct simulator *simulator = allocate(1, sizeof *simulator, error);
    if (!simulator)
        return NULL;
    simulator->random.state = seed;
    if (simulator_init(simulator, workunit, parameters, error))
        return simulator;
    simulator_free(simulator);
    return NULL;
}

void simulator_free(struct simulator *simulator)
{
    if (!simulator)
        return;
    for (int k = 0; k < simulator->component_count; k++)
        sampler_free(&simulator->samplers[k]);
    visibility_free(&simulator->visibility);
    free(simulator);
}

bool simulator_draw(struct simulator *simulator, struct simulated_star *drawn,
                    struct starsift_error *error)
{
    size_t k = pick_by_weight(simulator->weight_sums, 0, (size_t)simulator->component_count,
                              &simulator->random);
    drawn->component = (int)k;
    return sampler_draw(&simulator->samplers[k], &simulator->random, &drawn->star, error);
}
