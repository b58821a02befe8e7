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

struct star_work {
    const struct cpu_kernels *kernels;
    const struct star_batch *batch;
    double *probabilities; // of every unit, where they are kept
};

static double *kept_probabilities(const struct star_work *work, size_t unit)
{
    return work->probabilities + unit * (size_t)work->batch->width * BLOCK_STARS;
}

static void sum_unit(const struct star_work *work, size_t index, const double *probabilities)
{
    const struct star_batch *batch = work->batch;
    work->kernels->star_logarithms(batch, batch->first_unit + index, probabilities,
                                   batch->sums + index * star_row(batch->width, batch->depth));
}

static void first_half_task(void *context, size_t index)
{
    const struct star_work *work = context;
    size_t unit = work->batch->first_unit + index;
    work->kernels->star_probabilities(work->batch, unit, kept_probabilities(work, unit));
}

static void second_half_task(void *context, size_t index)
{
    const struct star_work *work = context;
    sum_unit(work, index, kept_probabilities(work, work->batch->first_unit + index));
}

static void whole_task(void *context, size_t index)
{
    const struct star_work *work = context;
    double probabilities[MAX_COMPONENTS * MOMENT_COUNT * BLOCK_STARS];
    work->kernels->star_probabilities(work->batch, work->batch->first_unit + index, probabilities);
    sum_unit(work, index, probabilities);
}

static void run_stars(struct cpu *cpu, void (*task)(void *, size_t), const struct star_batch *batch,
                      double *probabilities)
{
    struct star_work work = {.kernels = cpu->kernels, .batch = batch};
    work.probabilities = probabilities;
    pool_run(cpu->pool, task, &work, batch->unit_count, GRAIN_BLOCKS);
}

void cpu_star_probabilities(struct cpu *cpu, const struct star_batch *batch, double *probabilities)
{
    run_stars(cpu, first_half_task, batch, probabilities);
}

void cpu_star_logarithms(struct cpu *cpu, const struct star_batch *batch, double *probabilities)
{
    run_stars(cpu, second_half_task, batch, probabilities);
}

static bool sum_stars(struct backend *backend, const struct star_batch *batch,
                      struct starsift_error *error)
{
    (void)error;
    run_stars((struct cpu *)backend, whole_task, batch, NULL);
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
