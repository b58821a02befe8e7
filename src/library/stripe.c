#include "library/stripe.h"

#include <stdlib.h>
#include <string.h>

#include "fit/admission.h"

bool derive_workunit(struct workunit *derived, const struct workunit *given,
                     enum star_choice choice, const double *set, const struct warnings *warnings,
                     struct starsift_error *error)
{
    size_t count = given->problem.star_count, size = (size_t)given->bundle.free_count;
    *derived = *given;
    derived->problem.star_choice = choice;
    derived->problem.stars = allocate(count, sizeof(struct star), error);
    derived->bundle.sets = allocate(size, sizeof *set, error);
    if (!derived->problem.stars || !derived->bundle.sets)
        return false;
    memcpy(derived->bundle.sets, set, size * sizeof *set);
    if (count == 0)
        return true;
    memcpy(derived->problem.stars, given->problem.stars, count * sizeof(struct star));
    return workunit_take_stars(derived, warnings, error);
}

void derived_free(struct workunit *derived)
{
    problem_free(&derived->problem);
    free(derived->bundle.sets);
}

static struct engine *usual_engine(struct starsift *starsift, bool gradients,
                                   struct starsift_error *error)
{
    struct stripe *stripe = starsift->stripe;
    struct settings settings = starsift->settings;
    struct engine **engine = &stripe->engine;
    if (gradients && settings.method == METHOD_GRID) {
        settings.method = METHOD_REDUCED;
        engine = &stripe->reduced;
    }
    if (!*engine)
        *engine = engine_create(&stripe->workunit.problem, &settings, (struct workload){.sets = 1},
                                &starsift->host.warnings, error);
    return *engine;
}

struct engine *stripe_engine_for(struct starsift *starsift, size_t set_count, bool gradients,
                                 struct starsift_error *error)
{
    struct stripe *stripe = starsift->stripe;
    struct engine *usual = usual_engine(starsift, gradients, error);
    struct workload workload = {.sets = set_count};
    if (!usual || usual == stripe->reduced || starsift->settings.backend != BACKEND_AUTO ||
        stripe->lacks_gpu || !engine_wants_gpu(usual, workload))
        return usual;
    if (!stripe->bulk)
        stripe->bulk = engine_create(&stripe->workunit.problem, &starsift->settings, workload,
                                     &starsift->host.warnings, error);
    if (!stripe->bulk || engine_backends(stripe->bulk)->gpu)
        return stripe->bulk;
    engine_free(stripe->bulk);
    stripe->bulk = NULL;
    stripe->lacks_gpu = true;
    return usual;
}

static bool stripe_open(struct starsift *starsift, const struct open_options *options,
                        struct starsift_error *error)
{
    const struct workunit *given = &starsift->given;
    const struct problem *problem = &given->problem;
    bool denies_modfit = options->modfit == NO && problem->model.modfit;
    if (denies_modfit || (options->broken_power_law == NO && problem->model.broken_power_law))
        return fail(error, STARSIFT_BAD_CALL, "%s: sets %s, which an option cannot switch off",
                    options->source.parameter_path, denies_modfit ? "modfit" : "broken_power_law");
    starsift->component_count = (size_t)model_component_count(&problem->model);
    starsift->sources[0] = (struct star_list){problem->stars, problem->star_count};
    starsift->stripe = allocate(1, sizeof *starsift->stripe, error);
    return starsift->stripe &&
           derive_workunit(&starsift->stripe->workunit, given, problem->star_choice,
                           starsift->file_set, &starsift->host.warnings, error) &&
           (!starsift->has_stars || usual_engine(starsift, false, error));
}

static void stripe_close(struct starsift *starsift)
{
    struct stripe *stripe = starsift->stripe;
    if (!stripe)
        return;
    soundness_free(stripe->soundness);
    engine_free(stripe->bulk);
    engine_free(stripe->reduced);
    engine_free(stripe->engine);
    derived_free(&stripe->workunit);
    free(stripe);
}

static bool stripe_bounds(const struct starsift *starsift, double *lower, double *upper,
                          double *start, struct starsift_error *error)
{
    const struct workunit *workunit = &starsift->stripe->workunit;
    union parameters admitted = workunit->bundle.start;
    struct space space;
    if (!space_init(&space, &workunit->problem, &workunit->bundle, &admitted, error))
        return false;
    (void)space_admit(&space, &admitted);
    for (int i = 0; i < workunit->bundle.free_count; i++) {
        int index = workunit->bundle.free_index[i];
        lower[i] = space.bounds[index].low;
        upper[i] = space.bounds[index].high;
        // A fit lets an angle go round past a bound such as 3.14, but an optimiser will not.
        start[i] = interval_clamp(space.bounds[index], admitted.values[index]);
    }
    return true;
}

const struct workunit_kind stripe_kind = {
    .most_streams = MAX_STREAMS,
    .open = stripe_open,
    .close = stripe_close,
    .bounds = stripe_bounds,
    .describe = stripe_describe,
    .simulate = stripe_simulate,
    .evaluate = stripe_evaluate,
    .check_coverage = stripe_check_coverage,
    .memberships = stripe_memberships,
    .map = stripe_map,
    .fit = stripe_fit,
    .sample = stripe_sample,
};
