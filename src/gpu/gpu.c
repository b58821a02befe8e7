// Each GPU takes an equal run of a batch's jobs, blocks or sets, and works through it in launches.
#include "gpu/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/device.h"
#include "gpu/float_lattice.h"
#include "gpu/mosaic_queue.h"

enum {
    SCRATCH_BYTES = 48 << 20, // for a launch; the moments of a thousand warps' stars fit
    RAY_SETUP_NODES = 8,      // a ray's constants cost about as much as this many nodes
    GRADIENT_WORK = 2,        // times that of the values alone
    KEPT_LATTICES = 2,
    BLOCK_CLIMBS = 16, // so few, since a warp's climbs branch apart and share no memory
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
    SIGHT_RULES,
    STAR_BLOCKS,
    AUX_BLOCKS,
    CLIMB_PLAN,
    CLIMB_RECORDS,
    CLIMB_SCRATCH,
    FIRST_LATTICE,
    FIRST_MOSAIC = FIRST_LATTICE + KEPT_LATTICES,
    BUFFER_COUNT = FIRST_MOSAIC + MOSAIC_BUFFER_COUNT
};

struct card {
    struct device *device;
    struct pacer job_work, star_work, lattice_work;
    struct pacer unpaced; // takes the times that are to size nothing
    struct buffer buffers[BUFFER_COUNT];
    const struct star_table *stars; // what those hold
    struct {
        const struct lattice *address;
        double resolution, star_count;
    } lattices[KEPT_LATTICES];
    int last_lattice;
    struct mosaic_queue mosaics;
};

struct cards {
    struct gpu gpu;
    enum precision precision;
    struct float_component *narrowed; // a lattice batch's sets
    size_t narrowed_capacity;
    int card_count;
    struct card cards[];
};

struct share {
    size_t first, end;
};

static struct share share_of(const struct cards *gpu, const struct card *card, size_t count)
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
    return device_upload(card->device, &card->buffers[buffer], data, size, error);
}

static bool reserve(struct card *card, int buffer, size_t size, struct starsift_error *error)
{
    return device_reserve(card->device, &card->buffers[buffer], size, error);
}

static bool download(struct card *card, double *sums, struct share share, size_t row,
                     struct starsift_error *error)
{
    return device_download(card->device, sums + share.first * row, &card->buffers[SUMS],
                           (share.end - share.first) * row * sizeof *sums, error);
}

static bool wait_for_cards(struct cards *gpu, struct starsift_error *error)
{
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        card->device->alert_seconds = gpu->gpu.alert_seconds;
        if (!device_select(card->device, error) || !device_finish(card->device, error))
            return false;
        if (card->device->longest_launch_seconds > gpu->gpu.longest_launch_seconds)
            gpu->gpu.longest_launch_seconds = card->device->longest_launch_seconds;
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
    struct device *device = card->device;
    size_t count = share.end - share.first, row = batch_row(batch);
    if (!device_select(device, error) ||
        !upload(card, COMPONENTS, batch->components,
                batch->component_count * sizeof *batch->components, error) ||
        !upload(card, ANGLES, batch->angles, batch->angle_count * sizeof *batch->angles, error) ||
        !upload(card, RADII, batch->radii, batch->radius_count * sizeof *batch->radii, error) ||
        !upload(card, JOBS, batch->jobs + share.first, count * sizeof *batch->jobs, error) ||
        !reserve(card, SUMS, count * row * sizeof(double), error))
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
        if (!reserve(card, SCRATCH, slices * row * sizeof(double), error) ||
            !device_run(device, kernel, runs_of(jobs, device->block_warps),
                        (size_t)launch.slices_per_job, &arguments, error) ||
            !device_run(device, KERNEL_ADD_SLICES, adders, 1, &adding, error) ||
            !device_end_launch(device, &card->job_work, work, error))
            return false;
    }
    return download(card, batch->sums, share, row, error);
}

