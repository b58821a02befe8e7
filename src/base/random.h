// Seeded random numbers, the same on every machine: SplitMix64 (Steele, Lea and Flood 2014).
#ifndef STARSIFT_BASE_RANDOM_H
#define STARSIFT_BASE_RANDOM_H

#include <math.h>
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

// The seed's `number`-th sequence, which owes nothing to its others.
static inline struct random random_branch(uint64_t seed, uint64_t number)
{
    struct random random = {seed};
    random.state = random_bits(&random) + number;
    return (struct random){random_bits(&random)};
}

// Of mean 0 and variance 1, by Box and Muller's method.
static inline double random_normal(struct random *random)
{
    double radius = sqrt(-2 * log(1 - random_between(random, 0, 1)));
    return radius * cos(random_between(random, 0, 2 * M_PI));
}

#endif
