#include "engine/checked_backend.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"

enum {
    MAX_MISMATCHES = 3,
    // The sample: one job or block, then one more for each so many while that stays cheap.
    MAX_SAMPLE = 32,
    ITEMS_PER_SAMPLE = 512,
    MAX_SAMPLE_POINTS = 100000,
    SETS_PER_SAMPLE = 2048, // on lattices, where one takes the CPU as long as hundreds take a GPU
};

// How far sound arithmetic may stray: relative; relative, for each unit of a stream's profile that
// the distances span; and absolute, where numbers leave the type's range.
static const struct allowance {
    double relative, per_unit, absolute;
} allowances[] = {
    [PRECISION_DOUBLE] = {1e-10, 1e-12, 1e-250},
    [PRECISION_SINGLE] = {1e-4, 2e-5, 1e-30},
};

static const double allowed_per_block = 1e-6; // in a sum of log2 over a block of stars

// On a lattice, which is summed in float: of an integral, and of log2 for each star. A stream with
// less than the last of these of the volume is not compared, as the CPU leaves out part of it.
static const double lattice_allowance = 1e-3, least_lattice_share = 1e-7;

struct checked {
    struct backend backend;
    struct backend *gpu, *cpu;
    struct allowance allowance;
    const struct warnings *warnings;
    struct random random;
    size_t sets_to_sample; // on lattices
    bool distrusted, condemned;
    double *previous; // the last attempt's sums, once distrusted
    size_t previous_capacity;
};

// The attempts at one batch.
struct trial {
    int attempts, mismatches;
    bool last_agreed, accepted;
};

// The CPU's answer to one job or block of a batch.
struct sample {
    size_t index;
    double sums[MAX_STAR_ROW];
};

bool sums_agree(double gpu, double cpu, double allowed_difference)
{
    return isfinite(cpu) ? fabs(gpu - cpu) <= allowed_difference : !isfinite(gpu);
}

// The first row with a number that is not finite, or else `rows`.
static size_t first_row_not_finite(const double *sums, size_t rows, size_t width)
{
    for (size_t i = 0; i < rows * width; i++)
        if (!isfinite(sums[i]))
            return i / width;
    return rows;
}

bool checked_backend_blame(struct backend *backend, int mismatches, struct starsift_error *error)
{
    struct checked *checked = (struct checked *)backend;
    checked->distrusted = true;
    checked->condemned = mismatches >= MAX_MISMATCHES;
    if (checked->condemned)
        return fail(
            error, STARSIFT_GPU_FAILED,
            "the GPU's sums failed their check %d times running; if it is overclocked or hot, "
            "mend that, or use --backend cpu",
            mismatches);
    warn(checked->warnings, "the GPU's sums failed a check; repeating them");
    return true;
}

bool checked_backend_is_distrusted(const struct backend *backend)
{
    return ((const struct checked *)backend)->distrusted;
}

bool checked_backend_is_condemned(const struct backend *backend)
{
    return ((const struct checked *)backend)->condemned;
}

// Accepts an attempt, or prepares for the next.
static bool judge(struct checked *checked, struct trial *trial, bool sample_agrees,
                  const double *sums, size_t count, struct starsift_error *error)
{
    bool is_repeat = trial->attempts++ > 0;
    bool same = is_repeat && memcmp(sums, checked->previous, count * sizeof *sums) == 0;
    trial->accepted = sample_agrees && (same || !checked->distrusted);
    if (trial->accepted)
        return true;
    // After a mismatch, the next attempt is bound to differ.
    bool mismatch = !sample_agrees || (is_repeat && trial->last_agreed);
    trial->last_agreed = sample_agrees;
    if ((mismatch && !checked_backend_blame(&checked->backend, ++trial->mismatches, error)) ||
        !RESERVE(checked->previous, checked->previous_capacity, count, error))
        return false;
    memcpy(checked->previous, sums, count * sizeof *sums);
    return true;
}

static bool sample_job(struct checked *checked, const struct batch *batch, size_t index,
                       struct sample *sample, struct starsift_error *error)
{
    struct batch one = *batch;
    one.jobs += index;
    one.job_count = 1;
    one.sums = sample->sums;
    sample->index = index;
    return backend_sum(checked->cpu, &one, error);
}

