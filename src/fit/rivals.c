#include "fit/rivals.h"

#include <math.h>
#include <stdlib.h>

#include "fit/admission.h"
#include "fit/seeding.h"
#include "model/matching.h"

enum { MAX_HUNT_CLIMBS = 256, MAX_PEAKS = MAX_RIVALS + 8, GENERATIONS = 3, EXPLORING_STARTS = 16 };

// In ln L, as objective_slack scales it: by how much each stage may be off, and what counts there.
static const double slacks[STAGE_COUNT] = {4, 0.5, 0};
static const double least_gains[STAGE_COUNT] = {0.02, 0.002, 0.03};
static const int patience[STAGE_COUNT] = {12, 12, 6};

// Gaps, as streams_match gives them. Climbs stop anywhere along a level ridge, so the second holds
// for ends that are equally high.
static const double same_gap = 0.02, level_gap = 0.25, mirror_gap = 0.3;

struct peak {
    struct climb climb;
    bool is_new;
};

struct hunt {
    const struct space *space;
    struct objective *objective;
    const struct optimum *best;
    struct random random;
    size_t evaluations;
    double floor; // of fitness at this stage, below which nothing can be a rival

    int climb_count, peak_count;
    struct climb climbs[MAX_HUNT_CLIMBS];
    struct peak peaks[MAX_PEAKS + 1]; // from the highest down, and a spare
};

static void add_start(struct hunt *hunt, const union parameters *start)
{
    if (hunt->climb_count < MAX_HUNT_CLIMBS)
        climb_start(&hunt->climbs[hunt->climb_count++], start);
}

static void add_mirror_images(struct hunt *hunt, const union parameters *parameters)
{
    for (int k = 0; k < hunt->space->problem->model.stream_count; k++) {
        union parameters image = *parameters;
        if (seed_mirrored(hunt->space, k, &image))
            add_start(hunt, &image);
    }
}

static void explore(struct hunt *hunt, bool is_first)
{
    for (int i = 0; i < EXPLORING_STARTS * hunt->space->problem->model.stream_count; i++) {
        union parameters start = hunt->best->parameters;
        if (hunt->peak_count > 0)
            start = hunt->peaks[i % 4 % hunt->peak_count].climb.parameters;
        (is_first ? seed_all : seed_variation)(hunt->space, &hunt->random, &start);
        add_start(hunt, &start);
    }
}

static bool are_same(const struct space *space, const union parameters *a, double a_fitness,
                     const union parameters *b, double b_fitness)
{
    bool is_level = fabs(a_fitness - b_fitness) < objective_slack(space, 0.05);
    return space_gap(space, a, b) < (is_level ? level_gap : same_gap);
}

// The peaks take over the climb's memory, and leave it the spare's.
static void keep_if_new(struct hunt *hunt, struct climb *climb)
{
    struct peak *peaks = hunt->peaks;
    if (climb->fitness < hunt->floor)
        return;
    for (int i = 0; i < hunt->peak_count; i++)
        if (are_same(hunt->space, &climb->parameters, climb->fitness, &peaks[i].climb.parameters,
                     peaks[i].climb.fitness))
            return;
    int place = hunt->peak_count;
    struct climb spare = peaks[place].climb;
    for (; place > 0 && peaks[place - 1].climb.fitness < climb->fitness; place--)
        peaks[place] = peaks[place - 1];
    peaks[place] = (struct peak){*climb, true};
    *climb = spare;
    hunt->peak_count += hunt->peak_count < MAX_PEAKS;
}

static int compare_heights(const void *a, const void *b)
{
    double first = ((const struct climb *)a)->fitness, second = ((const struct climb *)b)->fitness;
    return (first < second) - (first > second);
}

// Takes the climbs in hand to their ends.
static bool climb_all(struct hunt *hunt, enum stage stage, struct starsift_error *error)
{
    struct objective *objective = hunt->objective;
    const struct climb_rules rules = {hunt->space,
                                      objective_resolution(objective, stage),
                                      objective_slack(hunt->space, least_gains[stage]),
                                      hunt->floor,
                                      patience[stage],
                                      .never_hops = true,
                                      .is_brief = stage == STAGE_EXACT};
    for (size_t stepped = 1; stepped > 0 && !objective->is_stopped; hunt->evaluations += stepped)
        if (!climbs_advance(hunt->climbs, NULL, hunt->climb_count, &rules, objective, stage,
                            &stepped, error))
            return false;
    qsort(hunt->climbs, (size_t)hunt->climb_count, sizeof *hunt->climbs, compare_heights);
    for (int i = 0; i < hunt->climb_count; i++)
        keep_if_new(hunt, &hunt->climbs[i]);
    hunt->climb_count = 0;
    return true;
}

static double fitness_per_log_likelihood(const struct space *space)
{
    return 1 / (M_LN10 * (double)space->problem->star_count);
}

