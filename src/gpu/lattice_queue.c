// A lattice's sums on one card, for the host's sets or for climbs that make their own.
#include "gpu/card.h"

#include <stdlib.h>
#include <sys/param.h>

#include "gpu/float_lattice.h"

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
    bool uploaded = copy && card_upload(card, FIRST_LATTICE + place, copy, size, error);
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
    return card_reserve(card, SCRATCH, sets * tile_bytes(lattice, width), error) &&
           device_run(device, KERNEL_TILE_VOLUMES, sets, tiles, &arguments, error) &&
           device_run(device, KERNEL_ADD_VOLUMES, sets, 1, &arguments, error) &&
           device_run(device, KERNEL_TILE_STARS, sets, tiles, &arguments, error) &&
           device_run(device, KERNEL_ADD_STARS, sets, 1, &adding, error);
}

static bool ready_lattice(struct card *card, const struct lattice *lattice, int width, size_t count,
                          struct starsift_error *error)
{
    return device_select(card->device, error) && keep_lattice(card, lattice, error) >= 0 &&
           card_reserve(card, FACTORS, count * sizeof(struct lattice_factors), error) &&
           card_reserve(card, SUMS, count * lattice_row(width) * sizeof(struct float_pair), error);
}

bool card_queue_lattice(struct card *card, const struct lattice_batch *batch,
                        const struct float_component *components, struct share share,
                        struct starsift_error *error)
{
    struct device *device = card->device;
    const struct lattice *lattice = batch->lattice;
    size_t width = (size_t)batch->width, count = share.end - share.first;
    if (!ready_lattice(card, lattice, batch->width, count, error) ||
        !card_upload(card, COMPONENTS, components + share.first * width,
                     count * width * sizeof *components, error))
        return false;
    double work =
        set_work(batch->components + share.first * width, count, batch->width, MOMENT_COUNT) *
        lattice->ray_count * lattice->depth_count;
    size_t most_sets = SCRATCH_BYTES / (1 + tile_bytes(lattice, batch->width));
    for (size_t done = 0, sets = 0; done < count; done += sets) {
        if (!device_begin_launch(device, error))
            return false;
        sets = pacer_count(&card->lattice_work, work, MIN(count - done, most_sets));
        if (!run_lattice(card, lattice, batch->width, done, sets, error) ||
            !device_end_launch(device, &card->lattice_work, work * (double)sets, error))
            return false;
    }
    return card_download(card, batch->sums, share, lattice_row(batch->width), error);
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
                                  .record_length = (int)batch->record_length,
                                  .scratch_length = (int)batch->scratch_length,
                                  .wants_sets = true};
    const struct buffer *in = card->buffers;
    struct arguments arguments = {
        &launch,
        {in + CLIMB_PLAN, in + CLIMB_RECORDS, in + CLIMB_SCRATCH, in + COMPONENTS, in + SUMS}};
    size_t blocks = runs_of(count, device->block_warps);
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

bool card_queue_climbs(struct card *card, const struct climb_batch *batch, struct share share,
                       struct starsift_error *error)
{
    const struct lattice *lattice = batch->lattice;
    size_t count = share.end - share.first, bytes = count * batch->record_length * sizeof(double);
    size_t most = MIN(count, SCRATCH_BYTES / (1 + tile_bytes(lattice, batch->width)));
    double *records = batch->records + share.first * batch->record_length;
    if (!ready_lattice(card, lattice, batch->width, most, error) ||
        !card_upload(card, CLIMB_PLAN, batch->plan, batch->plan_size, error) ||
        !card_upload(card, CLIMB_RECORDS, records, bytes, error) ||
        !card_reserve(card, CLIMB_SCRATCH, most * batch->scratch_length * sizeof(double), error) ||
        !card_reserve(card, COMPONENTS,
                      most * (size_t)batch->width * sizeof(struct float_component), error))
        return false;
    double work = components_work(batch->components, batch->width, MOMENT_COUNT) *
                  lattice->ray_count * lattice->depth_count;
    for (size_t done = 0, climbs = 0; done < count; done += climbs) {
        climbs = pacer_count(&card->lattice_work, work, MIN(count - done, most));
        if (!queue_leap(card, batch, done, climbs, work, error))
            return false;
    }
    return device_download(card->device, records, &card->buffers[CLIMB_RECORDS], bytes, error);
}
