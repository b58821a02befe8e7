// XXH3-128 of a list of numbers, each a little-endian IEEE double, with -0 written as 0. Every list
// inside it follows its own length, so two different workunits never give the same bytes.
#include "model/fingerprint.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/parameters.h"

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

static void add_axis(struct digest *digest, const struct axis *axis)
{
    add(digest, axis->min);
    add(digest, axis->max);
    add(digest, axis->steps);
}

struct fingerprint fingerprint_of(const struct problem *problem, const struct bundle *bundle)
{
    struct digest digest = {.count = 0};
    (void)XXH3_128bits_reset(&digest.state);
    add(&digest, ENCODING_VERSION);
    const struct model *model = &problem->model;
    for (int which = 0; which < FIRST_OPTIONAL_SWITCH; which++)
        add(&digest, switch_value(model, which));
    add_all(&digest, bundle->start.values, (size_t)model_parameter_count(model));

    add(&digest, problem->area_count);
    for (int i = 0; i < problem->area_count; i++) {
        add_axis(&digest, &problem->areas[i].magnitude);
        add_axis(&digest, &problem->areas[i].mu);
        add_axis(&digest, &problem->areas[i].nu);
    }

    add(&digest, bundle->free_count);
    for (int i = 0; i < bundle->free_count; i++)
        add(&digest, bundle->free_index[i]);
    add(&digest, (double)bundle->set_count);
    add_all(&digest, bundle->sets, bundle->set_count * (size_t)bundle->free_count);

    add(&digest, (double)problem->star_count);
    for (size_t i = 0; i < problem->star_count; i++) {
        add(&digest, problem->stars[i].l);
        add(&digest, problem->stars[i].b);
        add(&digest, problem->stars[i].r);
    }
    for (int which = FIRST_OPTIONAL_SWITCH; which < SWITCH_COUNT; which++)
        if (switch_value(model, which) != 0)
            add_all(&digest, (double[]){which, switch_value(model, which)}, 2);
    flush(&digest);

    XXH128_hash_t hash = XXH3_128bits_digest(&digest.state);
    struct fingerprint fingerprint;
    (void)snprintf(fingerprint.hex, sizeof fingerprint.hex, "%016" PRIx64 "%016" PRIx64,
                   hash.high64, hash.low64);
    return fingerprint;
}
