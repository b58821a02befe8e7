#include "result/verification.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "fit/space.h"
#include "report/describe.h"
#include "report/number.h"

struct workunit workunit_with_claimed_sets(const struct workunit *workunit,
                                           const struct claim *claim)
{
    struct workunit copy = *workunit;
    if (!claim->is_log && claim->work.facts[FACT_VALUES] == workunit->free_count) {
        copy.sets = claim->work.sets;
        copy.set_count = claim->set_count;
    }
    return copy;
}

bool claim_is_for(const struct claim *claim, const struct workunit *workunit,
                  struct starsift_error *error)
{
    if (claim->is_log)
        return claim->set_count == workunit->set_count ||
               fail(error, STARSIFT_REFUSED,
                    "%s: has %zu set%s, not %zu; a log does not list its sets, so give the job's",
                    claim->path, claim->set_count, plural(claim->set_count), workunit->set_count);
    struct work expected = work_of(workunit);
    return work_matches(&claim->work, &expected, error) ||
           fail(error, STARSIFT_REFUSED, "%s: is for other inputs: %s", claim->path,
                error->message);
}

// Knuth's selection sampling (Algorithm S).
void draw_sample(size_t *sample, size_t count, size_t set_count, uint64_t seed)
{
    struct random random = {seed};
    for (size_t set = 0, drawn = 0; drawn < count; set++)
        if (random_bits(&random) % (set_count - set) < count - drawn)
            sample[drawn++] = set;
}

// Outside its bounds, a stream can slip between the grid's cells and truly score anything.
bool admit_found_set(const struct claim *claim, const struct workunit *workunit, double *set,
                     struct starsift_error *error)
{
    union parameters start = workunit_parameters(workunit, workunit_set(workunit, 0));
    union parameters found = workunit_parameters(workunit, claim->found), admitted = found;
    struct space space;
    if (!space_init(&space, workunit, claim->order.random_start ? NULL : &start, error))
        return false;
    int stray = space_admit(&space, &admitted);
    workunit_extract_set(workunit, &admitted, set);
    if (stray >= 0)
        return fail(error, STARSIFT_REFUSED, "%s: %s is %s, outside its bounds", claim->path,
                    parameter_name(&workunit->problem.model, stray).text,
                    number_short(found.values[stray]).text);
    return claim->fitnesses[0] != FAILED_FITNESS ||
           fail(error, STARSIFT_REFUSED, "%s: a search that ends has a finite fitness",
                claim->path);
}

static bool check_fitnesses(const struct claim *claim, const struct results *truth,
                            struct verification *verification, struct starsift_error *error)
{
    size_t false_count = 0, first_false = 0;
    verification->checked_count = truth->count;
    for (size_t i = 0; i < truth->count; i++)
        if (!fitnesses_agree(claim->fitnesses[verification->checked_sets[i]],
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
                claim->path, set + 1, number_short(claim->fitnesses[set]).text,
                number_short(results_at(truth, first_false).fitness).text, false_count,
                truth->count, false_count == 1 ? "is" : "are",
                number_short(verification->tolerance).text);
}

static bool recompute(const struct claim *claim, const struct workunit *sample,
                      const struct host *host, struct verification *verification,
                      struct starsift_error *error)
{
    struct settings settings = verification->settings;
    settings.checkpoint_directory = NULL;
    struct run *run = run_create(sample, &settings, host, error);
    bool holds = run && run_evaluate(run, error) &&
                 check_fitnesses(claim, run_results(run), verification, error);
    run_free(run);
    return holds;
}

bool claim_verify(const struct claim *claim, const struct workunit *workunit,
                  const struct host *host, struct verification *verification,
                  struct starsift_error *error)
{
    if (!claim_is_for(claim, workunit, error))
        return false;
    struct workunit sample = *workunit;
    if (verification->sample_size > 0 && verification->sample_size < workunit->set_count)
        sample.set_count = verification->sample_size;
    size_t *sets = verification->checked_sets = allocate(sample.set_count, sizeof *sets, error);
    size_t width = (size_t)workunit->free_count;
    sample.sets = sets ? allocate(sample.set_count * width, sizeof(double), error) : NULL;
    if (!sample.sets)
        return false;

    draw_sample(sets, sample.set_count, workunit->set_count, verification->seed);
    for (size_t i = 0; i < sample.set_count; i++)
        memcpy(sample.sets + i * width, workunit_set(workunit, sets[i]), width * sizeof(double));
    bool holds = (!claim->found || admit_found_set(claim, workunit, sample.sets, error)) &&
                 recompute(claim, &sample, host, verification, error);
    free(sample.sets);
    return holds;
}