static bool job_agrees(const struct checked *checked, const struct batch *batch,
                       const struct sample *sample)
{
    const struct job *job = &batch->jobs[sample->index];
    const struct weighted_point *radii = &batch->radii[job->first_radius];
    double reach = fmax(radii[0].place, radii[job->radius_count - 1].place);
    const double *sums = batch->sums + sample->index * batch_row(batch);
    struct allowance allowance = checked->allowance;
    double volume = 0; // were the job's rays to fill the sky
    for (int j = 0; j < job->radius_count; j++)
        volume += 4 * M_PI * fabs(radii[j].weight);
    for (int k = 0; k < batch->width; k++) {
        const struct component *component = &batch->components[job->first_component + k];
        if (component_is_ill_conditioned(component, reach))
            continue;
        double units = component->formula == FORMULA_STREAM
                           ? component->distance + reach * vector_length(component->stream.towards)
                           : 0;
        double relative = allowance.relative + allowance.per_unit * units;
        int at = k * batch->depth + MOMENT_VALUE;
        double left_out = k > 0 && batch->negligible_bits[k] > 0
                              ? volume * exp2(-(double)batch->negligible_bits[k])
                              : 0;
        if (!sums_agree(sums[at], sample->sums[at],
                        relative * fabs(sample->sums[at]) + allowance.absolute + left_out))
            return false;
    }
    return true;
}

static bool start(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    struct backend *gpu = ((struct checked *)backend)->gpu;
    return gpu->start(gpu, batch, error);
}

static size_t sample_size(size_t items)
{
    size_t size = (items + ITEMS_PER_SAMPLE - 1) / ITEMS_PER_SAMPLE;
    return size < MAX_SAMPLE ? size : MAX_SAMPLE;
}

static bool finish(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    struct checked *checked = (struct checked *)backend;
    struct sample samples[MAX_SAMPLE + 1];
    size_t count = 0; // taken while the GPU works
    double job_points = batch->points / (double)batch->job_count;
    for (; count < sample_size(batch->job_count); count++) {
        if (count > 0 && (double)count * job_points > MAX_SAMPLE_POINTS)
            break;
        size_t index = random_bits(&checked->random) % batch->job_count;
        if (!sample_job(checked, batch, index, &samples[count], error))
            return false;
    }
    for (struct trial trial = {0}; checked->gpu->finish(checked->gpu, batch, error);) {
        size_t odd = first_row_not_finite(batch->sums, batch->job_count, batch_row(batch));
        bool has_odd = odd < batch->job_count, sound = true;
        if (has_odd && !sample_job(checked, batch, odd, &samples[count], error))
            return false;
        for (size_t i = 0; i < count + has_odd; i++)
            sound &= job_agrees(checked, batch, &samples[i]);
        if (!judge(checked, &trial, sound, batch->sums, batch->job_count * batch_row(batch), error))
            return false;
        if (trial.accepted)
            return true;
        if (!start(backend, batch, error))
            return false;
    }
    return false;
}

// Clears *sound if the CPU disagrees on a block.
static bool check_block(struct checked *checked, const struct star_batch *batch, size_t index,
                        bool *sound, struct starsift_error *error)
{
    // An integral among the subnormal numbers leaves the stars' terms few digits to agree on.
    size_t set = (batch->first_unit + index) / batch->stars->block_count;
    for (int k = 0; k < batch->width; k++)
        if (fabs(batch->mixtures[set].integrals[k]) < 1e-290)
            return true;
    struct sample sample;
    struct star_batch one = *batch;
    one.first_unit += index;
    one.unit_count = 1;
    one.sums = sample.sums;
    if (!checked->cpu->sum_stars(checked->cpu, &one, error))
        return false;
    const double *sums = batch->sums + index * star_row(batch->width, batch->depth);
    // Each processor chooses its own nodes, and so may also find a term on either side of the
    // floor.
    double allowed = allowed_per_block + 4 * BLOCK_STARS * batch->stars->rules.tolerance;
    double jump = log2(batch->mixtures[set].floor) - FLOORED_LOG2;
    for (int k = 0; k <= batch->width; k++) {
        double jumps = k < batch->width ? round((sums[k] - sample.sums[k]) / jump) : 0;
        *sound &= sums_agree(isfinite(jumps) && jumps != 0 ? sums[k] - jumps * jump : sums[k],
                             sample.sums[k], allowed);
    }
    return true;
}

