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
    QUIET_STARTS = 48, // without a gain, times the square of the streams
};

const char *const start_names[] = {"file", "random", NULL};

// In ln L, as objective_slack scales it.
static const double least_gains[STAGE_EXACT] = {0.05, 1e-4};
static const double same_optimum[STAGE_EXACT] = {0.3, 0.1};
static const double coarse_margin = 4, fine_margin = 0.3; // below the best, for going on

static const double pressure_share = 0.7;     // that thinning has been seen to realise, at most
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
    search->optimum_count = search->climb_count = search->stage = search->pauses = 0;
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

// How high it may turn out to be: its fitness on its last lattice, and what thinner streams
// promise. A coarse grid may raise the exact fitness, so that counts only as far as the lattice
// allows.
static double promise(const struct optimum *optimum)
{
    const double *fitness = optimum->fitness;
    double hope = fitness[optimum->stage == STAGE_COARSE ? STAGE_COARSE : STAGE_FINE] +
                  pressure_share * optimum->pressure;
    if (optimum->stage != STAGE_EXACT)
        return hope;
    return fitness[STAGE_FINE] == FAILED_FITNESS ? fitness[STAGE_EXACT]
                                                 : fmin(fitness[STAGE_EXACT], hope);
}

static int compare_promises(const void *a, const void *b)
{
    const struct optimum *first = *(const struct optimum *const *)a;
    const struct optimum *second = *(const struct optimum *const *)b;
    double difference = promise(second) - promise(first);
    return difference != 0 ? (difference > 0) - (difference < 0)
                           : (first > second) - (first < second);
}

int search_rank(const struct search *search, const struct optimum **ranked)
{
    for (int i = 0; i < search->optimum_count; i++)
        ranked[i] = &search->optima[i];
    qsort((void *)ranked, (size_t)search->optimum_count, sizeof(const struct optimum *),
          compare_promises);
    return search->optimum_count;
}

const struct optimum *search_best(const struct search *search)
{
    const struct optimum *best = NULL;
    for (const struct optimum *at = search->optima; at < search->optima + search->optimum_count;
         at++)
        if (at->fitness[STAGE_EXACT] > (best ? best->fitness[STAGE_EXACT] : FAILED_FITNESS))
            best = at;
    return best;
}

// One number from the streams' shares of the stars, whatever their order.
static double shares_of(const struct search *search, const union parameters *parameters)
{
    struct galaxy galaxy;
    galaxy_init(&galaxy, &search->space.problem->model, parameters);
    double sum = 0;
    for (int k = 1; k <= galaxy.stream_count; k++)
        sum += sqrt(galaxy.weights[k]);
    return sum;
}

static bool agree(const struct search *search, const struct optimum *a, const struct optimum *b,
                  enum stage stage)
{
    const double share_slack = 0.03;
    return a->fitness[stage] != FAILED_FITNESS &&
           fabs(a->fitness[stage] - b->fitness[stage]) <=
               objective_slack(&search->space, same_optimum[stage]) &&
           fabs(a->shares[stage] - b->shares[stage]) <= share_slack;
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
    int count = 0, ranked_count = search_rank(search, ranked);
    for (int i = 0; i < ranked_count && count < MAX_PARENTS; i++)
        if (!last || promise(last) - promise(ranked[i]) > objective_slack(&search->space, 1)) {
            last = ranked[i];
            parents[count++] = last->parameters;
        }
    return count;
}

