#include "base/digest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

_Static_assert(sizeof(XXH3_state_t) <= sizeof((struct digest *)NULL)->state, "the state must fit");

static XXH3_state_t *state_of(struct digest *digest)
{
    return (XXH3_state_t *)(void *)digest->state;
}

void digest_begin(struct digest *digest)
{
    *digest = (struct digest){.count = 0};
    (void)XXH3_128bits_reset(state_of(digest));
}

static void flush(struct digest *digest)
{
    (void)XXH3_128bits_update(state_of(digest), digest->batch,
                              digest->count * sizeof *digest->batch);
    digest->count = 0;
}

void digest_add(struct digest *digest, double value)
{
    uint64_t bits = 0;
    if (value != 0)
        memcpy(&bits, &value, sizeof bits);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    bits = __builtin_bswap64(bits);
#endif
    digest->batch[digest->count++] = bits;
    if (digest->count == DIGEST_BATCH)
        flush(digest);
}

void digest_add_all(struct digest *digest, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        digest_add(digest, values[i]);
}

void digest_finish(struct digest *digest, char hex[DIGEST_TEXT_SIZE])
{
    flush(digest);
    XXH128_hash_t hash = XXH3_128bits_digest(state_of(digest));
    (void)snprintf(hex, DIGEST_TEXT_SIZE, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}
