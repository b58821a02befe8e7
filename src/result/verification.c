#include "result/verification.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/random.h"
#include "base/system.h"
#include "engine/soundness.h"
#include "fit/space.h"
#include "report/report.h"
#include "result/retracing.h"

enum {
    SAMPLED_SETS = 20,    // a host that skips a fifth of its sets passes once in 87 tries
    MOST_CANDIDATES = 20, // for a bundle's best
};

// Of fitness, that a search may have left to gain. A climb ends at gains of 1e-11.
static const double allowed_gain = 1e-7;

static bool result_is_for(const struct result *result, const struct workunit *workunit,
                          struct starsift_error *error)
{
    if (result->is_log)
        return result->set_count == workunit->bundle.set_count ||
               fail(error, STARSIFT_REFUSED,
                    "%s: has %zu set%s, not %zu; a log does not list its sets, so give the job's",
                    result->path, result->set_count, plural(result->set_count),
                    workunit->bundle.set_count);
    struct work expected = work_of(workunit);
    return work_matches(&result->work, &expected, error) ||
           fail(error, STARSIFT_REFUSED,
                "%s: is for other inputs: %s; give the job's own files, flags and sets",
                result->path, error->message);
}

// In ascending order, and every choice is equally likely: Knuth's Algorithm S.
static void draw_sample(size_t *sample, size_t count, size_t set_count, uint64_t seed)
{
    struct random random = {seed};
    for (size_t set = 0, drawn = 0; drawn < count; set++)
        if (random_bits(&random) % (set_count - set) < count - drawn)
            sample[drawn++] = set;
}

struct checker {
    const struct result *result;
    const struct workunit *workunit;
    struct space space;
    struct engine *engine; // these two are made when they are first needed
    struct soundness *soundness;
    struct starsift_error *error;
};

static void checker_free(struct checker *checker)
{
    soundness_free(checker->soundness);
    engine_free(checker->engine);
}

#define refuse(checker, format, ...)                                                               \
    fail((checker)->error, STARSIFT_REFUSED, "%s: " format, (checker)->result->path, __VA_ARGS__)

static bool open_engine(struct checker *checker)
{
    static const struct settings one_core = {.backend = BACKEND_CPU, .threads = 1};
    if (!checker->engine)
        checker->engine = engine_create(&checker->workunit->problem, &one_core,
                                        (struct workload){0}, NULL, checker->error);
    return checker->engine != NULL;
}

// It computes as a fit does, and so gives FAILED_FITNESS for a set that only the whole grid could
// settle, which may take a minute.
static bool evaluate(struct checker *checker, const double *set, struct set_result *truth,
                     union parameters *gradient)
{
    const struct workunit *workunit = checker->workunit;
    union parameters parameters = parameters_of_set(&workunit->bundle, set);
    return open_engine(checker) && engine_try(checker->engine, &workunit->bundle, &parameters,
                                              truth, gradient, checker->error);
}

// Gives a set that has been evaluated its flaw.
static bool judge(struct checker *checker, const double *set, struct set_result *truth)
{
    if (!checker->soundness)
        checker->soundness = soundness_create(checker->engine, checker->error);
    union parameters parameters = parameters_of_set(&checker->workunit->bundle, set);
    return checker->soundness &&
           soundness_judge(checker->soundness, &parameters, truth, checker->error);
}

bool flaw_of_set(const struct workunit *workunit, const double *set, bool of_background,
                 struct flaw *flaw, struct starsift_error *error)
{
    struct checker checker = {.workunit = workunit, .error = error};
    struct set_result truth = {0};
    bool judged = evaluate(&checker, set, &truth, NULL) && judge(&checker, set, &truth);
    if (of_background && (truth.flaw.kind != FLAW_COARSE_GRID || truth.flaw.component > 0))
        truth.flaw.kind = FLAW_NONE;
    *flaw = truth.flaw;
    checker_free(&checker);
    return judged;
}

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
    if (!evaluate(checker, set, &other, NULL))
        return false;
    *gain = other.fitness - best->fitness;
    return *gain <= allowed_gain ||
           (judge(checker, set, &other) &&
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
        if (!evaluate(checker, set, &result, NULL) || !judge(checker, set, &result))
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
    if (!evaluate(checker, set, &truth, &gradient) || !judge(checker, set, &truth))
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
           (open_engine(checker) && system_random_seed(&seed, checker->error) &&
            retrace_search(checker->result, &checker->space, checker->engine, seed,
                           checker->error));
}

// The truth is FAILED_FITNESS where we have no figure to hold against the result's.
static bool check_set(struct checker *checker, size_t index, const double *set,
                      struct set_result *truth)
{
    double given = checker->result->fitnesses[index], difference = 0;
    return evaluate(checker, set, truth, NULL) &&
           (truth->fitness == FAILED_FITNESS ||
            fitnesses_agree(given, truth->fitness, DEFAULT_FITNESS_TOLERANCE, &difference) ||
            refuse(checker, "the fitness of set %zu is given as %s, but is %s", index + 1,
                   number_short(given).text, number_short(truth->fitness).text));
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
        !(evaluate(checker, set, &truth, NULL) && judge(checker, set, &truth)))
        return false;
    return (is_empty && (truth.fitness == FAILED_FITNESS || flaw_is_of_model(truth.flaw))) ||
           refuse(checker, "%s", "a search that ends there has a finite fitness");
}

static bool check_search(struct checker *checker, struct checked_set *best)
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

