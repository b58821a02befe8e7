#include "sample/rounds.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sample/seeds.h"

enum { APART_ROUNDS = 3, WARM_UP_ROUNDS = 7, MOST_LESSONS = 256 };

// In the first rounds the walkers stay apart, to learn the shape of each peak.
static const int warm_up_lengths[WARM_UP_ROUNDS] = {8, 16, 32, 16, 32, 64, 64};

// In ln L. A thin stream that gains less has too little of the prior to count.
static const double clump_gain = 20;

static const double low_barrier = 0.5;           // below it a reference has little left to learn
static const double most_lattice_failure = 0.25; // of swaps with the exact walker

// Whether the best fit has a stream too thin for the lattices, and is far above all that they
// found.
static bool lattice_misses(struct record *record, const struct fit_result *fit, bool *misses,
                           struct starsift_error *error)
{
    struct posterior *posterior = &record->posterior;
    struct probe probe, *list = &probe;
    *misses = !posterior->objective.is_stopped &&
              !objective_resolves(&posterior->objective, &fit->parameters);
    for (int i = 0; *misses && i < record->reference.count; i++) {
        memcpy(probe.point, record->reference.clouds[i].mean,
               (size_t)posterior->chart.dimension * sizeof(double));
        probe.log_likelihood = -INFINITY;
        if (!posterior_probe(posterior, STAGE_EXACT, PROBE_SOUND_VALUE, &list, 1, error))
            return false;
        *misses = probe.log_likelihood < fit->log_likelihood - clump_gain;
    }
    return true;
}

bool rounds_begin(struct record *record, const struct fit_result *fit, struct starsift_error *error)
{
    struct posterior *posterior = &record->posterior;
    const struct priors *priors = posterior->chart.priors;
    union parameters pattern = seeds_pattern(priors, &fit->parameters), seeds[MAX_SEEDS];
    chart_init(&posterior->chart, priors, &pattern);
    int count = seeds_list(&posterior->chart, &fit->rivals, seeds);
    bool misses = false;
    struct reference *reference = &record->reference;
    if (!reference_seed(reference, posterior, STAGE_COARSE, seeds, count, error))
        return false;
    if (!lattice_misses(record, fit, &misses, error) ||
        (misses && !reference_seed(reference, posterior, STAGE_EXACT, seeds, count, error)))
        return false;
    if (!posterior->objective.is_stopped)
        ladder_begin(&record->ladder, misses ? STAGE_EXACT : STAGE_COARSE);
    return true;
}

bool round_is_warm_up(const struct record *record)
{
    return record->round < WARM_UP_ROUNDS;
}

int round_number(const struct record *record)
{
    return record->round - WARM_UP_ROUNDS + 1;
}

int round_length_at(int number, int wanted_draws)
{
    const double longest = 1 << 22;
    double least = fmax(2.0 * wanted_draws / CHAINS, MOST_LESSONS);
    return (int)fmin(ldexp(least, number - 1), longest);
}

int round_length(const struct record *record, int wanted_draws)
{
    return round_is_warm_up(record) ? warm_up_lengths[record->round]
                                    : round_length_at(round_number(record), wanted_draws);
}

static int lesson_stride(const struct record *record, int wanted_draws)
{
    return MAX(round_length(record, wanted_draws) / MOST_LESSONS, 1);
}

static double *lesson_at(const struct record *record, size_t walk, int rung)
{
    return record->lessons + (walk * (size_t)record->ladder.rung_count + (size_t)rung) *
                                 (size_t)record->reference.dimension;
}