static bool start(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    struct cards *gpu = (struct cards *)backend;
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
    return wait_for_cards((struct cards *)backend, error);
}

static bool keep_stars(struct card *card, const struct star_table *stars,
                       struct starsift_error *error)
{
    size_t count = stars->block_count;
    if (card->stars == stars)
        return true;
    if (!upload(card, SIGHT_RULES, &stars->rules, sizeof stars->rules, error) ||
        !upload(card, STAR_BLOCKS, stars->blocks, count * sizeof *stars->blocks, error) ||
        !upload(card, AUX_BLOCKS, stars->aux, stars->aux ? count * sizeof *stars->aux : 0, error))
        return false;
    card->stars = stars;
    return true;
}

static bool upload_sets(struct card *card, const struct star_batch *batch, struct share sets,
                        struct starsift_error *error)
{
    size_t count = sets.end - sets.first, width = (size_t)batch->width;
    return upload(card, COMPONENTS, batch->components + sets.first * width,
                  count * width * sizeof *batch->components, error) &&
           upload(card, MIXTURES, batch->mixtures + sets.first, count * sizeof *batch->mixtures,
                  error);
}

static bool queue_stars(struct card *card, const struct star_batch *batch, struct share share,
                        struct starsift_error *error)
{
    struct device *device = card->device;
    size_t width = (size_t)batch->width, row = star_row(batch->width, batch->depth);
    size_t count = share.end - share.first, first = batch->first_unit + share.first;
    size_t blocks = batch->stars->block_count;
    struct share sets = {first / blocks, runs_of(first + count, blocks)};
    if (!device_select(device, error) || !keep_stars(card, batch->stars, error) ||
        !upload_sets(card, batch, sets, error) ||
        !reserve(card, SUMS, count * row * sizeof(double), error))
        return false;

    const struct sight_side *sides = batch->stars->rules.sides;
    int nodes = sides[NEAR_SIDE].all.count + sides[FAR_SIDE].all.count + RAY_SETUP_NODES;
    double work = set_work(batch->components + sets.first * width, sets.end - sets.first,
                           batch->width, batch->depth) *
                  BLOCK_STARS * nodes;
    size_t block_bytes = sizeof(double) * width * MOMENT_COUNT * BLOCK_STARS * device->block_warps;
    struct star_launch launch = {.row = (int)row,
                                 .block_count = (int)blocks,
                                 .last_block_stars =
                                     (int)(batch->stars->star_count - (blocks - 1) * BLOCK_STARS),
                                 .has_aux = batch->stars->aux != NULL,
                                 .width = batch->width};
    const struct buffer *in = card->buffers;
    struct arguments arguments = {&launch,
                                  {in + SIGHT_RULES, in + STAR_BLOCKS, in + AUX_BLOCKS,
                                   in + COMPONENTS, in + MIXTURES, in + SCRATCH, in + SUMS}};
    for (size_t done = 0, units = 0; done < count; done += units) {
        if (!device_begin_launch(device, error))
            return false;
        units = pacer_count(&card->star_work, work, count - done);
        launch.first_unit = (int)(first % blocks + done);
        launch.unit_count = (int)units;
        launch.first_row = (int)done;
        size_t columns = runs_of(units, device->block_warps);
        if (batch->depth > 1) // as few as still need no more turns
            columns = runs_of(columns, runs_of(columns, SCRATCH_BYTES / block_bytes));
        if (!reserve(card, SCRATCH, batch->depth > 1 ? columns * block_bytes : 0, error) ||
            !device_run(device, batch->depth > 1 ? KERNEL_DEEP_STARS : KERNEL_STARS, columns, 1,
                        &arguments, error) ||
            !device_end_launch(device, &card->star_work, work * (double)units, error))
            return false;
    }
    return download(card, batch->sums, share, row, error);
}

static bool sum_stars(struct backend *backend, const struct star_batch *batch,
                      struct starsift_error *error)
{
    struct cards *gpu = (struct cards *)backend;
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        struct share share = share_of(gpu, card, batch->unit_count);
        if (share.first < share.end && !queue_stars(card, batch, share, error))
            return false;
    }
    return wait_for_cards(gpu, error);
}

