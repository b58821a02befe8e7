#include "result/retracing.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/random.h"
#include "fit/admission.h"

// Climbs are chaotic: under a float's rounding, half of them go another way after some tens of
// evaluations. So a mark counts against a host only if twins of our own climb, with far worse
// rounding than that, stay with it so far.
enum { TWINS = 4 };
static const double nudge = 1e-5, slope_noise = 2e-5; // in scaled coordinates
static const double fitness_noise = 1.5e-7;

enum finding { START_TRUE, START_CHAOTIC, START_FALSE };

// A sequential test: each finding multiplies the odds against the host. While that factor's mean is
// at most 1, as it is for an honest host, they reach x with a probability of 1 / x at most (Ville).
static const double factors[] = {[START_TRUE] = 0.75, [START_CHAOTIC] = 0.97, [START_FALSE] = 4};
static const double odds_to_refuse = 1e6, odds_to_pass = 0.005;
enum { MOST_STARTS = 200 };

static const double level_slack = 1; // rounding a level takes half of it

struct retracing {
    const struct trail *trail;
    struct search *search; // as it was set up, with no optima
    struct objective objective;
    struct climb climb;
    struct random random;
    struct starsift_error *error;
};

struct claim {
    union parameters start;
    double target;
    bool is_twin;
};

static bool never_stops(void *context)
{
    (void)context;
    return true;
}

static union parameters admitted(const struct space *space, const double *set)
{
    union parameters parameters = parameters_of_set(space->bundle, set);
    (void)space_admit(space, &parameters);
    return parameters;
}

static struct claim claim_of(const struct retracing *retracing, int number)
{
    const struct space *space = &retracing->search->space;
    const struct trail_round *round = retracing->trail->rounds;
    ptrdiff_t first = 0;
    for (int end = round->start_count; end <= number; end += round->start_count)
        first += round++->parent_count;
    union parameters parents[MAX_PARENTS];
    for (int i = 0; i < round->parent_count; i++)
        parents[i] =
            admitted(space, retracing->trail->parents + (first + i) * space->bundle->free_count);
    return (struct claim){
        search_draw_start(retracing->search, number, parents, round->parent_count),
        .target = round->target};
}

static void jolt(struct retracing *retracing, union parameters *parameters)
{
    const struct space *space = &retracing->search->space;
    for (int i = 0; i < space->dimension; i++) {
        int index = space->coordinates[i].index;
        struct scale scale = parameter_scale(&space->problem->model, parameters, index);
        double *value = &parameters->values[index];
        *value += nudge * scale_slope(&scale, *value) * random_normal(&retracing->random);
    }
}

// What rounding does to each evaluation, but more of it.
static void shake(struct retracing *retracing)
{
    struct climb *climb = &retracing->climb;
    if (climb->phase != CLIMB_STEPPING)
        return;
    climb->fitness += fitness_noise * random_normal(&retracing->random);
    for (int i = 0; i < retracing->search->space.dimension; i++)
        climb->gradient[i] += slope_noise * random_normal(&retracing->random);
}

// Climbs until a level is off the expected one, and gives the number of that mark, or else `count`.
static bool follow(struct retracing *retracing, struct claim claim, const double *expected,
                   int count, double *levels, int *mark)
{
    struct climb *climb = &retracing->climb;
    struct heights heights = {0};
    const struct climb_rules rules =
        search_rules(retracing->search, &retracing->objective, STAGE_COARSE, claim.target);
    if (claim.is_twin)
        jolt(retracing, &claim.start);
    climb_start(climb, &claim.start);
    for (*mark = 0; *mark < count; ++*mark) {
        for (size_t stepped = 1; stepped && climb->evaluations < (*mark + 1) * MARK_EVALUATIONS;) {
            if (!climbs_step(climb, 1, &rules, &retracing->objective, STAGE_COARSE, &stepped,
                             retracing->error))
                return false;
            heights_note(&heights, climb);
            if (claim.is_twin)
                shake(retracing);
        }
        levels[*mark] = heights_level(&heights, rules.space, climb, *mark);
        if (fabs(remainder(levels[*mark] - expected[*mark], MARK_VALUES)) > level_slack)
            break;
    }
    return true;
}

