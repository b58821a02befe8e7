// The calls that evaluate sets: fitnesses, gradients, soundness and memberships.
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "library/handle.h"

// Where the results of some sets go. Any but the fitnesses may be NULL.
struct answers {
    double *fitnesses, *gradients;
    int *soundness;
    bool is_for_optimiser; // by the reduced method alone, as gradients are
};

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
    struct set_result *result = &starsift->results[index];
    if (!starsift->soundness)
        starsift->soundness = soundness_create(engine, error);
    if (!starsift->soundness || !watch_allows(&starsift->watch, starsift->watch.fraction, error) ||
        !soundness_judge(starsift->soundness, &starsift->window[index], result, error))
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
    const struct bundle *bundle = &starsift->workunit.bundle;
    size_t size = starsift_set_size(starsift);
    struct engine *engine = handle_engine_for(starsift, count, answers.is_for_optimiser, error);
    if (!engine || !check_sets(sets, count, size, error))
        return false;
    watch_begin(&starsift->watch);
    for (size_t first = 0; first < count; first += WINDOW_SETS) {
        struct engine_request request = {
            MIN(WINDOW_SETS, count - first), starsift->window, starsift->results,
            answers.is_for_optimiser ? bundle : NULL,
            .gradients = answers.gradients ? starsift->gradients : NULL};
        for (size_t i = 0; i < request.count; i++)
            starsift->window[i] = parameters_of_set(bundle, sets + (first + i) * size);
        if (!finish_request(starsift, engine, &request, first, count, error))
            return false;
        for (size_t i = 0; i < request.count; i++) {
            answers.fitnesses[first + i] = starsift->results[i].fitness;
            if (answers.gradients)
                extract_set(bundle, &starsift->gradients[i],
                            answers.gradients + (first + i) * size);
            if (answers.soundness &&
                !judge(starsift, engine, i, &answers.soundness[first + i], flaw, error))
                return false;
        }
    }
    return true;
}

// NOLINTBEGIN(readability-non-const-parameter): clang-tidy misses writes through `answers`
enum starsift_status starsift_evaluate(struct starsift *starsift, const double *sets,
                                       size_t set_count, double *fitnesses,
                                       struct starsift_error *error)
{
    struct answers answers = {.fitnesses = fitnesses};
    return status_of(evaluate(starsift, sets, set_count, answers, NULL, error), error);
}

enum starsift_status starsift_gradient(struct starsift *starsift, const double *set,
                                       double *fitness, double *gradient,
                                       struct starsift_error *error)
{
    struct answers answers = {fitness, gradient, .is_for_optimiser = true};
    return status_of(evaluate(starsift, set, 1, answers, NULL, error), error);
}

enum starsift_status starsift_run(struct starsift *starsift, const double *sets, size_t set_count,
                                  double *fitnesses, double *gradients, int *soundness,
                                  struct starsift_error *error)
{
    struct answers answers = {fitnesses, gradients, soundness, gradients != NULL};
    struct flaw flaw = {.kind = FLAW_NONE};
    return status_of(evaluate(starsift, sets, set_count, answers, &flaw, error) &&
                         (!flaw.kind || fail(error, STARSIFT_REFUSED, "%s", flaw_text(flaw).text)),
                     error);
}
// NOLINTEND(readability-non-const-parameter)

enum starsift_status starsift_check(struct starsift *starsift, const double *set,
                                    struct starsift_error *error)
{
    if (!handle_check_stars(starsift, error) ||
        !check_sets(set, 1, starsift_set_size(starsift), error))
        return error->status;
    union parameters parameters = parameters_of_set(&starsift->workunit.bundle, set);
    if (!starsift->is_covered &&
        !problem_check_coverage(&starsift->workunit.problem, &parameters, error))
        return error->status;
    starsift->is_covered = true;
    return starsift_run(starsift, set, 1, &(double){0}, NULL, &(int){0}, error);
}

enum starsift_status starsift_memberships(struct starsift *starsift, const double *set,
                                          double *rows, struct starsift_error *error)
{
    struct view view;
    struct flaw flaw = {.kind = FLAW_NONE};
    struct answers answers = {&(double){0}, .soundness = &(int){0}};
    if (!view_init(&view, starsift, set, error) ||
        !evaluate(starsift, view.set, 1, answers, &flaw, error))
        return error->status;
    if (flaw_is_of_model(flaw))
        return status_of(fail(error, STARSIFT_BAD_INPUT, "the stars have no probabilities, as %s",
                              flaw_text(flaw).text),
                         error);
    warn_of_flaw(&starsift->warnings, flaw);
    double *found =
        engine_memberships(starsift->engine, &view.parameters, starsift->results, error);
    if (!found)
        return error->status;
    // The stars that count are in the given order, and equal stars share their fate.
    const struct problem *counted = &starsift->workunit.problem;
    size_t width = starsift_component_count(starsift), next = 0;
    for (size_t i = 0; i < starsift_star_count(starsift); i++) {
        const struct star *star = &starsift->given.problem.stars[i], *other = &counted->stars[next];
        bool counts = next < counted->star_count && star->l == other->l && star->b == other->b &&
                      star->r == other->r;
        for (size_t k = 0; k < width; k++)
            rows[i * width + k] = counts ? found[next * width + k] : NAN;
        next += counts;
    }
    free(found);
    return STARSIFT_OK;
}