// Returns its place among the kept ones, or -1 on failure.
static int keep_lattice(struct card *card, const struct lattice *lattice,
                        struct starsift_error *error)
{
    for (int i = 0; i < KEPT_LATTICES; i++)
        if (card->lattices[i].address == lattice &&
            card->lattices[i].resolution == lattice->resolution)
            return card->last_lattice = i;
    int place = card->last_lattice = (card->last_lattice + 1) % KEPT_LATTICES;
    card->lattices[place].address = NULL;
    size_t size = 0;
    struct float_lattice *copy = float_lattice_create(lattice, &size, error);
    bool uploaded = copy && upload(card, FIRST_LATTICE + place, copy, size, error);
    free(copy);
    if (!uploaded)
        return -1;
    card->lattices[place].address = lattice;
    card->lattices[place].resolution = lattice->resolution;
    card->lattices[place].star_count = lattice_star_count(lattice);
    return place;
}

static size_t tile_bytes(const struct lattice *lattice, int width) // of one set
{
    return (size_t)lattice->ray_count / LATTICE_TILE * lattice_row(width) * sizeof(float);
}

// Sums some of the sets in COMPONENTS over the lattice that was last kept.
static bool run_lattice(struct card *card, const struct lattice *lattice, int width, size_t first,
                        size_t sets, struct starsift_error *error)
{
    struct device *device = card->device;
    size_t tiles = (size_t)lattice->ray_count / LATTICE_TILE;
    struct lattice_launch launch = {
        lattice->ray_count,     lattice->depth_count, lattice->magnitude_count, (int)first, width,
        (int)lattice_row(width)};
    const struct buffer *in = card->buffers;
    struct arguments arguments = {&launch,
                                  {in + FIRST_LATTICE + card->last_lattice, in + COMPONENTS,
                                   in + SCRATCH, in + FACTORS, in + SUMS}};
    struct arguments adding = {&launch, {in + SCRATCH, in + SUMS}};
    return reserve(card, SCRATCH, sets * tile_bytes(lattice, width), error) &&
           device_run(device, KERNEL_TILE_VOLUMES, sets, tiles, &arguments, error) &&
           device_run(device, KERNEL_ADD_VOLUMES, sets, 1, &arguments, error) &&
           device_run(device, KERNEL_TILE_STARS, sets, tiles, &arguments, error) &&
           device_run(device, KERNEL_ADD_STARS, sets, 1, &adding, error);
}

static bool ready_lattice(struct card *card, const struct lattice *lattice, int width, size_t count,
                          struct starsift_error *error)
{
    return device_select(card->device, error) && keep_lattice(card, lattice, error) >= 0 &&
           reserve(card, FACTORS, count * sizeof(struct lattice_factors), error) &&
           reserve(card, SUMS, count * lattice_row(width) * sizeof(struct float_pair), error);
}

static bool queue_lattice(struct card *card, const struct lattice_batch *batch,
                          const struct float_component *components, struct share share,
                          struct starsift_error *error)
{
    struct device *device = card->device;
    const struct lattice *lattice = batch->lattice;
    size_t width = (size_t)batch->width, count = share.end - share.first;
    if (!ready_lattice(card, lattice, batch->width, count, error) ||
        !upload(card, COMPONENTS, components + share.first * width,
                count * width * sizeof *components, error))
        return false;
    double work =
        set_work(batch->components + share.first * width, count, batch->width, MOMENT_COUNT) *
        lattice->ray_count * lattice->depth_count;
    size_t most_sets = SCRATCH_BYTES / (1 + tile_bytes(lattice, batch->width));
    for (size_t done = 0, sets = 0; done < count; done += sets) {
        if (!device_begin_launch(device, error))
            return false;
        sets = pacer_count(&card->lattice_work, work, least(count - done, most_sets));
        if (!run_lattice(card, lattice, batch->width, done, sets, error) ||
            !device_end_launch(device, &card->lattice_work, work * (double)sets, error))
            return false;
    }
    return download(card, batch->sums, share, lattice_row(batch->width), error);
}