int search_start_limit(int stream_count)
{
    return FIRST_ROUND_STARTS * (1 + 3 * stream_count * stream_count);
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

static void count_starts_at(const struct search *search, const struct optimum *best,
                            struct search_tally *tally)
{
    // Exact climbs converge so well that the fitness alone tells. But a best that no start led to
    // is borne out by those that ended all but as high.
    double tie = best->starts ? 2e-8 : objective_slack(&search->space, same_optimum[STAGE_FINE]);
    for (const struct optimum *at = search->optima; at < search->optima + search->optimum_count;
         at++)
        if (at == best || agree(search, at, best, STAGE_FINE) ||
            (at->fitness[STAGE_EXACT] != FAILED_FITNESS &&
             fabs(at->fitness[STAGE_EXACT] - best->fitness[STAGE_EXACT]) < tie)) {
            tally->starts_at_best += (size_t)at->starts;
            tally->fresh_starts_at_best += (size_t)at->fresh_starts;
        }
    tally->is_confirmed =
        tally->starts_at_best >= CONFIRMING_STARTS && search->starts >= confirming_end(search);
}

struct search_tally search_tally(const struct search *search)
{
    struct search_tally tally = {.starts = (size_t)search->starts,
                                 .fresh_starts = (size_t)search->fresh_starts,
                                 .evaluations = (size_t)search_evaluations(search)};
    if (!search->has_rounds)
        return (struct search_tally){1, 1, 1, 1, tally.evaluations, false};
    const struct optimum *best = search_best(search);
    if (best)
        count_starts_at(search, best, &tally);
    return tally;
}

// The best fitness at a stage. A stream that a lattice does not resolve may score too well on it,
// so only what the next stage has borne out counts.
static double highest_at(const struct search *search, enum stage stage)
{
    double highest = FAILED_FITNESS;
    for (int i = 0; i < search->optimum_count; i++) {
        const double *fitness = search->optima[i].fitness;
        highest = fmax(highest, fmin(fitness[stage], fitness[MIN(stage + 1, STAGE_EXACT)]));
    }
    return highest;
}

static bool begin_round(struct search *search, int count, struct starsift_error *error)
{
    if (!search_reserve_climbs(search, count, error))
        return false;
    union parameters parents[MAX_PARENTS];
    int parent_count = choose_parents(search, parents);
    struct trail_round round = {count, parent_count, highest_at(search, STAGE_COARSE)};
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

// A full list gives up its least promising, unless that is still needed. NULL if there is no room.
static struct optimum *add_optimum(struct search *search, const struct optimum *optimum)
{
    struct optimum *place = NULL;
    const struct optimum *best = search_best(search);
    if (search->optimum_count < MAX_OPTIMA)
        place = &search->optima[search->optimum_count++];
    else
        for (struct optimum *at = search->optima; at < search->optima + MAX_OPTIMA; at++)
            if (at != best && !at->is_due && promise(at) < promise(place ? place : optimum))
                place = at;
    if (place)
        *place = *optimum;
    return place;
}

static const struct optimum unclimbed = {
    .fitness = {FAILED_FITNESS, FAILED_FITNESS, FAILED_FITNESS}};

bool search_adopt(struct search *search, const union parameters *parameters, enum stage stage,
                  struct starsift_error *error)
{
    struct optimum *place = add_optimum(
        search, &(struct optimum){.fitness = {INFINITY, FAILED_FITNESS, FAILED_FITNESS}});
    if (!search_reserve_climbs(search, search->climb_count + 1, error))
        return false;
    *place = unclimbed;
    place->parameters = *parameters;
    place->is_due = true;
    climb_start(&search->climbs[search->climb_count], parameters);
    search->owners[search->climb_count++] = (int)(place - search->optima);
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
    search->owners[(*kept)++] = (int)(owner - search->optima);
    owner->is_due = true;
}

static void record(const struct search *search, const struct climb *climb,
                   const struct climb_rules *rules, struct optimum *optimum)
{
    optimum->stage = search->stage;
    optimum->is_due = false;
    optimum->flaw = climb->flaw;
    if (climb->fitness == FAILED_FITNESS)
        return;
    optimum->parameters = climb->parameters;
    optimum->fitness[search->stage] = climb->fitness;
    if (search->stage != STAGE_EXACT) {
        optimum->pressure = climb_pressure(climb, rules);
        optimum->shares[search->stage] = shares_of(search, &climb->parameters);
    }
}

// A wide stream has several places that are all but equally good. Where one of them may be the
// best, they are told apart.
static struct optimum *find_equal(struct search *search, const struct optimum *optimum)
{
    const double same_gap = 0.1;
    const struct space *space = &search->space;
    enum stage stage = (enum stage)search->stage;
    bool may_be_best = optimum->fitness[stage] >=
                       highest_at(search, stage) - objective_slack(space, same_optimum[stage]);
    for (struct optimum *at = search->optima; at < search->optima + search->optimum_count; at++)
        if (at != optimum && agree(search, at, optimum, stage) &&
            (!may_be_best || space_gap(space, &at->parameters, &optimum->parameters) < same_gap))
            return at;
    return NULL;
}

// Each climb is judged against those before it alone.
static int conclude_coarse(struct search *search, const struct climb_rules *rules)
{
    int kept = 0;
    double highest = highest_at(search, STAGE_COARSE), peak = highest;
    trail_end_round(&search->trail, &search->space, search->climbs, search->climb_count);
    for (int i = 0; i < search->climb_count; i++) {
        struct optimum found = unclimbed;
        bool fresh = is_fresh(search, search->starts++);
        search->fresh_starts += fresh;
        record(search, &search->climbs[i], rules, &found);
        if (found.fitness[STAGE_COARSE] == FAILED_FITNESS)
            continue;
        // Nothing has borne these out, so the very highest is left aside.
        struct optimum *equal = find_equal(search, &found);
        if (!equal || equal->stage == STAGE_COARSE) {
            highest = fmax(highest, fmin(peak, found.fitness[STAGE_COARSE]));
            peak = fmax(peak, found.fitness[STAGE_COARSE]);
        }
        struct optimum *optimum = equal ? equal : add_optimum(search, &found);
        if (!optimum)
            continue;
        optimum->starts++;
        optimum->fresh_starts += fresh;
        if (!equal && promise(optimum) >= highest - objective_slack(&search->space, coarse_margin))
            carry_on(search, i, optimum, &kept);
    }
    return kept;
}

static int conclude_fine(struct search *search, const struct climb_rules *rules)
{
    int kept = 0;
    double highest = FAILED_FITNESS;
    for (int i = 0; i < search->optimum_count; i++)
        if (search->optima[i].fitness[STAGE_EXACT] != FAILED_FITNESS)
            highest = fmax(highest, promise(&search->optima[i]));
    for (int i = 0; i < search->climb_count; i++) {
        struct optimum *optimum = &search->optima[search->owners[i]];
        record(search, &search->climbs[i], rules, optimum);
        bool is_promising =
            !find_equal(search, optimum) &&
            promise(optimum) >= highest - objective_slack(&search->space, fine_margin);
        if (optimum->starts == 0 ||
            (optimum->fitness[STAGE_FINE] != FAILED_FITNESS && is_promising))
            carry_on(search, i, optimum, &kept);
        highest = fmax(highest, optimum->fitness[STAGE_FINE]);
    }
    return kept;
}

static void conclude_exact(struct search *search, const struct climb_rules *rules)
{
    double before = highest_at(search, STAGE_EXACT);
    for (int i = 0; i < search->climb_count; i++)
        record(search, &search->climbs[i], rules, &search->optima[search->owners[i]]);
    if (highest_at(search, STAGE_EXACT) > before + objective_slack(&search->space, 1))
        search->last_gain = search->starts;
}

static void conclude_stage(struct search *search, const struct climb_rules *rules)
{
    int kept = 0;
    if (search->stage == STAGE_COARSE)
        kept = conclude_coarse(search, rules);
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
    int count = search_rank(search, ranked);
    for (int i = 0; i < MIN(count, MAX_PARENTS); i++) {
        if (ranked[i]->stage == STAGE_EXACT)
            continue;
        if (!search_reserve_climbs(search, 1, error))
            return false;
        climb_start(search->climbs, &ranked[i]->parameters);
        search->owners[search->climb_count++] = (int)(ranked[i] - search->optima);
        search->stage = STAGE_EXACT;
        break;
    }
    return true;
}

// Leaves no climbs in hand if the search is finished.
static bool find_work(struct search *search, struct starsift_error *error)
{
    int count = MIN(MAX(search->starts / 8, FIRST_ROUND_STARTS), MAX_CLIMBS);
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
    return search_best(search) || try_next_best(search, error);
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
        search_rules(search, objective, stage, highest_at(search, stage));
    struct heights *heights =
        stage == STAGE_COARSE && !search->trail.is_lost ? search->trail.heights : NULL;
    size_t count = 0;
    if (!climbs_advance(search->climbs, heights, search->climb_count, &rules, objective, stage,
                        &count, error))
        return false;
    search->evaluations[stage] += (double)count;
    if (count > 0 || objective->is_stopped)
        return true;
    conclude_stage(search, &rules);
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
