#include "engine/backends.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/system.h"
#include "engine/checked_backend.h"

const char *const method_names[] = {"reduced", "grid", NULL};
const char *const backend_names[] = {"auto", "cpu", "cuda", "opencl", NULL};

static struct settings with_defaults(struct settings settings)
{
    if (settings.threads == 0)
        settings.threads = system_core_count();
    if (settings.tolerance == 0)
        settings.tolerance = DEFAULT_TOLERANCE;
    if (settings.launch_frequency == 0)
        settings.launch_frequency = DEFAULT_LAUNCH_FREQUENCY;
    if (settings.method == METHOD_GRID)
        settings.tolerance = 0;
    else
        settings.precision = PRECISION_DOUBLE; // rounding in float would swamp the error estimates
    return settings;
}

// Measured on an H200 and its host. The threads count only for a grid, or they would change the
// bits of a fit or a bundle.
bool gpu_repays_starting(const struct settings *settings, const struct plan *plan,
                         struct workload workload)
{
    const double start_seconds = 0.3;
    const double bundled_terms = 2e8; // of stars; about that long on 16 cores
    const size_t climbed_stars = 250000;
    const double core_seconds_per_point[] = {
        [SIMD_PORTABLE] = 2e-9,
        [SIMD_AVX2] = 0.8e-9,
        [SIMD_AVX512] = 0.4e-9,
        [SIMD_NEON] = 2e-9}; // not measured; it is as wide as the portable path
    if (settings->gpu_likelihood || (workload.searches && plan->width > 1) ||
        workload.climbs * plan->problem->star_count >= climbed_stars)
        return true;
    if (settings->method == METHOD_REDUCED && plan->can_reduce)
        return (double)(workload.sets * plan->problem->star_count) * plan->width >= bundled_terms;
    double points = grid_point_count(&plan->grid) * plan->width * (double)workload.sets;
    return points * core_seconds_per_point[settings->simd] / settings->threads > start_seconds;
}

struct gpu_start {
    const struct settings *settings;
    enum backend_choice backend; // under `auto`, the CPU if there is no GPU
    struct gpu *gpu;
    struct starsift_error *error;
    atomic_bool is_over;
};

static void *start_gpu(void *context)
{
    const double long_launch_limit = 0.25; // seconds; a stop still comes soon enough
    struct gpu_start *start = context;
    const struct settings *settings = start->settings;
    double limit = settings->long_launches ? long_launch_limit : 1 / settings->launch_frequency;
    start->backend = settings->backend != BACKEND_AUTO ? settings->backend
                     : gpu_is_present(GPU_CUDA)        ? BACKEND_CUDA
                     : gpu_is_present(GPU_OPENCL)      ? BACKEND_OPENCL
                                                       : BACKEND_CPU;
    if (start->backend != BACKEND_CPU)
        start->gpu = gpu_create(start->backend == BACKEND_CUDA ? GPU_CUDA : GPU_OPENCL,
                                &settings->devices, settings->precision, limit, start->error);
    start->is_over = true;
    return NULL;
}

static bool open_gpu(struct backends *backends, struct workload workload,
                     const struct warnings *warnings, struct starsift_error *error)
{
    struct settings *settings = &backends->settings;
    struct gpu_start start = {settings, .error = error};
    pthread_t thread;
    if (thread_start(&thread, start_gpu, &start) != 0)
        return fail(error, STARSIFT_OUT_OF_MEMORY, "cannot start a thread");
    while (!start.is_over && workload.prepare && workload.prepare(workload.context))
        continue;
    pthread_join(thread, NULL);
    if (!start.gpu) {
        if (settings->backend == BACKEND_AUTO && start.backend != BACKEND_CPU)
            warn(warnings, "%s; using the CPU", error->message);
        return settings->backend == BACKEND_AUTO;
    }
    // Waking takes as long as a small batch does. But a task with a part of one core must sleep.
    start.gpu->alert_seconds = settings->threads > 1 && !settings->never_spins ? 1e-3 : 0;
    backends->opened = start.gpu;
    backends->gpu = start.gpu->backend.start ? start.gpu : NULL;
    if (!backends->gpu && settings->backend != BACKEND_AUTO)
        warn(warnings,
             "%s has no double precision: it only searches, and the CPU does the exact sums",
             start.gpu->name);
    settings->backend = start.backend;
    backends->checked_gpu = checked_backend_create(&start.gpu->backend, &backends->cpu->backend,
                                                   settings->precision, warnings, error);
    return backends->checked_gpu != NULL;
}

bool backends_open(struct backends *backends, const struct plan *plan, struct settings settings,
                   struct workload workload, const struct warnings *warnings,
                   struct starsift_error *error)
{
    *backends = (struct backends){.settings = with_defaults(settings)};
    struct settings *used = &backends->settings;
    backends->cpu = cpu_create(used->simd, used->threads, error);
    if (!backends->cpu)
        return false;
    used->simd = backends->cpu->simd;
    if (used->never_spins)
        pool_forbid_spinning(backends->cpu->pool);
    bool wants_gpu = used->backend == BACKEND_AUTO ? gpu_repays_starting(used, plan, workload)
                                                   : backend_is_gpu(used->backend);
    if (wants_gpu && !open_gpu(backends, workload, warnings, error))
        return false;

    used->backend = backends->opened ? used->backend : BACKEND_CPU;
    used->gpu_likelihood = backends->gpu != NULL;
    backends->chosen = backends->opened ? backends->checked_gpu : &backends->cpu->backend;
    return true;
}

void backends_close(struct backends *backends)
{
    if (backends->checked_gpu)
        backends->checked_gpu->free(backends->checked_gpu);
    if (backends->opened)
        backends->opened->backend.free(&backends->opened->backend);
    if (backends->cpu)
        backends->cpu->backend.free(&backends->cpu->backend);
}