static bool sum_lattice(struct backend *backend, const struct lattice_batch *batch,
                        struct starsift_error *error)
{
    struct cards *gpu = (struct cards *)backend;
    if (!RESERVE(gpu->narrowed, gpu->narrowed_capacity, batch->set_count * (size_t)batch->width,
                 error))
        return false;
    narrow_sets(batch, gpu->narrowed);
    double star_count = 0;
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        struct share share = share_of(gpu, card, batch->set_count);
        if (share.first == share.end)
            continue;
        if (!queue_lattice(card, batch, gpu->narrowed, share, error))
            return false;
        star_count = card->lattices[card->last_lattice].star_count;
    }
    if (!wait_for_cards(gpu, error))
        return false;
    widen_sums(batch, star_count);
    return true;
}

_Static_assert(LEAP_STEPS + 2 <= MAX_QUEUED_LAUNCHES, "a wait would keep the next card idle");

// Takes some climbs through a whole leap. Only the first sums are surely of them all, so those
// are a launch of their own, which sizes later ones.
static bool queue_leap(struct card *card, const struct climb_batch *batch, size_t first,
                       size_t count, double work, struct starsift_error *error)
{
    struct device *device = card->device;
    struct climb_launch launch = {card->lattices[card->last_lattice].star_count,
                                  (int)first,
                                  (int)count,
                                  BLOCK_CLIMBS,
                                  .record_length = (int)batch->record_length,
                                  .scratch_length = (int)batch->scratch_length,
                                  .wants_sets = true};
    const struct buffer *in = card->buffers;
    struct arguments arguments = {
        &launch,
        {in + CLIMB_PLAN, in + CLIMB_RECORDS, in + CLIMB_SCRATCH, in + COMPONENTS, in + SUMS}};
    size_t blocks = runs_of(count, BLOCK_CLIMBS);
    if (!device_begin_launch(device, error) ||
        !device_run(device, KERNEL_CLIMBS, blocks, 1, &arguments, error) ||
        !device_end_launch(device, &card->unpaced, 0, error))
        return false;
    launch.has_sums = true;
    for (int step = 0; step <= LEAP_STEPS; step++) {
        launch.wants_sets = step < LEAP_STEPS;
        if (!device_begin_launch(device, error) ||
            (step > 0 && !device_run(device, KERNEL_CLIMBS, blocks, 1, &arguments, error)) ||
            (launch.wants_sets &&
             !run_lattice(card, batch->lattice, batch->width, 0, count, error)) ||
            !device_end_launch(device, step == 0 ? &card->lattice_work : &card->unpaced,
                               work * (double)count, error))
            return false;
    }
    return true;
}

static bool queue_climbs(struct card *card, const struct climb_batch *batch, struct share share,
                         struct starsift_error *error)
{
    const struct lattice *lattice = batch->lattice;
    size_t count = share.end - share.first, bytes = count * batch->record_length * sizeof(double);
    size_t most = least(count, SCRATCH_BYTES / (1 + tile_bytes(lattice, batch->width)));
    double *records = batch->records + share.first * batch->record_length;
    if (!ready_lattice(card, lattice, batch->width, most, error) ||
        !device_load(card->device, IMAGE_CLIMBS, error) ||
        !upload(card, CLIMB_PLAN, batch->plan, batch->plan_size, error) ||
        !upload(card, CLIMB_RECORDS, records, bytes, error) ||
        !reserve(card, CLIMB_SCRATCH, most * batch->scratch_length * sizeof(double), error) ||
        !reserve(card, COMPONENTS, most * (size_t)batch->width * sizeof(struct float_component),
                 error))
        return false;
    double work = components_work(batch->components, batch->width, MOMENT_COUNT) *
                  lattice->ray_count * lattice->depth_count;
    for (size_t done = 0, climbs = 0; done < count; done += climbs) {
        climbs = pacer_count(&card->lattice_work, work, least(count - done, most));
        if (!queue_leap(card, batch, done, climbs, work, error))
            return false;
    }
    return device_download(card->device, records, &card->buffers[CLIMB_RECORDS], bytes, error);
}

