#include "fit/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "fit/seeding.h"

enum {
    FIRST_ROUND_STARTS = 64,
    FRESH_PERIOD = 4, // after the first round, one start in so many still owes nothing to others
    CONFIRMING_STARTS = 3,
    QUIET_STARTS = 80, // without a gain, times the square of the streams
};

const char *const start_names[] = {"file", "random", NULL};

// In ln L, as objective_slack scales it.
static const double least_gains[STAGE_EXACT] = {0.05, 1e-4};
static const double coarse_margin = 4, fine_margin = 0.3; // below the best, for going on

static const double exact_least_gain = 1e-10; // of fitness
static const int patience[STAGE_COUNT] = {12, 25, 40};

void search_free(struct search *search)
{
    for (int i = 0; i < search->climb_capacity; i++)
        climb_free(&search->climbs[i]);
    free(search->climbs);
    trail_free(&search->trail);
}

void search_clear(struct search *search)
{
    search->starts = search->fresh_starts = search->last_gain = search->is_closing = 0;
    search->optima.count = search->climb_count = search->stage = search->pauses = 0;
    memset(search->evaluations, 0, sizeof search->evaluations);
    trail_free(&search->trail);
}

double search_evaluations(const struct search *search)
{
    return search->evaluations[STAGE_COARSE] + search->evaluations[STAGE_FINE] +
           search->evaluations[STAGE_EXACT];
}

bool search_reserve_climbs(struct search *search, int count, struct starsift_error *error)
{
    size_t capacity = (size_t)search->climb_capacity;
    if (!RESERVE(search->climbs, capacity, (size_t)count, error))
        return false;
    for (; search->climb_capacity < count; search->climb_capacity++)
        if (!climb_init(&search->climbs[search->climb_capacity], &search->space, error))
            return false;
    return true;
}

static bool is_fresh(const struct search *search, int start)
{
    return start < FIRST_ROUND_STARTS || start % FRESH_PERIOD == 0 ||
           search->space.problem->model.stream_count == 0;
}

// Most often, a start takes one of the best optima so far and changes some of its streams.
union parameters search_draw_start(const struct search *search, int number,
                                   const union parameters *parents, int parent_count)
{
    const struct space *space = &search->space;
    struct random random = random_branch(search->seed, (uint64_t)number);
    union parameters start = search->start;
    if (number == 0 && search->uses_start) {
        for (int k = 0; k < space->problem->model.stream_count; k++)
            if (stream_needs_seed(space, k, &search->start))
                seed_stream(space, k, &random, &start);
    } else if (is_fresh(search, number) || parent_count == 0) {
        seed_all(space, &random, &start);
    } else {
        double towards_best = pow(random_between(&random, 0, 1), 2);
        start = parents[(int)(towards_best * parent_count)];
        seed_variation(space, &random, &start);
    }
    return start;
}

static int choose_parents(const struct search *search, union parameters *parents)
{
    const struct optimum *ranked[MAX_OPTIMA], *last = NULL;
    int count = 0, ranked_count = optima_rank(&search->optima, ranked);
    for (int i = 0; i < ranked_count && count < MAX_PARENTS; i++)
        if (!last || optimum_promise(last) - optimum_promise(ranked[i]) >
                         objective_slack(&search->space, 1)) {
            last = ranked[i];
            parents[count++] = last->parameters;
        }
    return count;
}

int search_start_limit(int stream_count)
{
    return FIRST_ROUND_STARTS * (1 + 5 * stream_count * stream_count);
}

static int start_limit(const struct search *search)
{
    return search_start_limit(search->space.problem->model.stream_count);
}

// The starts after which a search by itself would end, if nothing better turned up.
static int confirming_end(const struct search *search)
{
    int streams = search->space.problem->model.stream_count;
    return search->last_gain + QUIET_STARTS * streams * streams;
}

struct search_tally search_tally(const struct search *search)
{
    struct search_tally tally = {.starts = (size_t)search->starts,
                                 .fresh_starts = (size_t)search->fresh_starts,
                                 .evaluations = (size_t)search_evaluations(search)};
    if (!search->has_rounds)
        return (struct search_tally){1, 1, 1, 1, tally.evaluations, false};
    const struct optimum *best = optima_best(&search->optima);
    for (int i = 0; best && i < search->optima.count; i++) {
        const struct optimum *optimum = &search->optima.list[i];
        if (optimum_confirms(optimum, best, &search->space)) {
            tally.starts_at_best += (size_t)optimum->starts;
            tally.fresh_starts_at_best += (size_t)optimum->fresh_starts;
        }
    }
    tally.is_confirmed =
        tally.starts_at_best >= CONFIRMING_STARTS && search->starts >= confirming_end(search);
    return tally;
}

