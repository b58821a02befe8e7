// Each GPU takes an equal run of a batch's jobs, blocks or sets, and works through it in launches.
#include "cuda/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/device.h"

enum {
    SCRATCH_BYTES = 48 << 20, // for a launch; the moments of a thousand warps' stars fit
    RAY_SETUP_NODES = 8,      // a ray's constants cost about as much as this many nodes
    GRADIENT_WORK = 2,        // times that of the values alone
    KEPT_LATTICES = 2,
};

enum {
    COMPONENTS,
    MIXTURES,
    ANGLES,
    RADII,
    JOBS,
    SUMS,
    SCRATCH,
    FACTORS,
    STAR_TABLE,
    STAR_BLOCKS,
    AUX_BLOCKS,
    FIRST_LATTICE,
    BUFFER_COUNT = FIRST_LATTICE + KEPT_LATTICES
};

struct card {
    struct device device;
    struct pacer job_work, star_work, lattice_work;
    struct buffer buffers[BUFFER_COUNT];
    const struct star_table *stars; // what those hold
    struct {
        const struct lattice *address;
        double resolution;
    } lattices[KEPT_LATTICES];
    int last_lattice;
};

struct cuda_gpu {
    struct gpu gpu;
    enum precision precision;
    int card_count;
    struct card cards[];
};

struct share {
    size_t first, end;
};

static struct share share_of(const struct cuda_gpu *gpu, const struct card *card, size_t count)
{
    size_t place = (size_t)(card - gpu->cards), cards = (size_t)gpu->card_count;
    return (struct share){count * place / cards, count * (place + 1) / cards};
}

static size_t runs_of(size_t count, size_t length)
{
    return (count + length - 1) / length;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool upload(struct card *card, int buffer, const void *data, size_t size,
                   struct starsift_error *error)
{
    return device_upload(&card->device, &card->buffers[buffer], data, size, error);
}

static bool reserve(struct card *card, int buffer, size_t size, struct starsift_error *error)
{
    return device_reserve(&card->device, &card->buffers[buffer], size, error);
}

static bool download(struct card *card, double *sums, struct share share, size_t row,
                     struct starsift_error *error)
{
    return device_download(&card->device, sums + share.first * row, &card->buffers[SUMS],
                           (share.end - share.first) * row * sizeof *sums, error);
}

static bool wait_for_cards(struct cuda_gpu *gpu, struct starsift_error *error)
{
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        if (!device_select(&card->device, error) || !device_finish(&card->device, error))
            return false;
        if (card->device.longest_launch_seconds > gpu->gpu.longest_launch_seconds)
            gpu->gpu.longest_launch_seconds = card->device.longest_launch_seconds;
    }
    return true;
}

static double components_work(const struct component *components, int count, int depth)
{
    double total = 0;
    for (int k = 0; k < count; k++)
        total += components[k].cost;
    return depth > 1 ? GRADIENT_WORK * total : total;
}

// Of the set that costs most.
static double set_work(const struct component *components, size_t set_count, int width, int depth)
{
    double most = 0;
    for (size_t set = 0; set < set_count; set++) {
        double work = components_work(components + set * (size_t)width, width, depth);
        most = work > most ? work : most;
    }
    return most;
}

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

static bool queue_jobs(struct card *card, const struct batch *batch, struct share share,
                       enum kernel kernel, struct starsift_error *error)
{
    struct device *device = &card->device;
    size_t count = share.end - share.first, row = batch_row(batch);
    if (!device_select(device, error) ||
        !upload(card, COMPONENTS, batch->components,
                batch->component_count * sizeof *batch->components, error) ||
        !upload(card, ANGLES, batch->angles, batch->angle_count * sizeof *batch->angles, error) ||
        !upload(card, RADII, batch->radii, batch->radius_count * sizeof *batch->radii, error) ||
        !upload(card, JOBS, batch->jobs + share.first, count * sizeof *batch->jobs, error) ||
        !reserve(card, SUMS, count * row * sizeof(double), error))
        return false;
    struct job_launch launch = {.frame = batch->frame,
                                .components = card->buffers[COMPONENTS].memory,
                                .angles = card->buffers[ANGLES].memory,
                                .radii = card->buffers[RADII].memory,
                                .width = batch->width,
                                .depth = batch->depth,
                                .slice_sums = card->buffers[SCRATCH].memory};
    memcpy(launch.negligible_bits, batch->negligible_bits, sizeof launch.negligible_bits);
    for (size_t done = 0; done < count; done += (size_t)launch.job_count) {
        launch.jobs = (const struct job *)card->buffers[JOBS].memory + done;
        launch.sums = (double *)card->buffers[SUMS].memory + done * row;
        if (!device_begin_launch(device, error))
            return false;
        double work =
            take_jobs(card, batch, (struct share){share.first + done, share.end}, &launch);
        size_t jobs = (size_t)launch.job_count;
        if (!device_run(device, kernel, runs_of(jobs, BLOCK_WARPS), (size_t)launch.slices_per_job,
                        &launch, error) ||
            !device_run(device, KERNEL_ADD_SLICES, runs_of(jobs * row, BLOCK_THREADS), 1, &launch,
                        error) ||
            !device_end_launch(device, &card->job_work, work, error))
            return false;
    }
    return download(card, batch->sums, share, row, error);
}