static bool climb(struct gpu *self, const struct climb_batch *batch, struct starsift_error *error)
{
    struct cards *gpu = (struct cards *)self;
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        struct share share = share_of(gpu, card, batch->count);
        if (share.first < share.end && !queue_climbs(card, batch, share, error))
            return false;
    }
    return wait_for_cards(gpu, error);
}

static bool sum_mosaic(struct backend *backend, const struct mosaic_batch *batch,
                       struct starsift_error *error)
{
    struct cards *gpu = (struct cards *)backend;
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        struct share share = share_of(gpu, card, batch->set_count);
        if (share.first < share.end &&
            !mosaic_queue_sets(&card->mosaics, batch, share.first, share.end - share.first, error))
            return false;
    }
    return wait_for_cards(gpu, error);
}

static void gpu_free(struct backend *backend)
{
    struct cards *gpu = (struct cards *)backend;
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++)
        device_close(card->device, card->buffers, BUFFER_COUNT);
    free(gpu->narrowed);
    free(gpu);
}

// Takes memory enough for ordinary batches, so that a full card shows at the start.
static bool furnish_card(struct card *card, double launch_limit, struct starsift_error *error)
{
    const size_t batch_bytes = 2 << 20;
    card->job_work = card->star_work = card->lattice_work = launch_pacer(launch_limit);
    card->unpaced = (struct pacer){.settled = true};
    card->mosaics =
        (struct mosaic_queue){card->device, card->buffers + FIRST_MOSAIC, .work = card->job_work};
    if (!card->device->is_gpu)
        return true;
    for (int buffer = COMPONENTS; buffer <= SUMS; buffer++)
        if (!reserve(card, buffer, buffer <= ANGLES ? 0 : batch_bytes, error))
            return false;
    return reserve(card, SCRATCH, SCRATCH_BYTES, error);
}

bool gpu_is_present(enum gpu_api api)
{
    struct census census;
    struct starsift_error error;
    return device_census(api, &census, &error) && census.gpus > census.integrated_gpus;
}

struct gpu *gpu_create(enum gpu_api api, const struct gpu_list *list, enum precision precision,
                       double launch_limit, struct starsift_error *error)
{
    struct census census;
    if (!device_census(api, &census, error))
        return NULL;
    int listed = list->is_all ? census.gpus : list->count, count = listed > 0 ? listed : 1;
    struct cards *gpu = allocate(1, sizeof *gpu + (size_t)count * sizeof *gpu->cards, error);
    if (!gpu)
        return NULL;
    gpu->gpu.backend =
        (struct backend){start, finish, sum_stars, gpu_free, sum_lattice, sum_mosaic};
    gpu->gpu.climb = climb;
    gpu->precision = precision;
    gpu->card_count = count;
    for (int i = 0; i < count; i++) {
        struct card *card = &gpu->cards[i];
        card->device = device_open(api, list->is_all ? i : list->numbers[i], precision, error);
        if (!card->device || !furnish_card(card, launch_limit, error)) {
            gpu_free(&gpu->gpu.backend);
            return NULL;
        }
        if (!card->device->has_doubles) {
            gpu->gpu.backend = (struct backend){.free = gpu_free, .sum_lattice = sum_lattice};
            gpu->gpu.climb = NULL;
        }
        size_t used = strlen(gpu->gpu.name);
        (void)snprintf(gpu->gpu.name + used, sizeof gpu->gpu.name - used, "%s%s", i ? ", " : "",
                       card->device->name);
    }
    return &gpu->gpu;
}