static bool check_sample(struct checker *checker)
{
    const struct bundle *bundle = &checker->workunit->bundle;
    uint64_t seed = 0;
    if (!system_random_seed(&seed, checker->error))
        return false;
    size_t sample[SAMPLED_SETS];
    size_t count = bundle->set_count < SAMPLED_SETS ? bundle->set_count : SAMPLED_SETS;
    draw_sample(sample, count, bundle->set_count, seed);
    struct set_result truth;
    for (size_t i = 0; i < count; i++)
        if (!check_set(checker, sample[i], bundle_set(bundle, sample[i]), &truth))
            return false;
    return true;
}

// The set with the highest given fitness among those within bounds and not `tried`, or SIZE_MAX.
static size_t next_candidate(const struct checker *checker, const bool *tried)
{
    const struct bundle *bundle = &checker->workunit->bundle;
    size_t candidate = SIZE_MAX;
    double highest = FAILED_FITNESS;
    for (size_t i = 0; i < bundle->set_count; i++) {
        if (tried[i] || checker->result->fitnesses[i] <= highest)
            continue;
        union parameters parameters = bundle_parameters(bundle, i);
        if (space_admit(&checker->space, &parameters) < 0) {
            candidate = i;
            highest = checker->result->fitnesses[i];
        }
    }
    return candidate;
}

static bool check_best_set(struct checker *checker, struct checked_set *best)
{
    const struct bundle *bundle = &checker->workunit->bundle;
    bool *tried = allocate(bundle->set_count, sizeof *tried, checker->error);
    bool holds = tried && space_init(&checker->space, &checker->workunit->problem,
                                     &checker->workunit->bundle, NULL, checker->error);
    for (int i = 0; holds && i < MOST_CANDIDATES && best->fitness == FAILED_FITNESS; i++) {
        size_t candidate = next_candidate(checker, tried);
        if (candidate == SIZE_MAX)
            break;
        tried[candidate] = true;
        const double *set = bundle_set(bundle, candidate);
        struct set_result truth = {0};
        holds = check_set(checker, candidate, set, &truth) && judge(checker, set, &truth);
        memcpy(best->values, set, (size_t)bundle->free_count * sizeof *set);
        if (flaw_is_of_model(truth.flaw))
            best->flaw = truth.flaw;
        else
            best->fitness = truth.fitness;
    }
    free(tried);
    return holds;
}

bool result_audit(const struct result *result, const struct workunit *workunit,
                  struct checked_set *best, struct starsift_error *error)
{
    struct checker checker = {result, workunit, .error = error};
    *best = (struct checked_set){.fitness = FAILED_FITNESS};
    bool holds = result_is_for(result, workunit, error) &&
                 (result->found ? check_search(&checker, best)
                                : check_best_set(&checker, best) && check_sample(&checker));
    checker_free(&checker);
    return holds;
}

static bool check_fitnesses(const struct result *result, const struct results *truth,
                            struct verification *verification, struct starsift_error *error)
{
    size_t false_count = 0, first_false = 0;
    verification->checked_count = truth->count;
    for (size_t i = 0; i < truth->count; i++)
        if (!fitnesses_agree(result->fitnesses[verification->checked_sets[i]],
                             results_at(truth, i).fitness, verification->tolerance,
                             &verification->largest_difference) &&
            false_count++ == 0)
            first_false = i;
    if (false_count == 0)
        return true;
    size_t set = verification->checked_sets[first_false];
    return fail(error, STARSIFT_REFUSED,
                "%s: the fitness of set %zu is given as %s, but is %s; %zu of %zu recomputed %s "
                "off by more than %s",
                result->path, set + 1, number_short(result->fitnesses[set]).text,
                number_short(results_at(truth, first_false).fitness).text, false_count,
                truth->count, false_count == 1 ? "is" : "are",
                number_short(verification->tolerance).text);
}

bool result_verify(const struct result *result, const struct workunit *workunit,
                   const struct host *host, struct verification *verification,
                   struct starsift_error *error)
{
    if (!result_is_for(result, workunit, error))
        return false;
    if (result->found && result->fitnesses[0] == FAILED_FITNESS)
        return fail(error, STARSIFT_REFUSED, "%s: the search found no set with a finite fitness",
                    result->path);
    struct bundle sample = workunit->bundle;
    if (verification->sample_size > 0 && verification->sample_size < workunit->bundle.set_count)
        sample.set_count = verification->sample_size;
    size_t *sets = verification->checked_sets = allocate(sample.set_count, sizeof *sets, error);
    size_t width = (size_t)workunit->bundle.free_count;
    sample.sets = sets ? allocate(sample.set_count * width, sizeof(double), error) : NULL;
    if (!sample.sets)
        return false;

    draw_sample(sets, sample.set_count, workunit->bundle.set_count, verification->seed);
    for (size_t i = 0; i < sample.set_count; i++)
        memcpy(sample.sets + i * width, bundle_set(&workunit->bundle, sets[i]),
               width * sizeof(double));
    struct checker checker = {result, workunit, .error = error};
    struct checked_set best = {0};
    bool holds = !result->found || admit_found_set(&checker, best.values);
    if (result->found)
        memcpy(sample.sets, best.values, width * sizeof(double));
    struct settings settings = verification->settings;
    settings.checkpoint_directory = NULL;
    struct run *run =
        holds ? run_create(&workunit->problem, &sample, &settings, host, error) : NULL;
    holds = run && run_evaluate(run, error) &&
            check_fitnesses(result, run_results(run), verification, error) &&
            (!result->found || (check_optimum(&checker, &best) && check_trail(&checker)));
    if (holds && result->order.start_count > 1 && result->order.climb_version != CLIMB_VERSION)
        warn(&host->warnings, "the search is another release's, so its starts are not checked");
    if (holds && best.flaw.kind)
        warn(&host->warnings, "the search's best fit is unsound: %s", flaw_text(best.flaw).text);
    checker_free(&checker);
    run_free(run);
    free(sample.sets);
    return holds;
}
