// Integrals' jobs on one card.
#include "gpu/card.h"

#include <string.h>

// Gives a launch as many of the share's jobs as fit its time, and returns their work.
static double take_jobs(const struct card *card, const struct batch *batch, struct share share,
                        struct job_launch *launch)
{
    size_t most_slices = SCRATCH_BYTES / sizeof(double) / batch_row(batch);
    double work = 0, point_work = 0;
    int count = 0, widest = 1, component = -1;
    for (const struct job *job = batch->jobs + share.first; job < batch->jobs + share.end; job++) {
        if (job->first_component != component) {
            component = job->first_component;
            point_work = components_work(&batch->components[component], batch->width, batch->depth);
        }
        int slices = (job->ray_count + SLICE_RAYS - 1) / SLICE_RAYS;
        int wider = slices > widest ? slices : widest;
        double more = point_work * slices * SLICE_RAYS * (job->radius_count + RAY_SETUP_NODES);
        if (count > 0 && (work + more > card->job_work.size ||
                          (size_t)(count + 1) * (size_t)wider > most_slices))
            break;
        work += more;
        count++;
        widest = wider;
    }
    launch->job_count = count;
    launch->slices_per_job = widest;
    return work;
}

bool card_queue_jobs(struct card *card, const struct batch *batch, struct share share,
                     enum kernel kernel, struct starsift_error *error)
{
    struct device *device = card->device;
    size_t count = share.end - share.first, row = batch_row(batch);
    if (!device_select(device, error) ||
        !card_upload(card, COMPONENTS, batch->components,
                     batch->component_count * sizeof *batch->components, error) ||
        !card_upload(card, ANGLES, batch->angles, batch->angle_count * sizeof *batch->angles,
                     error) ||
        !card_upload(card, RADII, batch->radii, batch->radius_count * sizeof *batch->radii,
                     error) ||
        !card_upload(card, JOBS, batch->jobs + share.first, count * sizeof *batch->jobs, error) ||
        !card_reserve(card, SUMS, count * row * sizeof(double), error))
        return false;
    struct job_launch launch = {batch->frame.mu_0, batch->frame.mu_90, batch->frame.pole,
                                .width = batch->width, .depth = batch->depth};
    const struct buffer *in = card->buffers;
    struct arguments arguments = {
        &launch, {in + COMPONENTS, in + ANGLES, in + RADII, in + JOBS, in + SCRATCH}};
    struct arguments adding = {&launch, {in + JOBS, in + SCRATCH, in + SUMS}};
    memcpy(launch.negligible_bits, batch->negligible_bits, sizeof launch.negligible_bits);
    for (size_t done = 0; done < count; done += (size_t)launch.job_count) {
        launch.first_job = (int)done;
        if (!device_begin_launch(device, error))
            return false;
        double work =
            take_jobs(card, batch, (struct share){share.first + done, share.end}, &launch);
        size_t jobs = (size_t)launch.job_count;
        size_t adders = runs_of(jobs * row, device->block_threads[KERNEL_ADD_SLICES]);
        size_t slices = jobs * (size_t)launch.slices_per_job;
        if (!card_reserve(card, SCRATCH, slices * row * sizeof(double), error) ||
            !device_run(device, kernel, runs_of(jobs, device->block_warps),
                        (size_t)launch.slices_per_job, &arguments, error) ||
            !device_run(device, KERNEL_ADD_SLICES, adders, 1, &adding, error) ||
            !device_end_launch(device, &card->job_work, work, error))
            return false;
    }
    return card_download(card, batch->sums, share, row, error);
}
