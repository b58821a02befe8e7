// Blocks of stars on one card.
#include "gpu/card.h"

static bool keep_stars(struct card *card, const struct star_table *stars,
                       struct starsift_error *error)
{
    size_t count = stars->block_count;
    if (card->stars == stars)
        return true;
    if (!card_upload(card, SIGHT_RULES, &stars->rules, sizeof stars->rules, error) ||
        !card_upload(card, STAR_BLOCKS, stars->blocks, count * sizeof *stars->blocks, error) ||
        !card_upload(card, AUX_BLOCKS, stars->aux, stars->aux ? count * sizeof *stars->aux : 0,
                     error))
        return false;
    card->stars = stars;
    return true;
}

static bool upload_sets(struct card *card, const struct star_batch *batch, struct share sets,
                        struct starsift_error *error)
{
    size_t count = sets.end - sets.first, width = (size_t)batch->width;
    return card_upload(card, COMPONENTS, batch->components + sets.first * width,
                       count * width * sizeof *batch->components, error) &&
           card_upload(card, MIXTURES, batch->mixtures + sets.first,
                       count * sizeof *batch->mixtures, error);
}

bool card_queue_stars(struct card *card, const struct star_batch *batch, struct share share,
                      struct starsift_error *error)
{
    struct device *device = card->device;
    size_t width = (size_t)batch->width, row = star_row(batch->width, batch->depth);
    size_t count = share.end - share.first, first = batch->first_unit + share.first;
    size_t blocks = batch->stars->block_count;
    struct share sets = {first / blocks, runs_of(first + count, blocks)};
    if (!device_select(device, error) || !keep_stars(card, batch->stars, error) ||
        !upload_sets(card, batch, sets, error) ||
        !card_reserve(card, SUMS, count * row * sizeof(double), error))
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
        if (!card_reserve(card, SCRATCH, batch->depth > 1 ? columns * block_bytes : 0, error) ||
            !device_run(device, batch->depth > 1 ? KERNEL_DEEP_STARS : KERNEL_STARS, columns, 1,
                        &arguments, error) ||
            !device_end_launch(device, &card->star_work, work * (double)units, error))
            return false;
    }
    return card_download(card, batch->sums, share, row, error);
}
