// The CPU backend: the widest kernels that the processor has, on a pool of threads.
#ifndef STARSIFT_CPU_CPU_H
#define STARSIFT_CPU_CPU_H

#include "backend/backend.h"

// Threads that share out numbered tasks, and sleep in between.
struct pool;

// `thread_count` includes the caller's own.
struct pool *pool_create(int thread_count, struct starsift_error *error);
void pool_free(struct pool *pool);

// Its threads then sleep as soon as they have to wait.
void pool_forbid_spinning(struct pool *pool);

// Calls task(context, i) for each i below `count`, and returns when all are done. A thread takes
// `grain` tasks at a time, so no more threads are woken than there are grains.
void pool_run(struct pool *pool, void (*task)(void *context, size_t index), void *context,
              size_t count, size_t grain);

// Built once for each instruction set, from the same source.
struct cpu_kernels {
    void (*sum_job)(const struct batch *batch, const struct job *job, double *sums);
    void (*fill_disk)(const struct sight_rules *rules, struct star_block *block);

    // The two halves of a unit of a star batch. Between them lie the stars' probabilities, a row of
    // BLOCK_STARS for each component and moment.
    void (*star_probabilities)(const struct star_batch *batch, size_t unit, double *probabilities);
    void (*star_logarithms)(const struct star_batch *batch, size_t unit,
                            const double *probabilities, double *sums);

    void (*sum_lattice)(const struct lattice_batch *batch, size_t set);

    // For surveys. A rate is of stars for each steradian: in each shell, or for each unit of depth
    // and of a scatter's scale. star_rates fills in each component's, returns their total, and adds
    // the derivatives of ln of that to any `gradient`.
    void (*sum_tile)(const struct mosaic_batch *batch, size_t set, size_t tile, double *row);
    void (*shell_rates)(const struct galactic_plan *galaxy, const double *constants,
                        struct blur blur, struct vector u, int component, double *rates);
    double (*star_rates)(const struct galactic_plan *galaxy, const double *constants,
                         const struct sightline *line, double *rates, double *gradient);
};

extern const struct cpu_kernels portable_kernels, avx2_kernels, avx512_kernels, neon_kernels;

struct cpu {
    struct backend backend;
    enum simd simd; // never SIMD_AUTO
    const struct cpu_kernels *kernels;
    struct pool *pool;
};

// Fails with STARSIFT_BAD_CALL if the processor lacks the instructions asked for.
struct cpu *cpu_create(enum simd simd, int thread_count, struct starsift_error *error);

#endif