static bool sum_stars(struct backend *backend, const struct star_batch *batch,
                      struct starsift_error *error)
{
    struct checked *checked = (struct checked *)backend;
    struct random random = {random_bits(&checked->random)};
    size_t row = star_row(batch->width, batch->depth);
    for (struct trial trial = {0}; checked->gpu->sum_stars(checked->gpu, batch, error);) {
        bool sound = true;
        size_t odd = first_row_not_finite(batch->sums, batch->unit_count, row);
        if (odd < batch->unit_count && !check_block(checked, batch, odd, &sound, error))
            return false;
        struct random same_sample = random;
        for (size_t i = 0; i < sample_size(batch->unit_count); i++)
            if (!check_block(checked, batch, random_bits(&same_sample) % batch->unit_count, &sound,
                             error))
                return false;
        if (!judge(checked, &trial, sound, batch->sums, batch->unit_count * row, error))
            return false;
        if (trial.accepted)
            return true;
    }
    return false;
}

// Whether a component's integral can be compared. Rounding alone may move a point across a halo's
// jump.
static bool is_plain(const struct lattice_batch *batch, size_t set, int k, const double *due)
{
    const struct lattice *lattice = batch->lattice;
    const struct component *background = batch->components + set * (size_t)batch->width;
    double share = due[LATTICE_MOMENTS + k * MOMENT_COUNT + MOMENT_VALUE] / lattice->total_volume;
    if (k > 0)
        return share > least_lattice_share;
    return !component_is_ill_conditioned(background, lattice->depths[lattice->depth_count - 1]) &&
           (background->halo.break_count == 0 || background->halo.bend > 0) && share > 1e-20 &&
           share < 1e20; // well within a float's range
}

// Rounding alone may move a probability across zero.
bool lattice_log_agrees(const struct lattice_batch *batch, size_t set, double log2_sum,
                        const double *due)
{
    double stars = 0;
    bool has_log = isfinite(log2_sum) && isfinite(due[LATTICE_LOG2]);
    for (int k = 0; k < batch->width; k++) {
        has_log &= is_plain(batch, set, k, due);
        stars += due[LATTICE_MOMENTS + (batch->width + k) * MOMENT_COUNT + MOMENT_VALUE];
    }
    return !has_log || sums_agree(log2_sum, due[LATTICE_LOG2], lattice_allowance * fabs(stars));
}

static bool lattice_set_agrees(const struct lattice_batch *batch, size_t set, const double *due)
{
    const double *row = batch->sums + set * lattice_row(batch->width);
    for (int k = 0; k < batch->width; k++) {
        int at = LATTICE_MOMENTS + k * MOMENT_COUNT + MOMENT_VALUE;
        if (is_plain(batch, set, k, due) &&
            !sums_agree(row[at], due[at], lattice_allowance * due[at]))
            return false;
    }
    return lattice_log_agrees(batch, set, row[LATTICE_LOG2], due);
}

// Whether one of so many sets is due to be checked. If so, the next is after `gap` more.
static bool takes_sample(struct checked *checked, size_t set_count, size_t gap)
{
    bool is_due = checked->distrusted || checked->sets_to_sample < set_count;
    checked->sets_to_sample = is_due ? gap : checked->sets_to_sample - set_count;
    return is_due;
}

static bool sum_lattice(struct backend *backend, const struct lattice_batch *batch,
                        struct starsift_error *error)
{
    struct checked *checked = (struct checked *)backend;
    size_t set = random_bits(&checked->random) % batch->set_count;
    bool is_sampled = takes_sample(checked, batch->set_count, SETS_PER_SAMPLE);
    double due[LATTICE_MOMENTS + 2 * MAX_COMPONENTS * MOMENT_COUNT];
    struct lattice_batch one = {
        batch->lattice,        batch->components + set * (size_t)batch->width,
        batch->mixtures + set, 1,
        batch->width,          due};
    if (is_sampled && !checked->cpu->sum_lattice(checked->cpu, &one, error))
        return false;
    for (struct trial trial = {0}; checked->gpu->sum_lattice(checked->gpu, batch, error);) {
        if (!judge(checked, &trial, !is_sampled || lattice_set_agrees(batch, set, due), batch->sums,
                   batch->set_count * lattice_row(batch->width), error))
            return false;
        if (trial.accepted)
            return true;
    }
    return false;
}

