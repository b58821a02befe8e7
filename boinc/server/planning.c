// Decides a campaign's next tasks.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "boinc/server/campaign.h"
#include "fit/fit.h"
#include "report/report.h"
#include "result/result.h"

// What work costs is found by trials on one core of this machine. MilkyWay@home's formula counts
// every cell of the grid, and would be thousands of times too high. Times are the processor's, so a
// busy server gives much the same.
enum {
    TIMED_SETS = 32,
    TIMED_STARTS = 12,
};

enum { FINALISTS = 8 }; // about so many of a search's starts go on to the exact likelihood

// Of a first round's cost for each start: later ones give up on hopeless climbs. For SDSS stripes.
static const double later_share = 0.35;

static const double enough_seconds = 5; // for sets that are slow

static const struct settings one_core = {.backend = BACKEND_CPU, .threads = 1};

// The mean over a sample of the workunit's sets.
// The first evaluation fills tables that a bundle's sets share, so it is not timed.
static bool time_sets(const struct workunit *workunit, double *set_seconds,
                      struct starsift_error *error)
{
    const struct bundle *bundle = &workunit->bundle;
    struct engine *engine =
        engine_create(&workunit->problem, &one_core, (struct workload){0}, NULL, error);
    union parameters parameters = bundle_parameters(bundle, 0);
    struct set_result result;
    bool timed = engine && engine_try(engine, bundle, &parameters, &result, NULL, error);
    clock_t start = clock();
    double spent = 0;
    for (int count = 1; timed && count <= TIMED_SETS && spent < enough_seconds; count++) {
        double place = fmod(count * M_SQRT1_2, 1); // evenly spread, however early it ends
        parameters = bundle_parameters(bundle, (size_t)(place * (double)bundle->set_count));
        timed = engine_try(engine, bundle, &parameters, &result, NULL, error);
        spent = (double)(clock() - start) / CLOCKS_PER_SEC;
        *set_seconds = fmax(spent, 1.0 / CLOCKS_PER_SEC) / count;
    }
    engine_free(engine);
    return timed;
}

static bool time_search(const struct workunit *workunit, struct search_cost *cost,
                        struct starsift_error *error)
{
    const struct host host = {0};
    const struct fit_request request = {
        .random_start = true, .start_count = TIMED_STARTS, .is_task = true};
    clock_t start = clock();
    struct fit *fit =
        fit_create(&workunit->problem, &workunit->bundle, &request, &one_core, &host, error);
    const struct fit_result *result = fit ? fit_perform(fit, error) : NULL;
    if (result) {
        double spent = (double)(clock() - start) / CLOCKS_PER_SEC;
        double scouting = spent * result->coarse_seconds / result->seconds;
        *cost = (struct search_cost){later_share * scouting / TIMED_STARTS,
                                     (spent - scouting) / FINALISTS};
    }
    fit_free(fit);
    return result != NULL;
}

static double search_seconds(struct search_cost cost, int start_count)
{
    return start_count * cost.scout_seconds + fmin(start_count, FINALISTS) * cost.finalist_seconds;
}

enum { DEFAULT_QUEUE_LENGTH = 100, MOST_FOLLOWED = 8 };

// Of fitness. Searches that end at one optimum agree far better.
static const double distinct_optima = 1e-6;

// What all of a submission's tasks share.
static struct task new_task(const struct campaign *campaign, const struct request *request,
                            enum task_kind kind)
{
    struct task task = {.campaign = campaign->id, .kind = kind};
    snprintf(task.application, sizeof task.application, "%s", request->application);
    return task;
}

// The best distinct fits so far, best first, each as a stored file of one set.
struct parents {
    int count;
    int64_t files[MOST_FOLLOWED];
};

static bool find_parents(const struct campaign *campaign, int width, struct parents *parents,
                         struct starsift_error *error)
{
    struct best_set best = {.fitness = INFINITY};
    for (parents->count = 0; parents->count < MOST_FOLLOWED; parents->count++) {
        if (!campaign_best(campaign, best.fitness - distinct_optima, width, &best, error))
            return false;
        if (!best.task)
            break;
        if (!stored_file_add_rows(campaign->database, best.set, 1, width,
                                  &parents->files[parents->count], error))
            return false;
    }
    return true;
}