bool round_sweep(struct record *record, uint64_t seed, int wanted_draws,
                 struct starsift_error *error)
{
    struct ladder *ladder = &record->ladder;
    size_t first = (size_t)record->sweeps * CHAINS, n = (size_t)record->reference.dimension;
    bool teaches = record->sweeps % lesson_stride(record, wanted_draws) == 0;
    // A search's starts take the seed's branches from the other end.
    if (!record_reserve(record, record->sweeps + 1, record->lesson_count + 1, error) ||
        !ladder_sweep(ladder, random_branch(seed, UINT64_MAX - 1 - (uint64_t)record->all_sweeps),
                      record->round < APART_ROUNDS ? SWEEP_APART
                      : round_is_warm_up(record)   ? SWEEP_TUNING
                                                   : SWEEP_STEADY,
                      record->sightings + first, error))
        return false;
    if (record->posterior.objective.is_stopped)
        return true;
    for (size_t chain = 0; chain < CHAINS; chain++) {
        const struct walker *walkers = ladder->walkers[chain];
        memcpy(record->draws + (first + chain) * n, walkers[ladder->rung_count].probe.point,
               n * sizeof(double));
        for (int rung = 0; teaches && rung < ladder->rung_count; rung++)
            memcpy(lesson_at(record, (size_t)record->lesson_count * CHAINS + chain, rung),
                   walkers[rung].probe.point, n * sizeof(double));
    }
    record->lesson_count += teaches;
    record->sweeps++;
    record->all_sweeps++;
    return true;
}

// Weighs a rung's lessons into draws of the posterior, and keeps those that count.
static size_t weigh_rung(const struct record *record, size_t stride, int rung,
                         struct weighted_draw *points)
{
    const double worth = 0.7, least_weight = 0.02; // a walker's places are not independent
    size_t count = (size_t)record->lesson_count * CHAINS, kept = 0;
    double highest = -INFINITY, sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        size_t seen = MIN(i / CHAINS * stride, (size_t)record->sweeps - 1) * CHAINS + i % CHAINS;
        double log_weight =
            (1 - record->ladder.betas[rung]) * record->sightings[seen].excesses[rung];
        points[i] = (struct weighted_draw){lesson_at(record, i, rung),
                                           isnan(log_weight) ? -INFINITY : log_weight};
        highest = fmax(highest, points[i].weight);
    }
    for (size_t i = 0; i < count; i++) {
        sum += points[i].weight = exp(points[i].weight - highest);
        squares += pow(points[i].weight, 2);
    }
    for (size_t i = 0; i < count; i++) {
        points[kept] =
            (struct weighted_draw){points[i].point, worth * points[i].weight * sum / squares};
        kept += points[kept].weight > least_weight;
    }
    return kept;
}

static bool lattice_misleads(const struct record *record)
{
    size_t count = (size_t)record->sweeps * CHAINS;
    double failures = 0;
    for (size_t i = 1; i < count; i++)
        failures -= expm1(
            fmin(record->sightings[i].corrections[0] - record->sightings[i - 1].corrections[1], 0));
    return record->round >= APART_ROUNDS && record->ladder.stage != STAGE_EXACT &&
           failures > most_lattice_failure * (double)count;
}

bool round_end(struct record *record, int wanted_draws, struct starsift_error *error)
{
    struct ladder *ladder = &record->ladder;
    size_t count = 0, stride = (size_t)lesson_stride(record, wanted_draws);
    struct weighted_draw *points = allocate(
        (size_t)record->lesson_count * CHAINS * (size_t)ladder->rung_count, sizeof *points, error);
    for (int rung = record->round < APART_ROUNDS; points && rung < ladder->rung_count; rung++)
        count += weigh_rung(record, stride, rung, points + count);
    bool refitted =
        points && reference_refit(&record->reference, &record->posterior, points, count, error);
    free(points);
    if (!refitted)
        return false;
    double barrier = INFINITY;
    ladder->is_evaluated = false;
    if (record->round >= APART_ROUNDS)
        barrier = ladder_tune(ladder, record->sightings, (size_t)record->sweeps * CHAINS);
    if (lattice_misleads(record))
        ladder->stage++;
    else
        record->round = MAX(record->round + 1, barrier < low_barrier ? WARM_UP_ROUNDS : 0);
    if (record->round == APART_ROUNDS && barrier == INFINITY)
        ladder_spread(ladder);
    record->sweeps = record->lesson_count = 0;
    return true;
}
