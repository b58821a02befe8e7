// For a long bundle one thread cannot keep a GPU busy, so several work side by side, each with an
// engine of its own. Those take time to start, and each holds a copy of the stars on the GPU.
#include <math.h>
#include <sys/param.h>

#include "base/system.h"
#include "engine/checked_backend.h"
#include "engine/state.h"

enum { WORKER_SETS = 64, LEAST_SHARED_SETS = 2048, MOST_SHARED_BLOCKS = 8192 };

void workers_plan(struct engine *engine)
{
    const struct settings *used = &engine->backends.settings;
    if (engine->backends.gpu && used->threads > 1 && used->method == METHOD_REDUCED &&
        engine->plan->can_reduce && engine->workload.sets >= LEAST_SHARED_SETS &&
        engine->plan->block_count <= MOST_SHARED_BLOCKS)
        engine->worker_count = MIN(used->threads, MAX_WORKERS);
    engine->worker_sets = step_pacer(engine->worker_count);
}

static void note_warning(void *engine, const char *message)
{
    (void)message;
    ((struct engine *)engine)->worker_warned = true;
}

// NULL on failure.
static struct engine *worker_create(struct engine *engine)
{
    struct starsift_error error;
    struct engine *worker = allocate(1, sizeof *worker, &error);
    if (!worker)
        return NULL;
    struct settings settings = engine->backends.settings;
    settings.threads = 1;
    worker->plan = engine->plan;
    worker->warnings = &engine->worker_warnings;
    worker->group_sets = step_pacer(WORKER_SETS);
    worker->reduced_points = engine->reduced_points;
    worker->star_units = step_pacer(WORKER_SETS * (double)engine->plan->block_count);
    if (backends_open(&worker->backends, worker->plan, settings, (struct workload){0},
                      worker->warnings, &error))
        return worker;
    engine_close(worker);
    return NULL;
}

struct sharing {
    struct engine *engine;
    const struct engine_request *request;
    size_t end, piece;
    atomic_size_t next;
    atomic_bool is_spoilt;
};

static void work(void *context, size_t index)
{
    struct sharing *sharing = context;
    struct engine **workers = sharing->engine->workers;
    struct engine *worker = workers[index] ? workers[index] : worker_create(sharing->engine);
    struct starsift_error error;
    workers[index] = worker;
    bool going = worker != NULL;
    for (size_t first = 0;
         going && (first = atomic_fetch_add(&sharing->next, sharing->piece)) < sharing->end;) {
        struct engine_request piece = {MIN(sharing->piece, sharing->end - first),
                                       sharing->request->parameters + first,
                                       .results = sharing->request->results + first};
        const struct group *group = &worker->group;
        while (going && piece.done < piece.count)
            going = engine_step_alone(worker, &piece, &error) &&
                    (group->reducing || group->current == group->count ||
                     group->stages[group->current] == STAGE_INTEGRATED);
    }
    if (!going)
        sharing->is_spoilt = true;
}

// If a set needs the grid or anything goes wrong, the step is dropped and the engine goes on alone.
bool workers_step(struct engine *engine, struct engine_request *request,
                  struct starsift_error *error)
{
    if (!plan_make_trees(engine->plan, error))
        return false;
    double started = system_seconds();
    size_t workers = (size_t)engine->worker_count;
    size_t count = pacer_count(&engine->worker_sets, 1, request->count - request->done);
    struct sharing sharing = {engine, request, request->done + count,
                              MIN(WORKER_SETS, (count + workers - 1) / workers),
                              .next = request->done};
    engine->worker_warnings = (struct warnings){note_warning, engine};
    pool_run(engine->backends.cpu->pool, work, &sharing, workers, 1);
    double seconds = system_seconds() - started;
    pacer_observe(&engine->worker_sets, (double)count, seconds);
    if (sharing.is_spoilt || engine->worker_warned) {
        engine->worker_count = 0;
        return !engine->worker_warned ||
               checked_backend_blame(engine->backends.checked_gpu, 1, error);
    }
    struct engine_times times = {0};
    struct gpu *gpu = engine->backends.gpu;
    for (struct engine **worker = engine->workers; worker < engine->workers + workers; worker++) {
        times.integral_seconds += (*worker)->times.integral_seconds;
        times.likelihood_seconds += (*worker)->times.likelihood_seconds;
        gpu->longest_launch_seconds =
            fmax(gpu->longest_launch_seconds, (*worker)->backends.gpu->longest_launch_seconds);
    }
    double share = times.integral_seconds / (times.integral_seconds + times.likelihood_seconds);
    engine->times.integral_seconds += share * seconds;
    engine->times.likelihood_seconds += (1 - share) * seconds;
    request->done += count;
    return true;
}
