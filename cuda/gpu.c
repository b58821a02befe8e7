#include "cuda/gpu.h"

#include <stdlib.h>

#include "cuda/device.h"
#include "cuda/kernels.h"

enum {
    MAX_SLICE_SUMS = 1 << 21, // in one launch: 16 MB
    RAY_SETUP_NODES = 8,      // a ray's constants cost about as much as this many nodes
    GRADIENT_WORK = 3,        // times that of the values alone
};

struct cuda_gpu {
    struct gpu gpu;
    struct device device;
    enum precision precision;
    struct pacer job_work, star_work;

    struct buffer components, angles, radii, jobs, slice_sums, sums;

    const struct star_table *resident_stars;
    struct star_table copy; // of those, pointing to the device's memory
    struct buffer table, blocks, aux, mixtures;
};

static double components_work(const struct component *components, int count, int depth)
{
    double total = 0;
    for (int k = 0; k < count; k++)
        total += components[k].cost;
    return depth > 1 ? GRADIENT_WORK * total : total;
}

static bool upload_batch(struct cuda_gpu *gpu, const struct batch *batch,
                         struct starsift_error *error)
{
    const struct device *device = &gpu->device;
    return device_upload(device, &gpu->components, batch->components,
                         batch->component_count * sizeof *batch->components, error) &&
           device_upload(device, &gpu->angles, batch->angles,
                         batch->angle_count * sizeof *batch->angles, error) &&
           device_upload(device, &gpu->jobs, batch->jobs, batch->job_count * sizeof *batch->jobs,
                         error) &&
           device_upload(device, &gpu->radii, batch->radii,
                         batch->radius_count * sizeof *batch->radii, error) &&
           device_reserve(device, &gpu->sums, batch->job_count * batch_row(batch) * sizeof(double),
                          error);
}

// Gives a launch as many of the jobs from `first` on as fit its time, and returns their work.
static double take_jobs(const struct cuda_gpu *gpu, const struct batch *batch, size_t first,
                        struct job_launch *launch)
{
    double work = 0;
    launch->job_count = 0;
    launch->slices_per_job = 1;
    for (const struct job *job = batch->jobs + first; job < batch->jobs + batch->job_count; job++) {
        int slices = (job->ray_count + SLICE_RAYS - 1) / SLICE_RAYS;
        int most_slices = slices > launch->slices_per_job ? slices : launch->slices_per_job;
        double more =
            (double)slices * SLICE_RAYS * (job->radius_count + RAY_SETUP_NODES) *
            components_work(&batch->components[job->first_component], batch->width, batch->depth);
        bool fits = work + more <= gpu->job_work.size &&
                    (launch->job_count + 1) * most_slices * (int)batch_row(batch) <= MAX_SLICE_SUMS;
        if (!fits && launch->job_count > 0)
            break;
        work += more;
        launch->job_count++;
        launch->slices_per_job = most_slices;
    }
    return work;
}

static cudaError_t launch_jobs(const struct cuda_gpu *gpu, const struct job_launch *launch)
{
    return gpu->precision == PRECISION_DOUBLE ? launch_jobs_double(launch, gpu->device.stream)
                                              : launch_jobs_single(launch, gpu->device.stream);
}

static bool start(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    struct cuda_gpu *gpu = (struct cuda_gpu *)backend;
    if (!device_select(&gpu->device, error) || !upload_batch(gpu, batch, error))
        return false;
    struct job_launch launch = {.frame = batch->frame,
                                .components = gpu->components.memory,
                                .angles = gpu->angles.memory,
                                .radii = gpu->radii.memory,
                                .width = batch->width,
                                .depth = batch->depth,
                                .slice_sums = gpu->slice_sums.memory};
    for (size_t first = 0; first < batch->job_count; first += (size_t)launch.job_count) {
        launch.jobs = (const struct job *)gpu->jobs.memory + first;
        launch.sums = (double *)gpu->sums.memory + first * batch_row(batch);
        if (!device_begin_launch(&gpu->device, error))
            return false;
        double work = take_jobs(gpu, batch, first, &launch);
        if (!device_end_launch(&gpu->device, launch_jobs(gpu, &launch), &gpu->job_work, work,
                               error))
            return false;
    }
    return true;
}

static bool download_sums(struct cuda_gpu *gpu, double *sums, size_t count,
                          struct starsift_error *error)
{
    bool downloaded = device_download(&gpu->device, sums, &gpu->sums, count * sizeof *sums, error);
    gpu->gpu.longest_launch_seconds = gpu->device.longest_launch_seconds;
    return downloaded;
}

static bool finish(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    return download_sums((struct cuda_gpu *)backend, batch->sums,
                         batch->job_count * batch_row(batch), error);
}

static bool keep_stars(struct cuda_gpu *gpu, const struct star_table *stars,
                       struct starsift_error *error)
{
    const struct device *device = &gpu->device;
    if (gpu->resident_stars == stars)
        return true;
    if (!device_upload(device, &gpu->blocks, stars->blocks,
                       stars->block_count * sizeof *stars->blocks, error) ||
        (stars->aux && !device_upload(device, &gpu->aux, stars->aux,
                                      stars->block_count * sizeof *stars->aux, error)))
        return false;
    gpu->resident_stars = stars;
    gpu->copy = *stars;
    gpu->copy.blocks = gpu->blocks.memory;
    gpu->copy.aux = stars->aux ? gpu->aux.memory : NULL;
    return device_upload(device, &gpu->table, &gpu->copy, sizeof gpu->copy, error);
}