// A gradient's terms cancel, so it is measured against its greatest.
static bool mosaic_set_agrees(const struct mosaic_batch *batch, const double *row,
                              const double *due)
{
    const double allowed = 1e-6; // relative; rounding may tip a ray into another level of depths
    double steepest = 1;
    for (size_t i = MOSAIC_GRADIENT; i < mosaic_row(batch); i++)
        steepest = fmax(steepest, fabs(due[i]));
    bool agrees = true;
    for (size_t i = 0; i < mosaic_row(batch); i++)
        agrees &= sums_agree(row[i], due[i],
                             allowed * (i < MOSAIC_GRADIENT ? fabs(due[i]) : 1e3 * steepest));
    // A wild trial has no finite value, and is turned down whatever the rest is.
    return agrees || !(isfinite(row[MOSAIC_LOG2]) || isfinite(due[MOSAIC_LOG2]));
}

static bool sum_mosaic(struct backend *backend, const struct mosaic_batch *batch,
                       struct starsift_error *error)
{
    struct checked *checked = (struct checked *)backend;
    if (!checked->gpu->sum_mosaic)
        return checked->cpu->sum_mosaic(checked->cpu, batch, error);
    size_t set = random_bits(&checked->random) % batch->set_count, row = mosaic_row(batch);
    bool is_sampled = takes_sample(checked, batch->set_count,
                                   1 + random_bits(&checked->random) % SETS_PER_SAMPLE);
    double due[MOSAIC_GRADIENT + MAX_GALACTIC_CONSTANTS];
    struct mosaic_batch one = *batch;
    one.constants += set * (size_t)batch->galaxy->constant_count;
    one.prices = batch->prices ? batch->prices + set : NULL;
    one.set_count = 1;
    one.sums = due;
    if (is_sampled && !checked->cpu->sum_mosaic(checked->cpu, &one, error))
        return false;
    for (struct trial trial = {0}; checked->gpu->sum_mosaic(checked->gpu, batch, error);) {
        if (!judge(checked, &trial,
                   !is_sampled || mosaic_set_agrees(batch, batch->sums + set * row, due),
                   batch->sums, batch->set_count * row, error))
            return false;
        if (trial.accepted)
            return true;
    }
    return false;
}

static bool start_on_cpu(struct backend *backend, const struct batch *batch,
                         struct starsift_error *error)
{
    struct backend *cpu = ((struct checked *)backend)->cpu;
    return cpu->start(cpu, batch, error);
}

static bool finish_on_cpu(struct backend *backend, const struct batch *batch,
                          struct starsift_error *error)
{
    struct backend *cpu = ((struct checked *)backend)->cpu;
    return cpu->finish(cpu, batch, error);
}

static bool sum_stars_on_cpu(struct backend *backend, const struct star_batch *batch,
                             struct starsift_error *error)
{
    struct backend *cpu = ((struct checked *)backend)->cpu;
    return cpu->sum_stars(cpu, batch, error);
}

static void checked_free(struct backend *backend)
{
    free(((struct checked *)backend)->previous);
    free(backend);
}

struct backend *checked_backend_create(struct backend *gpu, struct backend *cpu,
                                       enum precision precision, const struct warnings *warnings,
                                       struct starsift_error *error)
{
    struct checked *checked = allocate(1, sizeof *checked, error);
    if (!checked)
        return NULL;
    *checked = (struct checked){
        .backend = {start, finish, sum_stars, checked_free, sum_lattice, sum_mosaic},
        .gpu = gpu,
        .cpu = cpu,
        .allowance = allowances[precision],
        .warnings = warnings};
    if (!gpu->start) {
        checked->backend.start = start_on_cpu;
        checked->backend.finish = finish_on_cpu;
        checked->backend.sum_stars = sum_stars_on_cpu;
    }
    return &checked->backend;
}
