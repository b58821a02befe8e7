#include "cpu/cpu.h"

#include <stdlib.h>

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

// With `keep`, a task stores the probabilities and goes no further; with `kept`, it starts there.
struct star_work {
    const struct cpu_kernels *kernels;
    const struct star_batch *batch;
    double *keep;
    const double *kept;
};

static void star_task(void *context, size_t index)
{
    const struct star_work *work = context;
    const struct star_batch *batch = work->batch;
    size_t width = (size_t)batch->width, unit = batch->first_unit + index;
    size_t at = unit * width * BLOCK_STARS;
    double passing[MAX_COMPONENTS * MOMENT_COUNT * BLOCK_STARS];
    if (!work->kept)
        work->kernels->star_probabilities(batch, unit, work->keep ? work->keep + at : passing);
    if (!work->keep)
        work->kernels->star_logarithms(batch, unit, work->kept ? work->kept + at : passing,
                                       batch->sums + index * star_row(batch->width, batch->depth));
}

static void run_stars(struct cpu *cpu, const struct star_batch *batch, double *keep,
                      const double *kept)
{
    struct star_work work = {.kernels = cpu->kernels, .batch = batch, .kept = kept};
    work.keep = keep;
    pool_run(cpu->pool, star_task, &work, batch->unit_count, GRAIN_BLOCKS);
}

void cpu_star_probabilities(struct cpu *cpu, const struct star_batch *batch, double *probabilities)
{
    run_stars(cpu, batch, probabilities, NULL);
}

void cpu_star_logarithms(struct cpu *cpu, const struct star_batch *batch,
                         const double *probabilities)
{
    run_stars(cpu, batch, NULL, probabilities);
}

static bool sum_stars(struct backend *backend, const struct star_batch *batch,
                      struct starsift_error *error)
{
    (void)error;
    run_stars((struct cpu *)backend, batch, NULL, NULL);
    return true;
}

struct disk_work {
    const struct cpu_kernels *kernels;
    struct star_table *stars;
};

static void disk_task(void *context, size_t block)
{
    const struct disk_work *work = context;
    work->kernels->fill_disk(&work->stars->rules, &work->stars->blocks[block]);
}

void cpu_fill_disk(struct cpu *cpu, struct star_table *stars)
{
    struct disk_work work = {cpu->kernels, stars};
    pool_run(cpu->pool, disk_task, &work, stars->block_count, GRAIN_BLOCKS);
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
#endif
    return simd == SIMD_PORTABLE ? &portable_kernels : NULL;
}

struct cpu *cpu_create(enum simd simd, int thread_count, struct starsift_error *error)
{
    if (simd == SIMD_AUTO)
        for (simd = SIMD_AVX512; !kernels_for(simd);)
            simd--;
    if (!kernels_for(simd)) {
        error_set(error, STARSIFT_BAD_CALL, "this processor has no %s instructions",
                  simd_names[simd]);
        return NULL;
    }
    struct cpu *cpu = allocate(1, sizeof *cpu, error);
    if (!cpu)
        return NULL;
    *cpu = (struct cpu){.backend = {start, finish, sum_stars, cpu_free},
                        .simd = simd,
                        .kernels = kernels_for(simd),
                        .pool = pool_create(thread_count, error)};
    if (!cpu->pool) {
        free(cpu);
        return NULL;
    }
    return cpu;
}