// Of the set that costs most.
static double block_work(const struct star_batch *batch)
{
    double most = 0;
    for (size_t set = 0; set < batch->set_count; set++) {
        double work = components_work(batch->components + set * (size_t)batch->width, batch->width,
                                      batch->depth);
        most = work > most ? work : most;
    }
    const struct sight_side *sides = batch->stars->rules.sides;
    int nodes = sides[NEAR_SIDE].all.count + sides[FAR_SIDE].all.count;
    return most * BLOCK_STARS * (nodes + SIGHT_SIDE_COUNT * RAY_SETUP_NODES);
}

static bool sum_stars(struct backend *backend, const struct star_batch *batch,
                      struct starsift_error *error)
{
    struct cuda_gpu *gpu = (struct cuda_gpu *)backend;
    struct device *device = &gpu->device;
    size_t width = (size_t)batch->width, row = star_row(batch->width, batch->depth);
    size_t sum_count = batch->unit_count * row;
    if (!device_select(device, error) || !keep_stars(gpu, batch->stars, error) ||
        !device_upload(device, &gpu->components, batch->components,
                       batch->set_count * width * sizeof *batch->components, error) ||
        !device_upload(device, &gpu->mixtures, batch->mixtures,
                       batch->set_count * sizeof *batch->mixtures, error) ||
        !device_reserve(device, &gpu->sums, sum_count * sizeof(double), error))
        return false;

    struct star_batch launch = *batch;
    launch.stars = gpu->table.memory;
    launch.components = gpu->components.memory;
    launch.mixtures = gpu->mixtures.memory;
    double work = block_work(batch);
    for (size_t done = 0; done < batch->unit_count; done += launch.unit_count) {
        if (!device_begin_launch(device, error))
            return false;
        launch.first_unit = batch->first_unit + done;
        launch.unit_count = pacer_count(&gpu->star_work, work, batch->unit_count - done);
        launch.sums = (double *)gpu->sums.memory + done * row;
        if (!device_end_launch(device, launch_stars(&launch, device->stream), &gpu->star_work,
                               work * (double)launch.unit_count, error))
            return false;
    }
    return download_sums(gpu, batch->sums, sum_count, error);
}

static void gpu_free(struct backend *backend)
{
    struct cuda_gpu *gpu = (struct cuda_gpu *)backend;
    struct buffer *buffers[] = {&gpu->components, &gpu->angles,   &gpu->radii, &gpu->jobs,
                                &gpu->slice_sums, &gpu->sums,     &gpu->table, &gpu->blocks,
                                &gpu->aux,        &gpu->mixtures, NULL};
    for (struct buffer **buffer = buffers; *buffer; buffer++)
        buffer_free(*buffer);
    device_close(&gpu->device);
    free(gpu);
}

// Empty launches show at once whether this card can run our code, and keep its loading out of the
// first timings.
static bool load_kernels(struct cuda_gpu *gpu, struct starsift_error *error)
{
    const struct device *device = &gpu->device;
    const char *action = "run this program's kernels";
    struct job_launch no_jobs = {.width = 1, .depth = 1, .slices_per_job = 1};
    struct star_batch no_stars = {0};
    return device_check(device, launch_jobs(gpu, &no_jobs), action, error) &&
           device_check(device, launch_stars(&no_stars, device->stream), action, error) &&
           device_check(device, cudaStreamSynchronize(device->stream), action, error);
}

// Enough for ordinary batches, so that a full card shows at the start, and none has to grow.
static bool reserve_buffers(struct cuda_gpu *gpu, struct starsift_error *error)
{
    const size_t batch_bytes = 2 << 20;
    struct buffer *buffers[] = {&gpu->angles, &gpu->radii, &gpu->jobs, &gpu->sums, NULL};
    for (struct buffer **buffer = buffers; *buffer; buffer++)
        if (!device_reserve(&gpu->device, *buffer, batch_bytes, error))
            return false;
    return device_reserve(&gpu->device, &gpu->components, 0, error) &&
           device_reserve(&gpu->device, &gpu->slice_sums, MAX_SLICE_SUMS * sizeof(double), error);
}

struct gpu *gpu_create(int device, enum precision precision, double launch_limit,
                       struct starsift_error *error)
{
    struct cuda_gpu *gpu = allocate(1, sizeof *gpu, error);
    if (!gpu)
        return NULL;
    gpu->gpu.backend = (struct backend){start, finish, sum_stars, gpu_free};
    gpu->precision = precision;
    gpu->job_work = gpu->star_work = launch_pacer(launch_limit);
    if (!device_open(&gpu->device, device, gpu->gpu.name, sizeof gpu->gpu.name, error) ||
        !load_kernels(gpu, error) || !reserve_buffers(gpu, error)) {
        gpu_free(&gpu->gpu.backend);
        return NULL;
    }
    return &gpu->gpu;
}