// Sets the floor, and sends the peaks so far on.
static bool begin_stage(struct hunt *hunt, enum stage stage, struct starsift_error *error)
{
    struct objective *objective = hunt->objective;
    if (!objective_prepare(objective, stage, 1, error))
        return false;
    objective->sets[0] = hunt->best->parameters;
    if (!objective_evaluate(objective, stage, 1, error))
        return false;
    if (objective->is_stopped)
        return true;
    double level = objective->results->fitness == FAILED_FITNESS ? hunt->best->fitness[STAGE_EXACT]
                                                                 : objective->results->fitness;
    // The search may have found that this lattice overrates the best.
    if (hunt->best->fitness[stage] != FAILED_FITNESS)
        level = fmin(level, hunt->best->fitness[stage]);
    hunt->floor = level - RIVAL_MARGIN * fitness_per_log_likelihood(hunt->space) -
                  objective_slack(hunt->space, slacks[stage]);
    for (; hunt->climb_count < hunt->peak_count; hunt->climb_count++) {
        struct climb *climb = &hunt->climbs[hunt->climb_count], spare = *climb;
        *climb = hunt->peaks[hunt->climb_count].climb;
        hunt->peaks[hunt->climb_count].climb = spare;
        climb_continue(climb);
    }
    hunt->peak_count = 0;
    return true;
}

// A search's climbs give up short of a low optimum, so some from below the floor are taken too.
static bool find_peaks(struct hunt *hunt, const struct search *search, bool explores,
                       struct starsift_error *error)
{
    const struct optimum *ranked[MAX_OPTIMA];
    add_start(hunt, &hunt->best->parameters);
    add_mirror_images(hunt, &hunt->best->parameters);
    for (int i = 0, count = optima_rank(&search->optima, ranked); i < count && i < 3 * MAX_PEAKS;
         i++)
        if (ranked[i]->fitness[STAGE_COARSE] > hunt->floor - objective_slack(hunt->space, 10))
            add_start(hunt, &ranked[i]->parameters);
    for (int generation = 0; generation < GENERATIONS; generation++) {
        for (struct peak *peak = hunt->peaks; peak < hunt->peaks + hunt->peak_count; peak++) {
            if (peak->is_new)
                add_mirror_images(hunt, &peak->climb.parameters);
            peak->is_new = false;
        }
        if (explores)
            explore(hunt, generation == 0);
        if (!climb_all(hunt, STAGE_COARSE, error))
            return false;
    }
    return true;
}

static struct rival rival_at(const struct hunt *hunt, const struct climb *climb)
{
    const struct space *space = hunt->space;
    const struct model *model = &space->problem->model;
    union parameters pattern = hunt->best->parameters;
    struct matching matching = streams_match(model, space->kinds, &climb->parameters, &pattern);
    struct rival rival = {streams_reordered(model, &climb->parameters, matching.order),
                          climb->fitness,
                          .margin = (hunt->best->fitness[STAGE_EXACT] - climb->fitness) /
                                    fitness_per_log_likelihood(space)};
    if (space_admit(space, &rival.parameters) >= 0)
        rival.parameters = climb->parameters;
    double gap = matching.gap;
    for (int k = 0; k < model->stream_count; k++) {
        union parameters image = pattern;
        rival.changed = matching.gaps[k] > matching.gaps[rival.changed] ? k : rival.changed;
        if (seed_mirrored(space, k, &image) && space_gap(space, &climb->parameters, &image) < gap) {
            pattern = image;
            gap = space_gap(space, &climb->parameters, &image);
            rival.mirrored |= UINT32_C(1) << k;
        }
    }
    rival.mirrored = gap < mirror_gap ? rival.mirrored : 0;
    return rival;
}

static void list_rivals(struct rivals *rivals, const struct hunt *hunt)
{
    const struct optimum *best = hunt->best;
    for (int i = 0; i < hunt->peak_count && rivals->count < MAX_RIVALS; i++) {
        const struct climb *climb = &hunt->peaks[i].climb;
        if (!are_same(hunt->space, &climb->parameters, climb->fitness, &best->parameters,
                      best->fitness[STAGE_EXACT]))
            rivals->list[rivals->count++] = rival_at(hunt, climb);
    }
    rivals->are_known = true;
    rivals->evaluations += hunt->evaluations;
}

bool rivals_find(struct rivals *rivals, const struct search *search, struct objective *objective,
                 bool explores, struct starsift_error *error)
{
    const struct space *space = &search->space;
    rivals->are_known = space->problem->model.stream_count == 0;
    if (rivals->are_known)
        return true;
    struct hunt *hunt = allocate(1, sizeof *hunt, error);
    if (!hunt)
        return false;
    hunt->space = space;
    hunt->objective = objective;
    hunt->best = optima_best(&search->optima);
    hunt->random = random_branch(search->seed, UINT64_MAX);
    bool going = true;
    for (int i = 0; i < MAX_HUNT_CLIMBS; i++)
        going = going && climb_init(&hunt->climbs[i], space, error) &&
                (i > MAX_PEAKS || climb_init(&hunt->peaks[i].climb, space, error));
    for (enum stage stage = 0; going && !objective->is_stopped && stage < STAGE_COUNT; stage++)
        going = begin_stage(hunt, stage, error) &&
                (stage == STAGE_COARSE ? find_peaks(hunt, search, explores, error)
                                       : climb_all(hunt, stage, error));
    if (going && !objective->is_stopped)
        list_rivals(rivals, hunt);
    for (int i = 0; i < MAX_HUNT_CLIMBS; i++)
        climb_free(&hunt->climbs[i]);
    for (int i = 0; i <= MAX_PEAKS; i++)
        climb_free(&hunt->peaks[i].climb);
    free(hunt);
    return going;
}
