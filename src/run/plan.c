#include "run/plan.h"

#include <stdlib.h>

#include "base/system.h"
#include "run/checked_backend.h"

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

static bool gpu_repays_starting(const struct plan *plan)
{
    const double start_seconds = 0.3; // measured on an H100
    const double core_seconds_per_point[] = {
        [SIMD_PORTABLE] = 2e-9, [SIMD_AVX2] = 0.8e-9, [SIMD_AVX512] = 0.4e-9};
    if (plan->settings.gpu_likelihood)
        return true;
    if (plan->reduced)
        return false;
    double points =
        survey_point_count(&plan->survey) * plan->width * (double)plan->workunit->set_count;
    return points * core_seconds_per_point[plan->cpu->simd] / plan->settings.threads >
           start_seconds;
}

// Leaves plan->gpu NULL if the CPU is to do the work.
static bool open_gpu(struct plan *plan, struct starsift_error *error)
{
    const double long_launch_limit = 0.25; // seconds; a stop still comes soon enough
    const struct settings *settings = &plan->settings;
    bool required = settings->backend == BACKEND_CUDA;
    if (!required &&
        (settings->backend == BACKEND_CPU || !gpu_repays_starting(plan) || !gpu_is_present()))
        return true;
    double limit = settings->long_launches ? long_launch_limit : 1 / settings->launch_frequency;
    plan->gpu = gpu_create(settings->device, settings->precision, limit, error);
    if (!plan->gpu && !required)
        warn(plan->warnings, "%s; using the CPU", error->message);
    return plan->gpu || !required;
}

static bool open_backends(struct plan *plan, struct starsift_error *error)
{
    struct settings *settings = &plan->settings;
    plan->cpu = cpu_create(settings->simd, settings->threads, error);
    if (!plan->cpu || !open_gpu(plan, error))
        return false;
    settings->simd = plan->cpu->simd;
    settings->backend = plan->gpu ? BACKEND_CUDA : BACKEND_CPU;
    plan->integral_backend = plan->star_backend = &plan->cpu->backend;
    if (!plan->gpu) {
        settings->gpu_likelihood = false;
        return true;
    }
    plan->checked_gpu = checked_backend_create(&plan->gpu->backend, &plan->cpu->backend,
                                               settings->precision, plan->warnings, error);
    plan->integral_backend = plan->checked_gpu;
    if (settings->gpu_likelihood)
        plan->star_backend = plan->checked_gpu;
    return plan->checked_gpu != NULL;
}

static bool prepare_integrals(struct plan *plan, struct starsift_error *error)
{
    const struct workunit *workunit = plan->workunit;
    selection_init(&plan->selection, &workunit->model);
    plan->survey = (struct survey){stripe_frame(&workunit->model), &plan->selection,
                                   workunit->areas, workunit->area_count};
    if (workunit->model.aux_term)
        plan->aux_moments = survey_aux_moments(&plan->survey);
    if (plan->settings.method == METHOD_GRID)
        return true;
    if (!reduced_is_possible(&plan->survey)) {
        warn(plan->warnings,
             "too many r steps times nodes for the reduced method; summing the grid");
        return true;
    }
    plan->reduced = reduced_create(&plan->survey, plan->settings.tolerance, error);
    return plan->reduced != NULL;
}

static bool prepare_stars(struct plan *plan, struct starsift_error *error)
{
    const struct workunit *workunit = plan->workunit;
    const struct model *model = &workunit->model;
    // A GPU sums every node, and so must the CPU that checks it.
    double tolerance = plan->settings.gpu_likelihood ? 0 : plan->settings.tolerance;
    plan->stars = star_table_create(workunit->stars, workunit->star_count, &plan->selection,
                                    model->aux_term, tolerance, error);
    return plan->stars != NULL;
}

static void fill_task(void *context, size_t index)
{
    struct plan *plan = context;
    const struct model *model = &plan->workunit->model;
    size_t block = plan->filled_blocks + index;
    star_table_fill(plan->stars, block, plan->workunit->stars, &plan->selection);
    if (model_has_disk(model))
        plan->cpu->kernels->fill_disk(&plan->stars->rules, &plan->stars->blocks[block]);
}

void plan_fill_stars(struct plan *plan, size_t blocks)
{
    size_t left = plan->stars->block_count - plan->filled_blocks;
    blocks = blocks < left ? blocks : left;
    pool_run(plan->cpu->pool, fill_task, plan, blocks, 2);
    plan->filled_blocks += blocks;
}

struct plan *plan_create(const struct workunit *workunit, const struct settings *settings,
                         const struct warnings *warnings, struct starsift_error *error)
{
    if (workunit->star_count == 0) {
        error_set(error, STARSIFT_BAD_INPUT, "the workunit has no stars");
        return NULL;
    }
    struct plan *plan = allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    plan->workunit = workunit;
    plan->warnings = warnings;
    plan->settings = with_defaults(*settings);
    plan->width = model_component_count(&workunit->model);
    if (!prepare_integrals(plan, error) || !open_backends(plan, error) ||
        !prepare_stars(plan, error)) {
        plan_free(plan);
        return NULL;
    }
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    if (plan->checked_gpu)
        plan->checked_gpu->free(plan->checked_gpu);
    if (plan->gpu)
        plan->gpu->backend.free(&plan->gpu->backend);
    if (plan->cpu)
        plan->cpu->backend.free(&plan->cpu->backend);
    reduced_free(plan->reduced);
    star_table_free(plan->stars);
    free(plan);
}
