// Decides a campaign's next tasks.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "boinc/server/campaign.h"
#include "fit/fit.h"
#include "report/report.h"
#include "result/result.h"

enum { DEFAULT_QUEUE_LENGTH = 100, MOST_FOLLOWED = 8 };

// A sample that does not converge needs about 60 kB for each, and BOINC is told so.
enum { MOST_CPU_DRAWS = 6000, MOST_GPU_DRAWS = 20000 };

// Of fitness. Searches that end at one optimum agree far better.
static const double distinct_optima = 1e-6;

// What all of a submission's tasks share.
static struct task new_task(const struct campaign *campaign, const struct request *request,
                            enum task_kind kind)
{
    struct task task = {
        .campaign = campaign->id, .kind = kind, .is_for_gpus = request->is_for_gpus};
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
    bool added = find_parents(campaign, workunit_set_size(workunit), &parents, error) &&
                 stored_file_add_rows(campaign->database, workunit_sets(workunit), 1,
                                      workunit_set_size(workunit), &search.set_file, error);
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

// That a task should take on one core.
static double wanted_seconds(const struct campaign *campaign, const struct request *request,
                             int gpu_cores)
{
    return campaign->task_seconds * (request->is_for_gpus ? gpu_cores : 1);
}

static void announce(const struct request *request, int64_t count, const char *tasks, int size,
                     const char *unit, double seconds, int gpu_cores)
{
    printf("Planned %" PRId64 " %s of %d %s%s, about %.1f minutes each on %s.\n", count, tasks,
           size, unit, plural((size_t)size), seconds / 60 / (request->is_for_gpus ? gpu_cores : 1),
           request->is_for_gpus ? "a fast GPU" : "one core");
}

// Lowers a count of new tasks to what the budget allows, and gives that of the old ones.
static bool hold_to_budget(const struct campaign *campaign, int64_t *count, int64_t *old_count,
                           struct starsift_error *error)
{
    struct task_counts counts;
    if (!count_tasks(campaign, &counts, error))
        return false;
    *old_count = counts.all;
    if (*count > 0 && *count > campaign->budget - counts.all) {
        *count = campaign->budget - counts.all;
        printf("The budget of %" PRId64 " is %s; --budget raises it.\n", campaign->budget,
               *count > 0 ? "reached with these" : "spent");
    }
    return true;
}

// CPUs and GPUs have a queue each, so that neither starves the other.
static bool count_wanted_searches(const struct campaign *campaign, const struct request *request,
                                  int64_t *count, struct starsift_error *error)
{
    *count = request->search_count;
    return *count >= 0 ||
           query_run(
               QUERY(campaign->database,
                     "SELECT ? - count(*) FROM task"
                     " WHERE campaign = ? AND state IN ('unsent', 'out') AND is_for_gpus = ?",
                     integer(request->queue_length ? request->queue_length : DEFAULT_QUEUE_LENGTH),
                     integer(campaign->id), integer(request->is_for_gpus)),
               count, error);
}

bool plan_searches(struct campaign *campaign, const struct request *request,
                   const struct workunit *workunit, struct starsift_error *error)
{
    int64_t count = 0, old_count = 0;
    if (!result_file_holds_starts(workunit, request->start_count, error) ||
        !count_wanted_searches(campaign, request, &count, error) ||
        !hold_to_budget(campaign, &count, &old_count, error))
        return false;
    if (count <= 0)
        return true;
    if (!campaign_judge_best(campaign, error) || !measure_search_cost(campaign, workunit, error))
        return false;

    struct search_cost cost = campaign->search_cost;
    struct task search = new_task(campaign, request, TASK_SEARCH);
    int gpu_cores = gpu_cores_on_searches(workunit), most = result_file_max_starts(workunit);
    double wanted = wanted_seconds(campaign, request, gpu_cores);
    search.size = request->start_count ? request->start_count : 1;
    while (!request->start_count && search.size < most &&
           search_seconds(cost, search.size + 1) <= wanted)
        search.size++;
    double seconds = search_seconds(cost, search.size);
    search.flops = seconds * campaign->core_flops;
    struct database *database = campaign->database;
    if (!database_begin(database, error) ||
        !database_end(database, add_searches(campaign, workunit, search, old_count, count, error),
                      error))
        return false;
    announce(request, count, count == 1 ? "search" : "searches", search.size, "start", seconds,
             gpu_cores);
    return true;
}

// All start from the workunit's values, which may widen the priors' bounds.
static bool add_samples(const struct campaign *campaign, const struct workunit *workunit,
                        struct task sample, int64_t count, struct starsift_error *error)
{
    bool added = stored_file_add_rows(campaign->database, workunit->bundle.sets, 1,
                                      workunit->bundle.free_count, &sample.set_file, error);
    for (; added && count > 0; count--)
        added = task_add(campaign->database, &sample, NULL, 0, error);
    return added;
}

bool plan_samples(struct campaign *campaign, const struct request *request,
                  const struct workunit *workunit, struct starsift_error *error)
{
    int64_t count = request->sample_count, old_count = 0;
    struct priors priors;
    double set_seconds = 0;
    if (!priors_init(&priors, &workunit->problem, &workunit->bundle, campaign->priors, error) ||
        !result_file_holds_draws(workunit, request->draw_count, error) ||
        !hold_to_budget(campaign, &count, &old_count, error))
        return false;
    if (count <= 0)
        return true;
    if (priors.space.dimension == 0)
        return fail(error, STARSIFT_BAD_INPUT, "%s has no parameter that its priors let move",
                    campaign->name);
    if (!measure_search_cost(campaign, workunit, error) ||
        !time_sets(workunit, &set_seconds, error))
        return false;

    struct search_cost cost = campaign->search_cost;
    struct task sample = new_task(campaign, request, TASK_SAMPLE);
    int streams = workunit->problem.model.stream_count;
    double wanted = wanted_seconds(campaign, request, GPU_CORES_ON_SAMPLES);
    int most = request->is_for_gpus ? MOST_GPU_DRAWS : MOST_CPU_DRAWS;
    most = MIN(most, result_file_max_draws(workunit));
    sample.size = request->draw_count ? request->draw_count : PART_DRAWS;
    while (!request->draw_count && sample.size < most &&
           sample_seconds(cost, set_seconds, streams, sample.size + PART_DRAWS) <= wanted)
        sample.size += PART_DRAWS;
    double seconds = sample_seconds(cost, set_seconds, streams, sample.size);
    sample.flops = seconds * campaign->core_flops;
    struct database *database = campaign->database;
    if (!database_begin(database, error) ||
        !database_end(database, add_samples(campaign, workunit, sample, count, error), error))
        return false;
    announce(request, count, count == 1 ? "sample" : "samples", sample.size, "effective draw",
             seconds, GPU_CORES_ON_SAMPLES);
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
    "SELECT campaign, ?3, kind, sets, size, flops, origin, first_set, ?4 FROM task"                \
    " WHERE campaign = ?1 AND origin = ?2 GROUP BY first_set HAVING min(state = 'failed')"

static bool repeat_failed_bundles(const struct campaign *campaign, const struct request *request,
                                  const char *origin, struct starsift_error *error)
{
    int64_t count = 0;
    if (!query_run(QUERY(campaign->database, "SELECT count(*) FROM (" FAILED_BUNDLES ")",
                         integer(campaign->id), text(origin)),
                   &count, error) ||
        !check_budget(campaign, count, error) ||
        !EXECUTE(campaign->database, error,
                 "INSERT INTO task (campaign, application, kind, sets, size, flops, origin, "
                 "first_set, is_for_gpus) " FAILED_BUNDLES,
                 integer(campaign->id), text(origin), text(request->application),
                 integer(request->is_for_gpus)))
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
        return repeat_failed_bundles(campaign, request, origin.hex, error);

    double set_seconds = 0;
    if (!time_sets(workunit, &set_seconds, error))
        return false;
    double wanted = request->bundle_size
                        ? request->bundle_size
                        : wanted_seconds(campaign, request, GPU_CORES_ON_EXACT_SETS) / set_seconds;
    size_t largest = (size_t)fmax(1, fmin(wanted, (double)result_file_max_sets(workunit)));
    size_t count = (workunit->bundle.set_count + largest - 1) / largest;
    if (!check_budget(campaign, (int64_t)count, error) ||
        !add_bundles(campaign, request, workunit, origin.hex, count, set_seconds, error))
        return false;
    int size = (int)((workunit->bundle.set_count + count - 1) / count);
    announce(request, (int64_t)count, count == 1 ? "bundle" : "bundles", size, "set",
             size * set_seconds, GPU_CORES_ON_EXACT_SETS);
    return true;
}
