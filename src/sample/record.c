#include "sample/record.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "model/fingerprint.h"

// Changes whenever the same seed would give other draws.
enum { SAMPLER_VERSION = 1 };

bool record_reserve(struct record *record, int sweeps, int lessons, struct starsift_error *error)
{
    size_t draws = (size_t)sweeps * CHAINS, n = (size_t)record->reference.dimension;
    return RESERVE(record->sightings, record->sighting_capacity, draws, error) &&
           RESERVE(record->draws, record->draw_capacity, draws * n, error) &&
           RESERVE(record->lessons, record->lesson_capacity,
                   (size_t)lessons * CHAINS * (size_t)record->ladder.rung_count * n, error);
}

void record_free(struct record *record)
{
    objective_free(&record->posterior.objective);
    reference_free(&record->reference);
    ladder_free(&record->ladder);
    free(record->sightings);
    free(record->draws);
    free(record->lessons);
}

// A fingerprint knows no priors, so they are given to it as sets.
struct checkpoint_place record_place(const struct priors *priors, const struct settings *settings,
                                     uint64_t seed, int wanted_draws)
{
    enum { ROWS = 7 };
    struct bundle described = priors->bundle;
    double rows[MAX_PARAMETERS][ROWS];
    for (int i = 0; i < described.free_count; i++) {
        int index = described.free_index[i];
        const struct prior *prior = &priors->of[index];
        struct interval bounds = priors->space.bounds[index];
        const double row[ROWS] = {described.sets[i],  bounds.low,  bounds.high,
                                  prior->kind,        prior->mean, prior->deviation,
                                  settings->tolerance};
        for (int j = 0; j < ROWS; j++)
            rows[i][j] = row[j];
    }
    described.sets = rows[0];
    described.set_count = ROWS;
    struct checkpoint_place place = {.directory = settings->checkpoint_directory};
    (void)snprintf(place.name.text, sizeof place.name.text, "%s-sample%d-%d-%" PRIu64,
                   fingerprint_of(priors->space.problem, &described).hex, SAMPLER_VERSION,
                   wanted_draws, seed);
    return place;
}

static bool transfer_ladder(struct archive *archive, struct ladder *ladder, int n)
{
    bool fits = archive_transfer_count(archive, &ladder->stage, STAGE_EXACT) &&
                archive_transfer_count(archive, &ladder->leaps, MAX_LEAPS) && ladder->leaps > 0 &&
                archive_transfer_finite(archive, ladder->betas, ladder->rung_count) &&
                archive_transfer_finite(archive, ladder->angles, ladder->rung_count);
    for (int chain = 0; chain < CHAINS; chain++)
        for (int rung = 0; fits && rung <= ladder->rung_count; rung++)
            fits = archive_transfer_finite(archive, ladder->walkers[chain][rung].probe.point, n);
    return fits;
}

static bool transfer_record(struct archive *archive, struct record *record)
{
    const int most_rounds = 100;
    struct chart *chart = &record->posterior.chart;
    int n = record->reference.dimension, rungs = record->ladder.rung_count;
    bool fits = archive_transfer_count(archive, &record->round, most_rounds) &&
                archive_transfer_count(archive, &record->all_sweeps, INT_MAX / 2) &&
                archive_transfer_finite(archive, &record->posterior.evaluations, 1) &&
                space_transfer(&chart->priors->space, archive, &chart->pattern) &&
                transfer_ladder(archive, &record->ladder, n);
    for (int i = 0; fits && i < record->reference.count; i++) {
        struct cloud *cloud = &record->reference.clouds[i];
        fits = archive_transfer_finite(archive, &cloud->log_weight, 1) &&
               archive_transfer_finite(archive, &cloud->log_height, 1) &&
               archive_transfer_finite(archive, &cloud->experience, 1) &&
               archive_transfer_finite(archive, cloud->mean, n * (1 + n));
    }
    for (size_t i = 0; fits && i < (size_t)record->sweeps * CHAINS; i++) {
        archive_transfer(archive, record->sightings[i].excesses, rungs);
        archive_transfer(archive, record->sightings[i].corrections, 2);
        archive_transfer(archive, &record->sightings[i].log_likelihood, 1);
        fits = archive_transfer_finite(archive, record->draws + i * (size_t)n, n);
    }
    for (size_t i = 0; fits && i < (size_t)record->lesson_count * CHAINS * (size_t)rungs; i++)
        fits = archive_transfer_finite(archive, record->lessons + i * (size_t)n, n);
    return fits;
}

static void write_record(struct archive *archive, const void *state)
{
    struct record *record = *(struct record *const *)state;
    archive_write_field(archive, "clouds", record->reference.count);
    archive_write_field(archive, "rungs", record->ladder.rung_count);
    archive_write_field(archive, "sweeps", record->sweeps);
    archive_write_field(archive, "lessons", record->lesson_count);
    (void)transfer_record(archive, record);
}

bool record_save(struct record *record, const struct checkpoint_place *place,
                 struct starsift_error *error)
{
    return archive_save(place, write_record, (const void *)&record, error);
}

static const char *read_record(struct archive *archive, void *state)
{
    const long most_sweeps = 1L << 24;
    struct record *record = state;
    long clouds = archive_read_field(archive, "clouds"),
         rungs = archive_read_field(archive, "rungs");
    long sweeps = archive_read_field(archive, "sweeps"),
         lessons = archive_read_field(archive, "lessons");
    struct starsift_error error;
    if (clouds > 0 && clouds <= MAX_CLOUDS && rungs > 1 && rungs <= MAX_RUNGS && lessons >= 0 &&
        lessons <= sweeps && sweeps <= most_sweeps) {
        record->reference.count = (int)clouds;
        record->ladder.rung_count = (int)rungs;
        record->sweeps = (int)sweeps;
        record->lesson_count = (int)lessons;
        if (record_reserve(record, record->sweeps, record->lesson_count, &error) &&
            transfer_record(archive, record) && archive_is_at_end(archive))
            return NULL;
    }
    record->ladder.rung_count = record->round = record->sweeps = record->all_sweeps = 0;
    record->posterior.evaluations = record->lesson_count = 0;
    return "it does not fit the sampler";
}

bool record_load(struct record *record, const struct checkpoint_place *place,
                 const struct warnings *warnings)
{
    struct chart *chart = &record->posterior.chart;
    if (!archive_load(place, read_record, record, warnings))
        return false;
    union parameters pattern = chart->pattern;
    chart_init(chart, chart->priors, &pattern);
    return true;
}
