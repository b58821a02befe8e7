// Seeded random numbers, the same on every machine: SplitMix64 (Steele, Lea and Flood 2014).
#ifndef STARSIFT_BASE_RANDOM_H
#define STARSIFT_BASE_RANDOM_H

#include <stdint.h>

struct random {
    uint64_t state; // starts as the seed
};

static inline uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

// Uniform from `low` up to `high`.
static inline double random_between(struct random *random, double low, double high)
{
    return low + (high - low) * 0x1p-53 * (double)(random_bits(random) >> 11);
}

#endif
