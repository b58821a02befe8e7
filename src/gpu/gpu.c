// Each GPU takes an equal run of a batch's jobs, blocks, sets or climbs.
#include "gpu/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/card.h"
#include "gpu/float_lattice.h"

struct cards {
    struct gpu gpu;
    enum precision precision;
    struct float_component *narrowed; // a lattice batch's sets
    size_t narrowed_capacity;
    int card_count;
    struct card cards[];
};

static struct share share_of(const struct cards *gpu, const struct card *card, size_t count)
{
    size_t place = (size_t)(card - gpu->cards), cards = (size_t)gpu->card_count;
    return (struct share){count * place / cards, count * (place + 1) / cards};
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

static bool start(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    struct cards *gpu = (struct cards *)backend;
    enum kernel kernel = batch->depth > 1                     ? KERNEL_DEEP_SLICES
                         : gpu->precision == PRECISION_SINGLE ? KERNEL_SINGLE_SLICES
                                                              : KERNEL_SLICES;
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        struct share share = share_of(gpu, card, batch->job_count);
        if (share.first < share.end && !card_queue_jobs(card, batch, share, kernel, error))
            return false;
    }
    return true;
}

static bool finish(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    (void)batch;
    return wait_for_cards((struct cards *)backend, error);
}

static bool sum_stars(struct backend *backend, const struct star_batch *batch,
                      struct starsift_error *error)
{
    struct cards *gpu = (struct cards *)backend;
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        struct share share = share_of(gpu, card, batch->unit_count);
        if (share.first < share.end && !card_queue_stars(card, batch, share, error))
            return false;
    }
    return wait_for_cards(gpu, error);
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
        if (!card_queue_lattice(card, batch, gpu->narrowed, share, error))
            return false;
        star_count = card->lattices[card->last_lattice].star_count;
    }
    if (!wait_for_cards(gpu, error))
        return false;
    widen_sums(batch, star_count);
    return true;
}

static bool climb(struct gpu *self, const struct climb_batch *batch, struct starsift_error *error)
{
    struct cards *gpu = (struct cards *)self;
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++)
        if (!device_select(card->device, error) ||
            !device_load(card->device, IMAGE_CLIMBS, error)) {
            self->climb = NULL;
            return false;
        }
    for (struct card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        struct share share = share_of(gpu, card, batch->count);
        if (share.first < share.end && !card_queue_climbs(card, batch, share, error))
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
        if (!card_reserve(card, buffer, buffer <= ANGLES ? 0 : batch_bytes, error))
            return false;
    return card_reserve(card, SCRATCH, SCRATCH_BYTES, error);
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