static bool retrace_start(struct retracing *retracing, int number, enum finding *finding)
{
    struct claim claim = claim_of(retracing, number);
    double given[MARKS], ours[MARKS], twins[MARKS];
    int mark = 0;
    for (int i = 0; i < MARKS; i++)
        given[i] = retracing->trail->marks[number].values[i];
    if (!follow(retracing, claim, given, MARKS, ours, &mark))
        return false;
    *finding = mark < MARKS ? START_FALSE : START_TRUE;
    claim.is_twin = true;
    for (int i = 0; *finding == START_FALSE && i < TWINS; i++) {
        int astray = 0;
        if (!follow(retracing, claim, ours, mark + 1, twins, &astray))
            return false;
        if (astray <= mark)
            *finding = START_CHAOTIC;
    }
    return true;
}

// A climb gives up the sooner, the higher its target.
static bool check_targets(struct retracing *retracing, const char *path)
{
    const struct trail *trail = retracing->trail;
    struct objective *objective = &retracing->objective;
    const int most_tries = 20; // a climb may end on the very edge of what the lattice sees
    double peak = FAILED_FITNESS;
    for (int i = 0; i < most_tries && peak == FAILED_FITNESS; i++) {
        if (!objective_prepare(objective, STAGE_COARSE, 1, retracing->error))
            return false;
        *objective->sets = admitted(objective->space, trail->peak);
        if (i > 0)
            jolt(retracing, objective->sets);
        if (!objective_evaluate(objective, STAGE_COARSE, 1, retracing->error))
            return false;
        peak = objective->results->fitness;
    }
    for (int i = 0; i < trail->round_count; i++)
        if (trail->rounds[i].target > peak + objective_slack(objective->space, 1))
            return fail(retracing->error, STARSIFT_REFUSED,
                        "%s: round %d aims higher than any of its climbs has come", path, i + 1);
    return true;
}

static bool is_among(const int *numbers, int count, int number)
{
    while (count > 0 && numbers[count - 1] != number)
        count--;
    return count > 0;
}

static bool check_starts(struct retracing *retracing, const char *path)
{
    int numbers[MOST_STARTS], total = retracing->trail->start_count, count = 0, false_count = 0;
    for (double odds = 1; odds > odds_to_pass && count < MIN(total, MOST_STARTS);) {
        int number = (int)random_between(&retracing->random, 0, total);
        enum finding finding = START_TRUE;
        if (is_among(numbers, count, number))
            continue;
        numbers[count++] = number;
        if (!retrace_start(retracing, number, &finding))
            return false;
        false_count += finding == START_FALSE;
        odds *= factors[finding];
        if (odds > odds_to_refuse)
            return fail(retracing->error, STARSIFT_REFUSED,
                        "%s: its starts were not all climbed: %d of %d go otherwise than it says",
                        path, false_count, count);
    }
    return true;
}

bool retrace_search(const struct result *result, const struct space *space, struct engine *engine,
                    uint64_t seed, struct starsift_error *error)
{
    struct search *search = allocate(1, sizeof *search, error);
    if (!search)
        return false;
    search->space = *space;
    search->seed = result->order.seed;
    search->uses_start = !result->order.random_start;
    search->start = admitted(space, space->bundle->sets);
    struct retracing retracing = {&result->trail,
                                  search,
                                  {engine, space, .poll = never_stops},
                                  .random = {seed},
                                  .error = error};
    bool holds = climb_init(&retracing.climb, space, error) &&
                 check_targets(&retracing, result->path) && check_starts(&retracing, result->path);
    climb_free(&retracing.climb);
    objective_free(&retracing.objective);
    free(search);
    return holds;
}