static bool start(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    struct cuda_gpu *gpu = (struct cuda_gpu *)backend;
    enum kernel kernel = batch->depth > 1                     ? KERNEL_DEEP_SLICES
                         : gpu->precision == PRECISION_SINGLE ? KERNEL_SINGLE_SLICES
                                                              : KERNEL_SLICES;
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        struct share share = share_of(gpu, card, batch->job_count);
        if (share.first < share.end && !queue_jobs(card, batch, share, kernel, error))
            return false;
    }
    return true;
}

static bool finish(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    (void)batch;
    return wait_for_cards((struct cuda_gpu *)backend, error);
}

static bool keep_stars(struct card *card, const struct star_table *stars,
                       struct starsift_error *error)
{
    size_t count = stars->block_count;
    if (card->stars == stars)
        return true;
    if (!upload(card, STAR_BLOCKS, stars->blocks, count * sizeof *stars->blocks, error) ||
        (stars->aux && !upload(card, AUX_BLOCKS, stars->aux, count * sizeof *stars->aux, error)))
        return false;
    struct star_table copy = *stars;
    copy.blocks = card->buffers[STAR_BLOCKS].memory;
    copy.aux = stars->aux ? card->buffers[AUX_BLOCKS].memory : NULL;
    if (!upload(card, STAR_TABLE, &copy, sizeof copy, error))
        return false;
    card->stars = stars;
    return true;
}

static bool upload_sets(struct card *card, const struct component *components,
                        const struct mixture *mixtures, struct share sets, size_t width,
                        struct starsift_error *error)
{
    size_t count = sets.end - sets.first;
    return upload(card, COMPONENTS, components + sets.first * width,
                  count * width * sizeof *components, error) &&
           upload(card, MIXTURES, mixtures + sets.first, count * sizeof *mixtures, error);
}

static bool queue_stars(struct card *card, const struct star_batch *batch, struct share share,
                        struct starsift_error *error)
{
    struct device *device = &card->device;
    size_t width = (size_t)batch->width, row = star_row(batch->width, batch->depth);
    size_t count = share.end - share.first, first = batch->first_unit + share.first;
    size_t blocks = batch->stars->block_count;
    struct share sets = {first / blocks, runs_of(first + count, blocks)};
    if (!device_select(device, error) || !keep_stars(card, batch->stars, error) ||
        !upload_sets(card, batch->components, batch->mixtures, sets, width, error) ||
        !reserve(card, SUMS, count * row * sizeof(double), error))
        return false;

    const struct sight_side *sides = batch->stars->rules.sides;
    int nodes = sides[NEAR_SIDE].all.count + sides[FAR_SIDE].all.count + RAY_SETUP_NODES;
    double work = set_work(batch->components + sets.first * width, sets.end - sets.first,
                           batch->width, batch->depth) *
                  BLOCK_STARS * nodes;
    size_t deep_blocks =
        SCRATCH_BYTES / (sizeof(double) * width * MOMENT_COUNT * BLOCK_STARS * BLOCK_WARPS);
    struct star_launch launch = {*batch, row, card->buffers[SCRATCH].memory};
    launch.batch.stars = card->buffers[STAR_TABLE].memory;
    launch.batch.components = card->buffers[COMPONENTS].memory;
    launch.batch.mixtures = card->buffers[MIXTURES].memory;
    for (size_t done = 0; done < count; done += launch.batch.unit_count) {
        if (!device_begin_launch(device, error))
            return false;
        launch.batch.first_unit = first % blocks + done;
        launch.batch.unit_count = pacer_count(&card->star_work, work, count - done);
        launch.batch.sums = (double *)card->buffers[SUMS].memory + done * row;
        size_t columns = runs_of(launch.batch.unit_count, BLOCK_WARPS);
        if (batch->depth > 1) // as few as still need no more turns
            columns = runs_of(columns, runs_of(columns, deep_blocks));
        if (!device_run(device, batch->depth > 1 ? KERNEL_DEEP_STARS : KERNEL_STARS, columns, 1,
                        &launch, error) ||
            !device_end_launch(device, &card->star_work, work * (double)launch.batch.unit_count,
                               error))
            return false;
    }
    return download(card, batch->sums, share, row, error);
}

