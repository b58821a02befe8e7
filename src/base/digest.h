// XXH3-128 of a list of numbers, each a little-endian IEEE double, with -0 written as 0.
#ifndef STARSIFT_BASE_DIGEST_H
#define STARSIFT_BASE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

enum { DIGEST_BATCH = 512, DIGEST_TEXT_SIZE = 33 };

struct digest {
    _Alignas(64) unsigned char state[1024]; // xxHash's
    size_t count;
    uint64_t batch[DIGEST_BATCH];
};

void digest_begin(struct digest *digest);
void digest_add(struct digest *digest, double value);
void digest_add_all(struct digest *digest, const double *values, size_t count);
void digest_finish(struct digest *digest, char hex[DIGEST_TEXT_SIZE]);

#endif
