// Are a sample's draws possible, and are their likelihoods true?
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/random.h"
#include "base/system.h"
#include "fit/admission.h"
#include "result/checker.h"

enum { SAMPLED_DRAWS = 40 }; // a host that skips a tenth of its draws passes once in 68 tries

// A walker moves in most sweeps, even where the draws do not converge.
static const double least_moving_share = 0.1;

static size_t width_of(const struct checker *checker)
{
    return (size_t)checker->workunit->bundle.free_count + 1;
}

static const double *draw_at(const struct checker *checker, size_t number)
{
    return checker->result->part.draws + number * width_of(checker);
}

static bool check_bounds(struct checker *checker, const struct priors *priors, const double *set)
{
    union parameters given = parameters_of_set(&priors->bundle, set), admitted = given;
    int outside = space_admit(&priors->space, &admitted);
    return outside < 0 || refuse(checker, "%s is %s, outside its prior",
                                 parameter_name(&priors->space.problem->model, outside).text,
                                 number_short(given.values[outside]).text);
}

static bool check_draw(struct checker *checker, size_t number)
{
    const double *draw = draw_at(checker, number);
    double unit = M_LN10 * (double)checker->workunit->problem.star_count; // of the fitness
    double given = draw[width_of(checker) - 1];
    struct set_result truth;
    if (!checker_evaluate(checker, draw, &truth, NULL) || !checker_judge(checker, draw, &truth))
        return false;
    if (truth.fitness == FAILED_FITNESS || flaw_is_of_model(truth.flaw))
        return refuse(checker, "draw %zu has no likelihood", number + 1);
    return fabs(given / unit - truth.fitness) <= DEFAULT_FITNESS_TOLERANCE ||
           refuse(checker, "ln L of draw %zu is given as %s, but is %s", number + 1,
                  number_short(given).text, number_short(unit * truth.fitness).text);
}

static bool check_draws(struct checker *checker, const struct priors *priors)
{
    const struct sample_part *part = &checker->result->part;
    size_t count = part->chain_count * PART_CHAIN_LENGTH, last = width_of(checker) - 1;
    size_t highest = 0, moves = 0;
    for (size_t i = 0; i < count; i++) {
        const double *draw = draw_at(checker, i);
        if (!check_bounds(checker, priors, draw))
            return false;
        moves += i > 0 && draw[last] != draw_at(checker, i - 1)[last];
        highest = draw[last] > draw_at(checker, highest)[last] ? i : highest;
    }
    if ((double)moves < least_moving_share * (double)count)
        return refuse(checker, "its %zu draws move only %zu times", count, moves);
    struct random random = {0};
    bool holds = system_random_seed(&random.state, checker->error) && check_draw(checker, highest);
    for (int i = 0; holds && i < SAMPLED_DRAWS; i++)
        holds = check_draw(checker, (size_t)random_between(&random, 0, (double)count));

    // Z is the prior's mean likelihood. The draws may miss the very peak, but not the best fit too.
    double peak =
        fmax(draw_at(checker, highest)[last], checker->result->fitnesses[0] * M_LN10 *
                                                  (double)checker->workunit->problem.star_count);
    return holds && (part->log_evidence <= peak + 1 ||
                     refuse(checker, "%s", "its evidence is above its highest likelihood"));
}

// Its best fit may be a campaign's too, unless the priors let it pass the workunit's bounds.
bool check_sample(struct checker *checker, struct checked_set *best)
{
    const struct result *result = checker->result;
    const struct workunit *workunit = checker->workunit;
    struct priors priors;
    struct set_result truth;
    if (!priors_init(&priors, &workunit->problem, &workunit->bundle, result->order.priors,
                     checker->error))
        return refuse(checker, "%s", checker->error->message);
    if (!check_bounds(checker, &priors, result->found) ||
        !check_set(checker, 0, result->found, &truth) ||
        !checker_judge(checker, result->found, &truth) ||
        !space_init(&checker->space, &workunit->problem, &workunit->bundle, NULL, checker->error))
        return false;
    if (truth.fitness == FAILED_FITNESS)
        return refuse(checker, "%s", "its best fit has no likelihood");
    union parameters found = parameters_of_set(&workunit->bundle, result->found);
    memcpy(best->values, result->found, (size_t)workunit->bundle.free_count * sizeof(double));
    best->flaw = truth.flaw;
    if (!flaw_is_of_model(truth.flaw) && space_admit(&checker->space, &found) < 0)
        best->fitness = truth.fitness;
    return check_draws(checker, &priors);
}
