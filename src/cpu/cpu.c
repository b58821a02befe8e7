#include "cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"

// A thread takes at least this much at a time, some ten microseconds' worth.
enum { GRAIN_POINTS = 50000, GRAIN_BLOCKS = 4 };

struct job_work {
    const struct cpu_kernels *kernels;
    const struct batch *batch;
};

static void job_task(void *context, size_t index)
{
    const struct job_work *work = context;
    const struct batch *batch = work->batch;
    work->kernels->sum_job(batch, &batch->jobs[index], batch->sums + index * batch_row(batch));
}

static bool start(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    (void)error;
    struct cpu *cpu = (struct cpu *)backend;
    struct job_work work = {cpu->kernels, batch};
    size_t grain = 1 + (size_t)(GRAIN_POINTS * (double)batch->job_count / (batch->points + 1));
    pool_run(cpu->pool, job_task, &work, batch->job_count, grain);
    return true;
}

static bool finish(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    (void)backend, (void)batch, (void)error;
    return true;
}

struct star_work {
    const struct cpu_kernels *kernels;
    const struct star_batch *batch;
};

static void star_task(void *context, size_t index)
{
    const struct star_work *work = context;
    const struct star_batch *batch = work->batch;
    size_t unit = batch->first_unit + index;
    double probabilities[MAX_COMPONENTS * MOMENT_COUNT * BLOCK_STARS];
    work->kernels->star_probabilities(batch, unit, probabilities);
    work->kernels->star_logarithms(batch, unit, probabilities,
                                   batch->sums + index * star_row(batch->width, batch->depth));
}

static bool sum_stars(struct backend *backend, const struct star_batch *batch,
                      struct starsift_error *error)
{
    (void)error;
    struct cpu *cpu = (struct cpu *)backend;
    pool_run(cpu->pool, star_task, &(struct star_work){cpu->kernels, batch}, batch->unit_count,
             GRAIN_BLOCKS);
    return true;
}

struct lattice_work {
    const struct cpu_kernels *kernels;
    const struct lattice_batch *batch;
};

static void lattice_task(void *context, size_t set)
{
    const struct lattice_work *work = context;
    work->kernels->sum_lattice(work->batch, set);
}

static bool sum_lattice(struct backend *backend, const struct lattice_batch *batch,
                        struct starsift_error *error)
{
    (void)error;
    struct cpu *cpu = (struct cpu *)backend;
    pool_run(cpu->pool, lattice_task, &(struct lattice_work){cpu->kernels, batch}, batch->set_count,
             1);
    return true;
}

struct mosaic_work {
    const struct cpu_kernels *kernels;
    const struct mosaic_batch *batch;
    double *rows; // by set and tile
};

static void tile_task(void *context, size_t index)
{
    const struct mosaic_work *work = context;
    const struct mosaic_batch *batch = work->batch;
    work->kernels->sum_tile(batch, index / batch->tile_count, index % batch->tile_count,
                            work->rows + index * mosaic_row(batch));
}

static bool sum_mosaic(struct backend *backend, const struct mosaic_batch *batch,
                       struct starsift_error *error)
{
    struct cpu *cpu = (struct cpu *)backend;
    size_t count = batch->set_count * batch->tile_count, length = mosaic_row(batch);
    struct mosaic_work work = {cpu->kernels, batch,
                               allocate(count, length * sizeof(double), error)};
    if (!work.rows)
        return false;
    pool_run(cpu->pool, tile_task, &work, count, 1);
    memset(batch->sums, 0, batch->set_count * length * sizeof(double));
    for (size_t i = 0; i < count; i++)
        add_multiple(batch->sums + i / batch->tile_count * length, 1, work.rows + i * length,
                     (ptrdiff_t)length);
    free(work.rows);
    return true;
}

static void cpu_free(struct backend *backend)
{
    pool_free(((struct cpu *)backend)->pool);
    free(backend);
}

// NULL if the processor, or its operating system, lacks the instructions.
static const struct cpu_kernels *kernels_for(enum simd simd)
{
#ifdef __x86_64__
    if (simd == SIMD_AVX512 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq"))
        return &avx512_kernels;
    if (simd == SIMD_AVX2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &avx2_kernels;
#elif defined __aarch64__
    if (simd == SIMD_NEON)
        return &neon_kernels;
#endif
    return simd == SIMD_PORTABLE ? &portable_kernels : NULL;
}

struct cpu *cpu_create(enum simd simd, int thread_count, struct starsift_error *error)
{
    if (simd == SIMD_AUTO)
        for (simd = SIMD_NEON; !kernels_for(simd);)
            simd--;
    if (!kernels_for(simd)) {
        error_set(error, STARSIFT_BAD_CALL, "this processor has no %s instructions",
                  simd_names[simd]);
        return NULL;
    }
    struct cpu *cpu = allocate(1, sizeof *cpu, error);
    if (!cpu)
        return NULL;
    *cpu = (struct cpu){.backend = {start, finish, sum_stars, cpu_free, sum_lattice, sum_mosaic},
                        .simd = simd,
                        .kernels = kernels_for(simd),
                        .pool = pool_create(thread_count, error)};
    if (!cpu->pool) {
        free(cpu);
        return NULL;
    }
    return cpu;
}
