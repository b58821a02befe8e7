// A stripe's evaluations: fitnesses, gradients, soundness and memberships.
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "library/stripe.h"

static bool finish_request(struct starsift *starsift, struct engine *engine,
                           struct engine_request *request, size_t first, size_t count,
                           struct starsift_error *error)
{
    while (request->done < request->count) {
        double done =
            (double)(first + request->done) + engine_grid_fraction(engine, &request->position);
        if (!watch_allows(&starsift->watch, done / (double)count, error)) {
            engine_abandon(engine);
            return false;
        }
        if (!engine_step(engine, request, error))
            return false;
    }
    return true;
}

// Of a set in the window. `flaw` keeps the first that is found.
static bool judge(struct starsift *starsift, struct engine *engine, size_t index, int *soundness,
                  struct flaw *flaw, struct starsift_error *error)
{
    struct stripe *stripe = starsift->stripe;
    struct set_result *result = &stripe->results[index];
    if (!stripe->soundness)
        stripe->soundness = soundness_create(engine, error);
    if (!stripe->soundness || !watch_allows(&starsift->watch, starsift->watch.fraction, error) ||
        !soundness_judge(stripe->soundness, &stripe->window[index], result, error))
        return false;
    *soundness = flaw_is_of_model(result->flaw) ? STARSIFT_NO_LIKELIHOOD
                 : result->flaw.kind            ? STARSIFT_ON_STRAYS
                                                : STARSIFT_SOUND;
    *flaw = flaw->kind ? *flaw : result->flaw;
    return true;
}

// The last sets stay in the window.
static bool evaluate(struct starsift *starsift, const double *sets, size_t count,
                     struct answers answers, struct flaw *flaw, struct starsift_error *error)
{
    struct stripe *stripe = starsift->stripe;
    const struct bundle *bundle = &stripe->workunit.bundle;
    size_t size = starsift->set_size;
    struct engine *engine = stripe_engine_for(starsift, count, answers.gradients != NULL, error);
    if (!engine)
        return false;
    for (size_t first = 0; first < count; first += WINDOW_SETS) {
        struct engine_request request = {MIN(WINDOW_SETS, count - first), stripe->window,
                                         stripe->results, answers.gradients ? bundle : NULL,
                                         .gradients = answers.gradients ? stripe->gradients : NULL};
        for (size_t i = 0; i < request.count; i++)
            stripe->window[i] = parameters_of_set(bundle, sets + (first + i) * size);
        if (!finish_request(starsift, engine, &request, first, count, error))
            return false;
        for (size_t i = 0; i < request.count; i++) {
            answers.fitnesses[first + i] = stripe->results[i].fitness;
            if (answers.gradients)
                extract_set(bundle, &stripe->gradients[i], answers.gradients + (first + i) * size);
            if (answers.soundness &&
                !judge(starsift, engine, i, &answers.soundness[first + i], flaw, error))
                return false;
        }
    }
    return true;
}

bool stripe_evaluate(struct starsift *starsift, const double *sets, size_t count,
                     struct answers answers, struct starsift_error *error)
{
    struct flaw flaw = {.kind = FLAW_NONE};
    bool evaluated = evaluate(starsift, sets, count, answers, &flaw, error);
    if (flaw.kind)
        error_set(answers.flaw, STARSIFT_REFUSED, "%s", flaw_text(flaw).text);
    return evaluated;
}

bool stripe_check_coverage(struct starsift *starsift, const double *set,
                           struct starsift_error *error)
{
    struct stripe *stripe = starsift->stripe;
    union parameters parameters = parameters_of_set(&stripe->workunit.bundle, set);
    if (!stripe->is_covered)
        stripe->is_covered = problem_check_coverage(&stripe->workunit.problem, &parameters, error);
    return stripe->is_covered;
}

bool stripe_memberships(struct starsift *starsift, const double *set, double *rows,
                        struct starsift_error *error)
{
    struct stripe *stripe = starsift->stripe;
    struct flaw flaw = {.kind = FLAW_NONE};
    struct answers answers = {&(double){0}, .soundness = &(int){0}};
    if (!evaluate(starsift, set, 1, answers, &flaw, error))
        return false;
    if (flaw_is_of_model(flaw))
        return fail(error, STARSIFT_BAD_INPUT, "the stars have no probabilities, as %s",
                    flaw_text(flaw).text);
    warn_of_flaw(&starsift->host.warnings, flaw);
    double *found = engine_memberships(stripe->engine, stripe->window, stripe->results, error);
    if (!found)
        return false;
    // The stars that count are in the given order, and equal stars share their fate.
    const struct problem *counted = &stripe->workunit.problem;
    size_t width = starsift->component_count, next = 0;
    for (size_t i = 0; i < starsift->given.problem.star_count; i++) {
        const struct star *star = &starsift->given.problem.stars[i], *other = &counted->stars[next];
        bool counts = next < counted->star_count && star->l == other->l && star->b == other->b &&
                      star->r == other->r;
        for (size_t k = 0; k < width; k++)
            rows[i * width + k] = counts ? found[next * width + k] : NAN;
        next += counts;
    }
    free(found);
    return true;
}
