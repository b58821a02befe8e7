// The state of a sampler between two sweeps, which is all that a checkpoint holds.
#ifndef STARSIFT_SAMPLE_RECORD_H
#define STARSIFT_SAMPLE_RECORD_H

#include "engine/settings.h"
#include "sample/ladder.h"

// Sweeps come in rounds. Each has a reference and rungs that were fitted to the round before.
struct record {
    struct posterior posterior;
    struct reference reference;
    struct ladder ladder; // without rungs until the sampler has begun
    int round;
    int sweeps, all_sweeps; // of this round, and of all

    // Of this round.
    struct sighting *sightings; // CHAINS for each sweep
    double *draws;              // the exact walkers' points, likewise
    double *lessons;            // every rung's points, chain by chain, of some sweeps
    int lesson_count;           // those sweeps
    size_t sighting_capacity, draw_capacity, lesson_capacity;
};

// Makes room for so many sweeps and lessons.
bool record_reserve(struct record *record, int sweeps, int lessons, struct starsift_error *error);
void record_free(struct record *record);

// checkpoints/README.md gives the format.
struct checkpoint_place record_place(const struct priors *priors, const struct settings *settings,
                                     uint64_t seed, int wanted_draws);
bool record_save(struct record *record, const struct checkpoint_place *place,
                 struct starsift_error *error);

// False if there is none to use. The chart must have its priors.
bool record_load(struct record *record, const struct checkpoint_place *place,
                 const struct warnings *warnings);

#endif