static bool begin_round(struct search *search, int count, struct starsift_error *error)
{
    if (!search_reserve_climbs(search, count, error))
        return false;
    union parameters parents[MAX_PARENTS];
    int parent_count = choose_parents(search, parents);
    struct trail_round round = {count, parent_count, optima_highest(&search->optima, STAGE_COARSE)};
    if (!trail_begin_round(&search->trail, &search->space, round, parents, error))
        return false;
    for (int i = 0; i < count; i++) {
        union parameters start =
            search_draw_start(search, search->starts + i, parents, parent_count);
        climb_start(&search->climbs[i], &start);
    }
    search->stage = STAGE_COARSE;
    search->climb_count = count;
    return true;
}

bool search_adopt(struct search *search, const union parameters *parameters, enum stage stage,
                  struct starsift_error *error)
{
    struct optimum *place = optima_add(
        &search->optima, &(struct optimum){.fitness = {INFINITY, FAILED_FITNESS, FAILED_FITNESS}});
    if (!search_reserve_climbs(search, search->climb_count + 1, error))
        return false;
    *place = unclimbed;
    place->parameters = *parameters;
    place->is_due = true;
    climb_start(&search->climbs[search->climb_count], parameters);
    search->owners[search->climb_count++] = (int)(place - search->optima.list);
    search->stage = (int)stage;
    return true;
}

// Keeps a climb, with what it has learnt of the curvature, for the next stage.
static void carry_on(struct search *search, int climb, struct optimum *owner, int *kept)
{
    struct climb swapped = search->climbs[*kept];
    search->climbs[*kept] = search->climbs[climb];
    search->climbs[climb] = swapped;
    climb_continue(&search->climbs[*kept]);
    search->owners[(*kept)++] = (int)(owner - search->optima.list);
    owner->is_due = true;
}

// A thin stream that runs along the rays may score far too well on the coarse lattice, and would
// then shut out true optima. So the fine lattice is asked about any end that beats the target.
static bool needs_second_opinion(const struct climb *climb, const struct climb_rules *rules)
{
    return climb->fitness > rules->target + same_height(rules->space, STAGE_COARSE);
}

// Leaves them, in order, as the objective's results.
static bool get_second_opinions(struct search *search, const struct climb_rules *rules,
                                struct objective *objective, struct starsift_error *error)
{
    size_t count = 0;
    if (!objective_prepare(objective, STAGE_FINE, (size_t)search->climb_count, error))
        return false;
    for (int i = 0; i < search->climb_count; i++)
        if (needs_second_opinion(&search->climbs[i], rules))
            objective->sets[count++] = search->climbs[i].parameters;
    return objective_evaluate(objective, STAGE_FINE, count, error);
}

// Each climb is judged against those before it alone.
static int conclude_coarse(struct search *search, const struct climb_rules *rules,
                           const struct set_result *opinions)
{
    int kept = 0;
    double highest = rules->target, margin = objective_slack(&search->space, coarse_margin);
    trail_end_round(&search->trail, &search->space, search->climbs, search->climb_count);
    for (int i = 0; i < search->climb_count; i++) {
        struct optimum found = unclimbed;
        double *fitness = &found.fitness[STAGE_COARSE];
        bool fresh = is_fresh(search, search->starts++);
        search->fresh_starts += fresh;
        optimum_record(&found, STAGE_COARSE, &search->climbs[i], rules);
        if (needs_second_opinion(&search->climbs[i], rules)) {
            double opinion = opinions++->fitness;
            search->evaluations[STAGE_FINE]++;
            highest = fmax(highest, fmin(*fitness, opinion));
            *fitness = opinion < *fitness - margin ? opinion : *fitness;
        }
        if (*fitness == FAILED_FITNESS)
            continue;
        struct optimum *equal =
            optima_find_equal(&search->optima, &found, &search->space, rules->target);
        struct optimum *optimum = equal ? equal : optima_add(&search->optima, &found);
        if (!optimum)
            continue;
        optimum->starts++;
        optimum->fresh_starts += fresh;
        if (!equal && optimum_promise(optimum) >= highest - margin)
            carry_on(search, i, optimum, &kept);
    }
    return kept;
}

static int conclude_fine(struct search *search, const struct climb_rules *rules)
{
    int kept = 0;
    double highest = FAILED_FITNESS;
    for (int i = 0; i < search->optima.count; i++)
        if (search->optima.list[i].fitness[STAGE_EXACT] != FAILED_FITNESS)
            highest = fmax(highest, optimum_promise(&search->optima.list[i]));
    for (int i = 0; i < search->climb_count; i++) {
        struct optimum *optimum = &search->optima.list[search->owners[i]];
        optimum_record(optimum, STAGE_FINE, &search->climbs[i], rules);
        bool is_promising =
            !optima_find_equal(&search->optima, optimum, &search->space, rules->target) &&
            optimum_promise(optimum) >= highest - objective_slack(&search->space, fine_margin);
        if (optimum->starts == 0 ||
            (optimum->fitness[STAGE_FINE] != FAILED_FITNESS && is_promising))
            carry_on(search, i, optimum, &kept);
        highest = fmax(highest, optimum->fitness[STAGE_FINE]);
    }
    return kept;
}

