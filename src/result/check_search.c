// Is a search's end an optimum, and were its starts climbed?
#include <math.h>

#include "base/number.h"
#include "base/system.h"
#include "fit/admission.h"
#include "result/checker.h"
#include "result/retracing.h"

// Of fitness, that a search may have left to gain. A climb ends at gains of 1e-11.
static const double allowed_gain = 1e-7;

static bool admit_found_set(struct checker *checker, double *set)
{
    const struct result *result = checker->result;
    const struct bundle *bundle = &checker->workunit->bundle;
    union parameters start = bundle_parameters(bundle, 0);
    union parameters found = parameters_of_set(bundle, result->found), admitted = found;
    if (!space_init(&checker->space, &checker->workunit->problem, &checker->workunit->bundle,
                    result->order.random_start ? NULL : &start, checker->error))
        return false;
    int outside = space_admit(&checker->space, &admitted);
    extract_set(bundle, &admitted, set);
    if (outside >= 0)
        return refuse(checker, "%s is %s, outside its bounds",
                      parameter_name(&checker->workunit->problem.model, outside).text,
                      number_short(found.values[outside]).text);
    return true;
}

// Refuses the search if these parameters, once within bounds, are better than its best fit. No
// search goes from a sound set to an unsound one.
static bool check_none_better(struct checker *checker, union parameters parameters,
                              const struct checked_set *best, const char *place, double *gain)
{
    double set[MAX_PARAMETERS];
    struct set_result other;
    (void)space_admit(&checker->space, &parameters);
    extract_set(&checker->workunit->bundle, &parameters, set);
    if (!checker_evaluate(checker, set, &other, NULL))
        return false;
    *gain = other.fitness - best->fitness;
    return *gain <= allowed_gain ||
           (checker_judge(checker, set, &other) &&
            ((flaw_is_of_model(other.flaw) && !flaw_is_of_model(best->flaw)) ||
             refuse(checker, "no search ends there, as the fitness is higher by %.2g %s", *gain,
                    place)));
}

// Unsound sets may have barred a climb's way in a stream that is nearly too thin for the grid, or
// in an aux term that is nearly negative. The ground there is too broken to judge.
static bool find_barred(struct checker *checker, const union parameters *found, bool *barred)
{
    const struct model *model = &checker->workunit->problem.model;
    barred[0] = model->aux_term;
    for (int k = 1; k <= model->stream_count; k++) {
        union parameters thinner = *found;
        thinner.streams[k - 1].sigma /= 2;
        double set[MAX_PARAMETERS];
        struct set_result result;
        extract_set(&checker->workunit->bundle, &thinner, set);
        if (!checker_evaluate(checker, set, &result, NULL) || !checker_judge(checker, set, &result))
            return false;
        barred[k] = result.flaw.kind == FLAW_COARSE_GRID && result.flaw.component == k;
    }
    return true;
}

// An optimum may lie on a bound, at a jump or beside sets that have no fitness, where the gradient
// does not vanish. So only a better set refutes one: the search's own start, or one that a step
// along the gradient reaches. Steps shrink until even a straight slope would gain too little.
static bool check_optimum(struct checker *checker, struct checked_set *best)
{
    const struct space *space = &checker->space;
    const struct bundle *bundle = &checker->workunit->bundle;
    const double *set = best->values;
    double slopes[MAX_PARAMETERS] = {0}, steepness = 0, gain = 0;
    struct set_result truth;
    union parameters gradient;
    if (!checker_evaluate(checker, set, &truth, &gradient) || !checker_judge(checker, set, &truth))
        return false;
    best->fitness = truth.fitness;
    best->flaw = truth.flaw;
    extract_set(bundle, &gradient, slopes);
    if (best->fitness == FAILED_FITNESS)
        return refuse(checker, "%s",
                      "no search ends there, as the reduced method gives that set no fitness");

    union parameters found = parameters_of_set(bundle, set), moved = found;
    struct scale scales[MAX_PARAMETERS];
    bool barred[MAX_COMPONENTS];
    if (!find_barred(checker, &found, barred))
        return false;
    for (int i = 0; i < bundle->free_count; i++) {
        int index = bundle->free_index[i];
        double bound = slopes[i] > 0 ? space->bounds[index].high : space->bounds[index].low;
        bool moves = space_can_move(space, index) && !space_jumps_along(space, index) &&
                     (set[i] != bound || space->wraps[index]);
        best->inner_count += moves;
        moves &= !barred[component_of_index(index)];
        scales[i] = parameter_scale(&checker->workunit->problem.model, &found, index);
        slopes[i] = moves ? slopes[i] * scale_slope(&scales[i], set[i]) : 0;
        steepness += slopes[i] * slopes[i];
    }
    // At a curvature of 1 the best step is ln 10. None goes further than a unit of the scales.
    double step = fmin(10, 1 / sqrt(steepness));
    while (step * steepness > allowed_gain) {
        for (int i = 0; i < bundle->free_count; i++)
            if (slopes[i] != 0)
                moved.values[bundle->free_index[i]] = scale_value(
                    &scales[i], scale_coordinate(&scales[i], set[i]) + step * slopes[i]);
        if (!check_none_better(checker, moved, best, "a step away", &gain))
            return false;
        step /= 4;
    }
    if (checker->result->order.random_start)
        return true;
    bool holds =
        check_none_better(checker, bundle_parameters(bundle, 0), best, "at its start", &gain);
    best->is_at_start = fabs(gain) <= allowed_gain;
    return holds;
}

// Only a trail of our own version can be retraced.
static bool check_trail(struct checker *checker)
{
    uint64_t seed = 0;
    return checker->result->order.climb_version != CLIMB_VERSION ||
           (checker_open_engine(checker) && system_random_seed(&seed, checker->error) &&
            retrace_search(checker->result, &checker->space, checker->engine, seed,
                           checker->error));
}

// One that found no sound set gives its start, and has only its trail to show.
static bool check_empty(struct checker *checker, const double *set)
{
    const struct bundle *bundle = &checker->workunit->bundle;
    union parameters start = bundle_parameters(bundle, 0);
    struct set_result truth = {.fitness = FAILED_FITNESS};
    bool is_empty = checker->result->order.climb_version == CLIMB_VERSION;
    (void)space_admit(&checker->space, &start);
    for (int i = 0; i < bundle->free_count; i++)
        is_empty &= fabs(set[i] - start.values[bundle->free_index[i]]) < 1e-9;
    if (!checker->result->order.random_start &&
        !(checker_evaluate(checker, set, &truth, NULL) && checker_judge(checker, set, &truth)))
        return false;
    return (is_empty && (truth.fitness == FAILED_FITNESS || flaw_is_of_model(truth.flaw))) ||
           refuse(checker, "%s", "a search that ends there has a finite fitness");
}

bool check_search(struct checker *checker, struct checked_set *best)
{
    struct set_result truth;
    bool holds =
        admit_found_set(checker, best->values) &&
        (checker->result->fitnesses[0] == FAILED_FITNESS
             ? check_empty(checker, best->values)
             : check_set(checker, 0, best->values, &truth) && check_optimum(checker, best)) &&
        check_trail(checker);
    if (flaw_is_of_model(best->flaw))
        best->fitness = FAILED_FITNESS;
    return holds;
}
