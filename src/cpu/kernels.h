// The CPU's kernels, built once for each instruction set from the same source.
#ifndef STARSIFT_CPU_KERNELS_H
#define STARSIFT_CPU_KERNELS_H

#include "backend/backend.h"

struct cpu_kernels {
    void (*sum_job)(const struct batch *batch, const struct job *job, double *sums);
    void (*fill_disk)(const struct sight_rules *rules, struct star_block *block);

    // The two halves of a unit of a star batch. Between them lie the stars' probabilities, a row of
    // BLOCK_STARS for each component and moment. At zero tolerance the first half needs no
    // integrals.
    void (*star_probabilities)(const struct star_batch *batch, size_t unit, double *probabilities);
    void (*star_logarithms)(const struct star_batch *batch, size_t unit,
                            const double *probabilities, double *sums);
};

extern const struct cpu_kernels portable_kernels, avx2_kernels, avx512_kernels;

#endif
