#include "result/verification.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/random.h"
#include "base/system.h"
#include "fit/admission.h"
#include "report/report.h"
#include "result/checker.h"

enum {
    SAMPLED_SETS = 20,    // a host that skips a fifth of its sets passes once in 87 tries
    MOST_CANDIDATES = 20, // for a bundle's best
};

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

bool flaw_of_set(const struct workunit *workunit, const double *set, bool of_background,
                 struct flaw *flaw, struct starsift_error *error)
{
    struct checker checker = {.workunit = workunit, .error = error};
    struct set_result truth = {0};
    bool judged =
        checker_evaluate(&checker, set, &truth, NULL) && checker_judge(&checker, set, &truth);
    if (of_background && (truth.flaw.kind != FLAW_COARSE_GRID || truth.flaw.component > 0))
        truth.flaw.kind = FLAW_NONE;
    *flaw = truth.flaw;
    checker_free(&checker);
    return judged;
}

static bool check_some_sets(struct checker *checker)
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
        holds = check_set(checker, candidate, set, &truth) && checker_judge(checker, set, &truth);
        memcpy(best->values, set, (size_t)bundle->free_count * sizeof *set);
        if (flaw_is_of_model(truth.flaw))
            best->flaw = truth.flaw;
        else
            best->fitness = truth.fitness;
    }
    free(tried);
    return holds;
}

static bool check_bundle(struct checker *checker, struct checked_set *best)
{
    return check_best_set(checker, best) && check_some_sets(checker);
}

bool result_audit(const struct result *result, const struct workunit *workunit,
                  struct checked_set *best, struct starsift_error *error)
{
    struct checker checker = {result, workunit, DEFAULT_FITNESS_TOLERANCE, .error = error};
    *best = (struct checked_set){.fitness = FAILED_FITNESS};
    static bool (*const checks[])(struct checker *, struct checked_set *) = {
        [KIND_BUNDLE] = check_bundle, [KIND_SEARCH] = check_search, [KIND_SAMPLE] = check_sample};
    bool holds =
        result_is_for(result, workunit, error) && checks[result->order.kind](&checker, best);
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
    // The run below judges the best set's fitness, by the caller's method and tolerance.
    struct checker checker = {result, workunit, INFINITY, .error = error};
    struct checked_set best = {.fitness = FAILED_FITNESS};
    bool holds = true;
    if (result->found) {
        holds = (result->order.kind == KIND_SEARCH ? check_search : check_sample)(&checker, &best);
        memcpy(sample.sets, best.values, width * sizeof(double));
    }
    struct settings settings = verification->settings;
    settings.checkpoint_directory = NULL;
    struct run *run =
        holds ? run_create(&workunit->problem, &sample, &settings, host, error) : NULL;
    holds = run && run_evaluate(run, error) &&
            check_fitnesses(result, run_results(run), verification, error);
    if (holds && result->order.start_count > 1 && result->order.climb_version != CLIMB_VERSION)
        warn(&host->warnings, "the search is another release's, so its starts are not checked");
    if (holds && best.flaw.kind)
        warn(&host->warnings, "the search's best fit is unsound: %s", flaw_text(best.flaw).text);
    checker_free(&checker);
    run_free(run);
    free(sample.sets);
    return holds;
}
