// A unit is one tile under one set. Its rays' rows are added up, and then each set's units'.
#include "gpu/mosaic_queue.h"

enum { CONSTANTS = MAX_TRACERS * KEPT_MOSAIC_BUFFERS, PRICES, RAY_ROWS, UNIT_ROWS, SUMS };
enum { SCRATCH_BYTES = 96 << 20 };

static const double ray_work = 20000; // in stream densities, roughly; a pacer learns the rest

static bool keep_mosaic(struct mosaic_queue *queue, const struct mosaic_batch *batch,
                        struct buffer *kept, struct starsift_error *error)
{
    if (queue->editions[batch->population] == batch->edition)
        return true;
    const struct blur_plan *plan = batch->blur.plan;
    size_t depths = (size_t)plan->firsts[DEPTH_LEVELS];
    const struct {
        const void *data;
        size_t size;
    } parts[KEPT_MOSAIC_BUFFERS] = {
        {batch->galaxy, sizeof *batch->galaxy},
        {plan, sizeof *plan},
        {batch->blur.distances, depths * sizeof(double)},
        {batch->blur.bands, depths * 2 * sizeof(int)},
        {batch->blur.shares, depths * (size_t)plan->shell_count * sizeof(double)},
        {batch->records, batch->tile_count * mosaic_tile_length(plan) * sizeof(double)}};
    queue->editions[batch->population] = 0;
    for (int i = 0; i < KEPT_MOSAIC_BUFFERS; i++)
        if (!device_upload(queue->device, &kept[i], parts[i].data, parts[i].size, error))
            return false;
    queue->editions[batch->population] = batch->edition;
    return true;
}

static bool run(struct device *device, enum kernel kernel, size_t threads,
                const struct arguments *arguments, struct starsift_error *error)
{
    size_t blocks = (threads - 1) / device->block_threads[kernel] + 1;
    return device_run(device, kernel, blocks, 1, arguments, error);
}

static bool add_rows(struct mosaic_queue *queue, struct adding_launch launch, int from,
                     struct starsift_error *error)
{
    struct arguments arguments = {&launch, {queue->buffers + from, queue->buffers + from + 1}};
    return run(queue->device, KERNEL_ADD_ROWS, (size_t)launch.group_count * (size_t)launch.row,
               &arguments, error);
}

bool mosaic_queue_sets(struct mosaic_queue *queue, const struct mosaic_batch *batch, size_t first,
                       size_t count, struct starsift_error *error)
{
    struct device *device = queue->device;
    struct buffer *in = queue->buffers,
                  *kept = in + (size_t)batch->population * KEPT_MOSAIC_BUFFERS;
    size_t constants = (size_t)batch->galaxy->constant_count, units = count * batch->tile_count;
    size_t row_bytes = mosaic_row(batch) * sizeof(double),
           most = SCRATCH_BYTES / row_bytes / MOSAIC_RAYS;
    if (!device_select(device, error) || !device_load(device, IMAGE_MOSAIC, error) ||
        !keep_mosaic(queue, batch, kept, error) ||
        !device_upload(device, in + CONSTANTS, batch->constants + first * constants,
                       count * constants * sizeof(double), error) ||
        !device_upload(device, in + PRICES, batch->prices ? batch->prices + first : NULL,
                       batch->prices ? count * sizeof(double) : 0, error) ||
        !device_reserve(device, in + RAY_ROWS,
                        (units < most ? units : most) * MOSAIC_RAYS * row_bytes, error) ||
        !device_reserve(device, in + UNIT_ROWS, units * row_bytes, error) ||
        !device_reserve(device, in + SUMS, count * row_bytes, error))
        return false;
    int row = (int)mosaic_row(batch);
    struct mosaic_launch launch = {.tile_count = (int)batch->tile_count, .row = row};
    struct arguments arguments = {&launch,
                                  {kept, kept + 1, kept + 2, kept + 3, kept + 4, kept + 5,
                                   in + CONSTANTS, in + PRICES, in + RAY_ROWS}};
    double work = ray_work * MOSAIC_RAYS * (batch->prices ? 3 : 1);
    for (size_t done = 0, size = 0; done < units; done += size) {
        if (!device_begin_launch(device, error))
            return false;
        size = pacer_count(&queue->work, work, units - done < most ? units - done : most);
        launch.first_unit = (int)done;
        launch.unit_count = (int)size;
        if (!run(device, KERNEL_MOSAIC_RAYS, size * MOSAIC_RAYS, &arguments, error) ||
            !add_rows(queue, (struct adding_launch){(int)size, MOSAIC_RAYS, row, (int)done},
                      RAY_ROWS, error) ||
            (done + size == units &&
             !add_rows(queue, (struct adding_launch){(int)count, launch.tile_count, row, 0},
                       UNIT_ROWS, error)) ||
            !device_end_launch(device, &queue->work, work * (double)size, error))
            return false;
    }
    return device_download(device, batch->sums + first * (size_t)row, in + SUMS, count * row_bytes,
                           error);
}