static bool sum_stars(struct backend *backend, const struct star_batch *batch,
                      struct starsift_error *error)
{
    struct cuda_gpu *gpu = (struct cuda_gpu *)backend;
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        struct share share = share_of(gpu, card, batch->unit_count);
        if (share.first < share.end && !queue_stars(card, batch, share, error))
            return false;
    }
    return wait_for_cards(gpu, error);
}

// Returns the end of the copy.
static float *narrow(float *to, const double *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *to++ = (float)from[i];
    return to;
}

static void set_weight(struct float_band *bands, int row, int column, double weight)
{
    struct float_band *band = &bands[row / BLUR_ROWS];
    int first = band->span.count > 0 && band->span.first < column ? band->span.first : column;
    int end = band->span.first + band->span.count;
    band->weights[column][row % BLUR_ROWS] = (float)weight;
    band->span = (struct node_span){first, (end > column ? end : column + 1) - first};
}

static bool upload_lattice(struct card *card, int buffer, const struct lattice *lattice,
                           struct starsift_error *error)
{
    size_t rays = (size_t)lattice->ray_count, depths = (size_t)lattice->depth_count;
    size_t rows = (size_t)lattice->magnitude_count;
    size_t size = sizeof(struct float_lattice) + rays * (3 + depths + 2 * rows) * sizeof(float);
    struct float_lattice *copy = allocate(1, size, error);
    if (!copy)
        return false;
    for (int row = 0; row < lattice->magnitude_count; row++) {
        const struct blur_block *blur = &lattice->blur[row / BLUR_ROWS];
        for (int t = blur->first; t < blur->end; t++) {
            set_weight(copy->blur, row, t, blur->weights[t][row % BLUR_ROWS]);
            set_weight(copy->transposed, t, row, blur->weights[t][row % BLUR_ROWS]);
        }
    }
    for (size_t i = 0; i < rows; i++) {
        struct aux_moments aux = lattice->aux[i];
        narrow(copy->aux[i], (double[]){aux.of_1, aux.of_g, aux.of_g2}, AUX_MOMENT_COUNT);
    }
    narrow(copy->depths, lattice->depths, depths);
    copy->aux_integrals = lattice->aux_integrals;
    copy->disk_integral = lattice->disk_integral;
    copy->total_volume = lattice->total_volume;
    for (size_t i = 0; i < rays * rows; i++)
        copy->star_count += lattice->stars[i];
    float *end = (float *)((char *)copy + offsetof(struct float_lattice, tables));
    end = narrow(narrow(narrow(end, lattice->x, rays), lattice->y, rays), lattice->z, rays);
    end = narrow(end, lattice->volume, rays * depths);
    narrow(narrow(end, lattice->stars, rays * rows), lattice->disk, rays * rows);
    bool uploaded = upload(card, buffer, copy, size, error);
    free(copy);
    return uploaded;
}

// NULL on failure.
static const struct float_lattice *keep_lattice(struct card *card, const struct lattice *lattice,
                                                struct starsift_error *error)
{
    for (int i = 0; i < KEPT_LATTICES; i++)
        if (card->lattices[i].address == lattice &&
            card->lattices[i].resolution == lattice->resolution)
            return card->buffers[FIRST_LATTICE + i].memory;
    int place = card->last_lattice = (card->last_lattice + 1) % KEPT_LATTICES;
    card->lattices[place].address = NULL;
    if (!upload_lattice(card, FIRST_LATTICE + place, lattice, error))
        return NULL;
    card->lattices[place].address = lattice;
    card->lattices[place].resolution = lattice->resolution;
    return card->buffers[FIRST_LATTICE + place].memory;
}

