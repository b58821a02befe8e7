#include "fit/search.h"

#include <math.h>

#include "fit/seeding.h"

enum {
    FRESH_PERIOD = 4, // once there are fits to build on, one scout in so many still starts afresh
    MAX_LAG = 32,
    SCOUT_PATIENCE = 12,
    FINALIST_PATIENCE = 100,
};

const char *const start_names[] = {"file", "random", NULL};

static const double scout_least_gain = 1e-6, finalist_least_gain = 1e-11;

// A scout this far below the best is not worth a climb on all the stars.
static const double finalist_margin = 3e-4;

size_t search_lag(const struct search *search)
{
    size_t quarter = (search->scout_count + 3) / 4;
    return quarter < MAX_LAG ? quarter : MAX_LAG;
}

static bool is_fresh(const struct search *search, size_t index)
{
    return 2 * index < 3 * search_lag(search) || index % FRESH_PERIOD == 0 ||
           search->space.problem->model.stream_count == 0;
}

// A stream of random numbers for each scout.
static struct random scout_random(const struct search *search, size_t index)
{
    struct random random = {search->seed};
    random.state = random_bits(&random) + index;
    return (struct random){random_bits(&random)};
}

// Most often, a scout takes one of the best fits so far and draws one of its streams anew.
static union parameters scout_start(const struct search *search, size_t index)
{
    const struct model *model = &search->space.problem->model;
    struct random random = scout_random(search, index);
    union parameters start = search->start;
    if (index == 0 && search->uses_start) {
        for (int k = 0; k < model->stream_count; k++)
            if (stream_needs_seed(&search->space, k, &search->start))
                seed_stream(&search->space, k, &random, &start);
        return start;
    }
    struct ranking parents = {0};
    if (!is_fresh(search, index))
        parents = climbs_ranked(model, search->scouts, index - search_lag(search));
    if (parents.count == 0) {
        seed_all(&search->space, &random, &start);
        return start;
    }
    double towards_best = pow(random_between(&random, 0, 1), 3);
    start = parents.best[(int)(towards_best * parents.count)]->parameters;
    int stream = (int)random_between(&random, 0, model->stream_count);
    seed_stream(&search->space, stream, &random, &start);
    return start;
}

bool search_scout(struct search *search, struct worker *worker, size_t index,
                  struct starsift_error *error)
{
    struct climb *climb = &search->scouts[index];
    if (climb->finished)
        return true;
    climb->parameters = scout_start(search, index);
    struct climb_rules rules = {&search->optimiser, &search->space, scout_least_gain,
                                SCOUT_PATIENCE, NULL};
    return climb_perform(climb, &rules, worker, error);
}

bool search_refine(struct search *search, struct worker *worker, size_t index,
                   struct starsift_error *error)
{
    struct climb *climb = &search->finalists[index];
    if (climb->finished)
        return true;
    climb->parameters = search->finalist_starts[index];
    struct climb_rules rules = {&search->optimiser, &search->space, finalist_least_gain,
                                FINALIST_PATIENCE, search->soundness};
    return climb_perform(climb, &rules, worker, error);
}

static void add_finalist(struct search *search, size_t *count, const struct climb *origin,
                         const union parameters *start)
{
    search->origins[*count] = origin;
    search->finalist_starts[(*count)++] = *start;
}

void search_choose_finalists(struct search *search)
{
    struct ranking ranking =
        climbs_ranked(&search->space.problem->model, search->scouts, search->scout_count);
    size_t count = 0;
    if (search->uses_start)
        add_finalist(search, &count, NULL, &search->start);
    for (int i = 0; i < ranking.count && count < MAX_FINALISTS; i++)
        if (ranking.best[i]->fitness >= ranking.best[0]->fitness - finalist_margin)
            add_finalist(search, &count, ranking.best[i], &ranking.best[i]->parameters);
    // Spare places go to the best scout again, with one stream off the wall that stopped it.
    for (int k = 0; ranking.count > 0 && k < search->space.problem->model.stream_count; k++) {
        union parameters start = ranking.best[0]->parameters;
        if (count < MAX_FINALISTS && seed_recentred(&search->space, k, &start))
            add_finalist(search, &count, ranking.best[0], &start);
    }
    search->finalist_count = count;
}

const struct climb *search_best(const struct search *search)
{
    const struct model *model = &search->space.problem->model;
    struct ranking ranking = climbs_ranked(model, search->finalists, search->finalist_count);
    // The file's values climb first, and must not hide what the scouts found.
    bool only_start_climbed =
        search->uses_start && search->finalist_count > 1 && search->finalists[1].evaluations == 0;
    if (ranking.count == 0 || only_start_climbed)
        ranking = climbs_ranked(model, search->scouts, search->scout_count);
    return ranking.best[0];
}

static bool is_finalist(const struct search *search, const struct climb *climb)
{
    for (size_t i = 0; i < search->finalist_count; i++)
        if (climb == &search->finalists[i])
            return true;
    return false;
}

bool search_has_optimum(const struct search *search)
{
    const struct climb *best = search_best(search);
    return is_finalist(search, best) && best->finished;
}

// Finalists converge so well that their fitness alone tells optima apart.
static bool ties_with(const struct climb *finalist, const struct climb *best)
{
    return climb_has_result(finalist) && best->fitness - finalist->fitness < 2e-8;
}

static bool leads_to(const struct search *search, const struct climb *scout,
                     const struct climb *best)
{
    const struct model *model = &search->space.problem->model;
    if (!is_finalist(search, best))
        return climbs_agree(model, scout, best);
    for (size_t i = 0; i < search->finalist_count; i++)
        if (search->origins[i] && climbs_agree(model, scout, search->origins[i]) &&
            ties_with(&search->finalists[i], best))
            return true;
    return false;
}

static void count_start(struct search_tally *tally, bool fresh, bool at_best)
{
    tally->starts++;
    tally->starts_at_best += at_best;
    tally->fresh_starts += fresh;
    tally->fresh_starts_at_best += fresh && at_best;
}

struct search_tally search_tally(const struct search *search)
{
    const struct climb *best = search_best(search), *first = &search->finalists[0];
    struct search_tally tally = {0};
    bool start_is_refined = search->uses_start && climb_has_result(first);
    if (start_is_refined)
        count_start(&tally, true,
                    ties_with(first, best) ||
                        (search->scout_count && leads_to(search, &search->scouts[0], best)));
    for (size_t i = 0; i < search->scout_count; i++) {
        const struct climb *scout = &search->scouts[i];
        tally.evaluations += (size_t)scout->evaluations;
        if (scout->evaluations > 0 && !(i == 0 && start_is_refined))
            count_start(&tally, is_fresh(search, i), best && leads_to(search, scout, best));
    }
    for (size_t i = 0; i < search->finalist_count; i++)
        tally.evaluations += (size_t)search->finalists[i].evaluations;
    return tally;
}
