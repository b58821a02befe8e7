// The CPU backend: the widest kernels that the processor has, on a pool of threads.
#ifndef STARSIFT_CPU_CPU_H
#define STARSIFT_CPU_CPU_H

#include "backend/backend.h"
#include "cpu/kernels.h"
#include "cpu/pool.h"

struct cpu {
    struct backend backend;
    enum simd simd; // never SIMD_AUTO
    const struct cpu_kernels *kernels;
    struct pool *pool;
};

// Fails with STARSIFT_BAD_CALL if the processor lacks the instructions asked for.
struct cpu *cpu_create(enum simd simd, int thread_count, struct starsift_error *error);

// backend.sum_stars in two halves, as in struct cpu_kernels. `probabilities` holds those of every
// unit from 0 on, of which the batch's own are written or read.
void cpu_star_probabilities(struct cpu *cpu, const struct star_batch *batch, double *probabilities);
void cpu_star_logarithms(struct cpu *cpu, const struct star_batch *batch, double *probabilities);

#endif