static bool queue_lattice(struct card *card, const struct lattice_batch *batch, struct share share,
                          struct starsift_error *error)
{
    struct device *device = &card->device;
    const struct lattice *lattice = batch->lattice;
    size_t width = (size_t)batch->width, row = lattice_row(batch->width);
    size_t count = share.end - share.first, tiles = (size_t)lattice->ray_count / LATTICE_TILE;
    const struct float_lattice *copy =
        device_select(device, error) ? keep_lattice(card, lattice, error) : NULL;
    if (!copy || !upload_sets(card, batch->components, batch->mixtures, share, width, error) ||
        !reserve(card, FACTORS, count * sizeof(struct lattice_factors), error) ||
        !reserve(card, SUMS, count * row * sizeof(double), error))
        return false;
    double work =
        set_work(batch->components + share.first * width, count, batch->width, MOMENT_COUNT) *
        lattice->ray_count * lattice->depth_count;
    size_t most_sets = SCRATCH_BYTES / (1 + tiles * row * sizeof(float));
    for (size_t done = 0, sets = 0; done < count; done += sets) {
        struct lattice_launch launch = {
            copy,
            lattice->ray_count,
            lattice->depth_count,
            lattice->magnitude_count,
            (const struct component *)card->buffers[COMPONENTS].memory + done * width,
            (const struct mixture *)card->buffers[MIXTURES].memory + done,
            batch->width,
            (int)row,
            card->buffers[FACTORS].memory,
            card->buffers[SCRATCH].memory,
            (double *)card->buffers[SUMS].memory + done * row};
        if (!device_begin_launch(device, error))
            return false;
        sets = pacer_count(&card->lattice_work, work, least(count - done, most_sets));
        if (!device_run(device, KERNEL_TILE_VOLUMES, sets, tiles, &launch, error) ||
            !device_run(device, KERNEL_ADD_VOLUMES, sets, 1, &launch, error) ||
            !device_run(device, KERNEL_TILE_STARS, sets, tiles, &launch, error) ||
            !device_run(device, KERNEL_ADD_STARS, sets, 1, &launch, error) ||
            !device_end_launch(device, &card->lattice_work, work * (double)sets, error))
            return false;
    }
    return download(card, batch->sums, share, row, error);
}

static bool sum_lattice(struct backend *backend, const struct lattice_batch *batch,
                        struct starsift_error *error)
{
    struct cuda_gpu *gpu = (struct cuda_gpu *)backend;
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        struct share share = share_of(gpu, card, batch->set_count);
        if (share.first < share.end && !queue_lattice(card, batch, share, error))
            return false;
    }
    return wait_for_cards(gpu, error);
}

static void gpu_free(struct backend *backend)
{
    struct cuda_gpu *gpu = (struct cuda_gpu *)backend;
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++)
        device_close(&card->device, card->buffers, BUFFER_COUNT);
    free(gpu);
}

// Takes memory enough for ordinary batches, so that a full card shows at the start.
static bool open_card(struct card *card, int number, int present, double launch_limit,
                      struct starsift_error *error)
{
    const size_t batch_bytes = 2 << 20;
    if (number >= present)
        return fail(error, STARSIFT_GPU_FAILED, "there is no GPU %d: this machine has %d, from 0",
                    number, present);
    card->job_work = card->star_work = card->lattice_work = launch_pacer(launch_limit);
    if (!device_open(&card->device, number, error))
        return false;
    for (int buffer = COMPONENTS; buffer <= SUMS; buffer++)
        if (!reserve(card, buffer, buffer <= ANGLES ? 0 : batch_bytes, error))
            return false;
    return reserve(card, SCRATCH, SCRATCH_BYTES, error) &&
           device_reserve(&card->device, &card->device.pinned, batch_bytes, error);
}

bool gpu_is_present(void)
{
    int count = 0;
    struct starsift_error error;
    return device_count(&count, &error);
}

struct gpu *gpu_create(const struct gpu_list *list, enum precision precision, double launch_limit,
                       struct starsift_error *error)
{
    int present = 0;
    if (!device_count(&present, error))
        return NULL;
    int count = list->is_all ? present : list->count > 0 ? list->count : 1;
    struct cuda_gpu *gpu = allocate(1, sizeof *gpu + (size_t)count * sizeof *gpu->cards, error);
    if (!gpu)
        return NULL;
    gpu->gpu.backend = (struct backend){start, finish, sum_stars, gpu_free, sum_lattice};
    gpu->precision = precision;
    gpu->card_count = count;
    for (int i = 0; i < count; i++) {
        struct card *card = &gpu->cards[i];
        if (!open_card(card, list->is_all ? i : list->numbers[i], present, launch_limit, error)) {
            gpu_free(&gpu->gpu.backend);
            return NULL;
        }
        size_t used = strlen(gpu->gpu.name);
        (void)snprintf(gpu->gpu.name + used, sizeof gpu->gpu.name - used, "%s%s", i ? ", " : "",
                       card->device.name);
    }
    return &gpu->gpu;
}