// Every second search follows up a fit: the best half of the time, the next best a quarter, and so
// on. The others stay fresh, so that how often they find the best still means something.
static struct task nth_search(struct task search, int64_t n, const struct parents *parents)
{
    if (n % 2 == 0 || parents->count == 0)
        return search;
    int rank = 0;
    for (n /= 2; n % 2 == 1 && rank + 1 < parents->count; n /= 2)
        rank++;
    search.kind = TASK_FOLLOW_UP;
    search.set_file = parents->files[rank];
    return search;
}

static bool add_searches(const struct campaign *campaign, const struct workunit *workunit,
                         struct task search, int64_t first, int64_t count,
                         struct starsift_error *error)
{
    struct parents parents;
    bool added = find_parents(campaign, workunit->bundle.free_count, &parents, error) &&
                 stored_file_add_rows(campaign->database, workunit->bundle.sets, 1,
                                      workunit->bundle.free_count, &search.set_file, error);
    for (int64_t n = first; added && n < first + count; n++) {
        struct task task = nth_search(search, n, &parents);
        added = task_add(campaign->database, &task, NULL, 0, error);
    }
    return added;
}

static bool measure_search_cost(struct campaign *campaign, const struct workunit *workunit,
                                struct starsift_error *error)
{
    struct search_cost *cost = &campaign->search_cost;
    if (cost->scout_seconds > 0)
        return true;
    puts("Timing a short search, once for this campaign.");
    (void)fflush(stdout);
    return time_search(workunit, cost, error) &&
           EXECUTE(campaign->database, error,
                   "UPDATE campaign SET scout_seconds = ?, finalist_seconds = ? WHERE id = ?",
                   real(cost->scout_seconds), real(cost->finalist_seconds), integer(campaign->id));
}

static void announce(int64_t count, const char *tasks, int size, const char *unit, double seconds)
{
    printf("Planned %" PRId64 " %s of %d %s%s, about %.1f minutes each on one core.\n", count,
           tasks, size, unit, plural((size_t)size), seconds / 60);
}

bool plan_searches(struct campaign *campaign, const struct request *request,
                   const struct workunit *workunit, struct starsift_error *error)
{
    struct task_counts counts;
    if (!count_tasks(campaign, &counts, error))
        return false;
    int64_t queue_length = request->queue_length ? request->queue_length : DEFAULT_QUEUE_LENGTH;
    int64_t count = request->search_count >= 0 ? request->search_count
                                               : queue_length - counts.unsent - counts.out;
    if (count > 0 && count > campaign->budget - counts.all) {
        count = campaign->budget - counts.all;
        printf("The budget of %" PRId64 " is %s; --budget raises it.\n", campaign->budget,
               count > 0 ? "reached with these" : "spent");
    }
    if (count <= 0)
        return true;
    if (!campaign_judge_best(campaign, error) || !measure_search_cost(campaign, workunit, error))
        return false;

    struct search_cost cost = campaign->search_cost;
    struct task search = new_task(campaign, request, TASK_SEARCH);
    search.size = request->start_count ? request->start_count : 1;
    while (!request->start_count && search.size < MAX_STARTS &&
           search_seconds(cost, search.size + 1) <= campaign->task_seconds)
        search.size++;
    double seconds = search_seconds(cost, search.size);
    search.flops = seconds * campaign->core_flops;
    struct database *database = campaign->database;
    if (!database_begin(database, error) ||
        !database_end(database, add_searches(campaign, workunit, search, counts.all, count, error),
                      error))
        return false;
    announce(count, count == 1 ? "search" : "searches", search.size, "start", seconds);
    return true;
}