static void conclude_exact(struct search *search, const struct climb_rules *rules)
{
    for (int i = 0; i < search->climb_count; i++)
        optimum_record(&search->optima.list[search->owners[i]], STAGE_EXACT, &search->climbs[i],
                       rules);
    if (optima_highest(&search->optima, STAGE_EXACT) >
        rules->target + objective_slack(&search->space, 1))
        search->last_gain = search->starts;
}

static void conclude_stage(struct search *search, const struct climb_rules *rules,
                           const struct objective *objective)
{
    int kept = 0;
    if (search->stage == STAGE_COARSE)
        kept = conclude_coarse(search, rules, objective->results);
    else if (search->stage == STAGE_FINE)
        kept = conclude_fine(search, rules);
    else
        conclude_exact(search, rules);
    search->climb_count = kept;
    search->stage += kept > 0;
}

void search_close(struct search *search)
{
    search->is_closing = true;
    for (int i = 0; search->stage == STAGE_COARSE && i < search->climb_count; i++)
        search->climbs[i].phase = CLIMB_FINISHED;
}

// Where the grid is coarse, the lattices' best may have no exact fitness. The next then get a turn.
static bool try_next_best(struct search *search, struct starsift_error *error)
{
    const struct optimum *ranked[MAX_OPTIMA];
    int count = optima_rank(&search->optima, ranked);
    for (int i = 0; i < MIN(count, MAX_PARENTS); i++) {
        if (ranked[i]->stage == STAGE_EXACT)
            continue;
        if (!search_reserve_climbs(search, 1, error))
            return false;
        climb_start(search->climbs, &ranked[i]->parameters);
        search->owners[search->climb_count++] = (int)(ranked[i] - search->optima.list);
        search->stage = STAGE_EXACT;
        break;
    }
    return true;
}

// Leaves no climbs in hand if the search is finished.
static bool find_work(struct search *search, struct starsift_error *error)
{
    int count = MIN(MAX(search->starts / 4, FIRST_ROUND_STARTS), MAX_CLIMBS);
    if (search_ends_by_itself(search))
        count = search_tally(search).is_confirmed
                    ? 0
                    : MIN(count, start_limit(search) - search->starts);
    if (!search->is_closing && search->wanted_starts &&
        search->starts + count > search->wanted_starts) {
        count = search->wanted_starts - search->starts;
        search->pauses = false;
    }
    search->is_closing |= !search->has_rounds || count <= 0;
    if (!search->is_closing)
        return begin_round(search, count, error);
    return optima_best(&search->optima) || try_next_best(search, error);
}

double search_fraction_done(const struct search *search)
{
    const double typical_evaluations = 150; // of a climb
    if (!search->has_rounds)
        return 1 - exp(-search_evaluations(search) / typical_evaluations);
    int end = search->wanted_starts;
    if (!end)
        end = MIN(start_limit(search),
                  MAX(confirming_end(search), search->starts) + FIRST_ROUND_STARTS);
    double starts = search->starts;
    for (int i = 0; search->stage == STAGE_COARSE && i < search->climb_count; i++)
        starts += search->climbs[i].phase == CLIMB_FINISHED
                      ? 1
                      : fmin(search->climbs[i].evaluations / typical_evaluations, 1);
    return fmin(starts / end, 1);
}

struct climb_rules search_rules(const struct search *search, const struct objective *objective,
                                enum stage stage, double target)
{
    return (struct climb_rules){&search->space, objective_resolution(objective, stage),
                                stage == STAGE_EXACT
                                    ? exact_least_gain
                                    : objective_slack(&search->space, least_gains[stage]),
                                target, .patience = patience[stage]};
}

// Takes the unfinished climbs a leap or a step further, or else concludes the stage.
static bool take_step(struct search *search, struct objective *objective,
                      struct starsift_error *error)
{
    enum stage stage = (enum stage)search->stage;
    if (!objective_prepare(objective, stage, (size_t)search->climb_count, error))
        return false;
    const struct climb_rules rules =
        search_rules(search, objective, stage, optima_highest(&search->optima, stage));
    struct heights *heights =
        stage == STAGE_COARSE && !search->trail.is_lost ? search->trail.heights : NULL;
    size_t count = 0;
    if (!climbs_advance(search->climbs, heights, search->climb_count, &rules, objective, stage,
                        &count, error))
        return false;
    search->evaluations[stage] += (double)count;
    if (count == 0 && stage == STAGE_COARSE &&
        !get_second_opinions(search, &rules, objective, error))
        return false;
    if (count > 0 || objective->is_stopped)
        return true;
    conclude_stage(search, &rules, objective);
    return search->climb_count > 0 || find_work(search, error);
}

bool search_perform(struct search *search, struct objective *objective,
                    struct starsift_error *error)
{
    bool going = search->climb_count > 0 || find_work(search, error);
    while (going && search->climb_count > 0 && !objective->is_stopped)
        going = take_step(search, objective, error);
    return going;
}
