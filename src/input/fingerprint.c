// XXH3-128 of a list of numbers, each a little-endian IEEE double, with -0 written as 0. Every list
// inside it follows its own length, so two different workunits never give the same bytes.
#include "input/fingerprint.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "input/names.h"

enum { ENCODING_VERSION = 1, BATCH_SIZE = 512 };

struct digest {
    XXH3_state_t state;
    size_t count;
    uint64_t batch[BATCH_SIZE];
};

static void flush(struct digest *digest)
{
    (void)XXH3_128bits_update(&digest->state, digest->batch, digest->count * sizeof *digest->batch);
    digest->count = 0;
}

static void add(struct digest *digest, double value)
{
    uint64_t bits = 0;
    if (value != 0)
        memcpy(&bits, &value, sizeof bits);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    bits = __builtin_bswap64(bits);
#endif
    digest->batch[digest->count++] = bits;
    if (digest->count == BATCH_SIZE)
        flush(digest);
}

static void add_all(struct digest *digest, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add(digest, values[i]);
}

static void add_model(struct digest *digest, const struct model *model)
{
    add(digest, model->variant == MODEL_THICK_DISK);
    add(digest, model->modfit);
    add(digest, model->broken_power_law);
    add(digest, model->aux_term);
    add(digest, model->sgr_coordinates);
    add(digest, model->wedge);
    add(digest, model->convolve);
    add(digest, model->stream_count);
}

static void add_axis(struct digest *digest, const struct axis *axis)
{
    add(digest, axis->min);
    add(digest, axis->max);
    add(digest, axis->steps);
}

struct fingerprint workunit_fingerprint(const struct workunit *workunit)
{
    struct digest digest = {.count = 0};
    (void)XXH3_128bits_reset(&digest.state);
    add(&digest, ENCODING_VERSION);
    add_model(&digest, &workunit->model);
    add_all(&digest, workunit->start.values, (size_t)stream_index(workunit->model.stream_count));

    add(&digest, workunit->area_count);
    for (int i = 0; i < workunit->area_count; i++) {
        add_axis(&digest, &workunit->areas[i].magnitude);
        add_axis(&digest, &workunit->areas[i].mu);
        add_axis(&digest, &workunit->areas[i].nu);
    }

    add(&digest, workunit->free_count);
    for (int i = 0; i < workunit->free_count; i++)
        add(&digest, workunit->free_index[i]);
    add(&digest, (double)workunit->set_count);
    add_all(&digest, workunit->sets, workunit->set_count * (size_t)workunit->free_count);

    add(&digest, (double)workunit->star_count);
    for (size_t i = 0; i < workunit->star_count; i++) {
        add(&digest, workunit->stars[i].l);
        add(&digest, workunit->stars[i].b);
        add(&digest, workunit->stars[i].r);
    }
    flush(&digest);

    XXH128_hash_t hash = XXH3_128bits_digest(&digest.state);
    struct fingerprint fingerprint;
    (void)snprintf(fingerprint.hex, sizeof fingerprint.hex, "%016" PRIx64 "%016" PRIx64,
                   hash.high64, hash.low64);
    return fingerprint;
}