static bool check_budget(const struct campaign *campaign, int64_t more,
                         struct starsift_error *error)
{
    struct task_counts counts;
    return count_tasks(campaign, &counts, error) &&
           (more == 0 || counts.all + more <= campaign->budget ||
            fail(error, STARSIFT_BAD_INPUT,
                 "the sets need %" PRId64 " task%s, which the budget of %" PRId64
                 " has no room for; give --budget %" PRId64,
                 more, plural((size_t)more), campaign->budget, counts.all + more));
}

#define FAILED_BUNDLES                                                                             \
    "SELECT campaign, ?3, kind, sets, size, flops, origin, first_set FROM task"                    \
    " WHERE campaign = ?1 AND origin = ?2 GROUP BY first_set HAVING min(state = 'failed')"

static bool repeat_failed_bundles(const struct campaign *campaign, const char *application,
                                  const char *origin, struct starsift_error *error)
{
    int64_t count = 0;
    if (!query_run(QUERY(campaign->database, "SELECT count(*) FROM (" FAILED_BUNDLES ")",
                         integer(campaign->id), text(origin)),
                   &count, error) ||
        !check_budget(campaign, count, error) ||
        !EXECUTE(campaign->database, error,
                 "INSERT INTO task (campaign, application, kind, sets, size, flops, origin, "
                 "first_set) " FAILED_BUNDLES,
                 integer(campaign->id), text(origin), text(application)))
        return false;
    printf("These sets were submitted before. Planned again the %" PRId64
           " bundle%s that failed.\n",
           count, plural((size_t)count));
    return true;
}

// Writing out many sets is slow, so each file is stored on its own, and the daemons can write
// between them. The tasks then appear together.
static bool add_bundles(const struct campaign *campaign, const struct request *request,
                        const struct workunit *workunit, const char *origin, size_t count,
                        double set_seconds, struct starsift_error *error)
{
    struct database *database = campaign->database;
    struct task *bundles = allocate(count, sizeof *bundles, error);
    bool added = bundles != NULL;
    for (size_t i = 0; added && i < count; i++) {
        size_t first = i * workunit->bundle.set_count / count;
        size_t size = (i + 1) * workunit->bundle.set_count / count - first;
        bundles[i] = new_task(campaign, request, TASK_BUNDLE);
        bundles[i].size = (int)size;
        bundles[i].flops = (double)size * set_seconds * campaign->core_flops;
        added = stored_file_add_rows(database, bundle_set(&workunit->bundle, first), size,
                                     workunit->bundle.free_count, &bundles[i].set_file, error);
    }
    bool begun = added = added && database_begin(database, error);
    for (size_t i = 0; added && i < count; i++)
        added = task_add(database, &bundles[i], origin, 1 + i * workunit->bundle.set_count / count,
                         error);
    free(bundles);
    return begun && database_end(database, added, error);
}

bool plan_bundles(const struct campaign *campaign, const struct request *request,
                  const struct workunit *workunit, struct starsift_error *error)
{
    struct fingerprint origin = fingerprint_of(&workunit->problem, &workunit->bundle);
    int64_t is_known = 0;
    if (!query_run(QUERY(campaign->database,
                         "SELECT 1 FROM task WHERE campaign = ? AND origin = ? LIMIT 1",
                         integer(campaign->id), text(origin.hex)),
                   &is_known, error))
        return false;
    if (is_known)
        return repeat_failed_bundles(campaign, request->application, origin.hex, error);

    double set_seconds = 0;
    if (!time_sets(workunit, &set_seconds, error))
        return false;
    double wanted =
        request->bundle_size ? request->bundle_size : campaign->task_seconds / set_seconds;
    size_t largest = (size_t)fmax(1, fmin(wanted, (double)result_file_max_sets(workunit)));
    size_t count = (workunit->bundle.set_count + largest - 1) / largest;
    if (!check_budget(campaign, (int64_t)count, error) ||
        !add_bundles(campaign, request, workunit, origin.hex, count, set_seconds, error))
        return false;
    int size = (int)((workunit->bundle.set_count + count - 1) / count);
    announce((int64_t)count, count == 1 ? "bundle" : "bundles", size, "set", size * set_seconds);
    return true;
}
