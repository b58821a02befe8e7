// Chains that climb from the reference to the posterior: non-reversible parallel tempering (Syed et
// al. 2022) with a fitted reference (Surjanovic et al. 2022). docs/sample.md explains it.
//
// A rung's density is the reference's, times exp(beta * excess). The last rung, at beta = 1, has
// the posterior of the ladder's stage. Above it one more walker has the exact posterior.
#ifndef STARSIFT_SAMPLE_LADDER_H
#define STARSIFT_SAMPLE_LADDER_H

#include "sample/reference.h"

enum { CHAINS = 8, MAX_RUNGS = 16, MAX_LEAPS = 12 };

struct walker {
    struct probe probe;
    double excess;               // ln of the posterior's density over the reference's
    double pull[MAX_PARAMETERS]; // its gradient
    double exact_log_likelihood; // of the last rung's walker and the exact one
};

struct ladder {
    struct posterior *posterior;
    const struct reference *reference;
    int stage, rung_count, leaps;
    double betas[MAX_RUNGS];
    double angles[MAX_RUNGS]; // of a leap
    struct walker walkers[CHAINS][MAX_RUNGS + 1];
    bool is_evaluated; // or else only the walkers' points hold

    struct flight *flights;
};

// What a sweep saw of one chain.
struct sighting {
    double excesses[MAX_RUNGS];
    double corrections[2]; // exact ln L less the stage's, on the last rung and above it
    double log_likelihood; // above it
};

bool ladder_init(struct ladder *ladder, struct posterior *posterior,
                 const struct reference *reference, struct starsift_error *error);
void ladder_free(struct ladder *ladder);

// Shares the walkers out among the peaks of a reference that was just seeded. All rungs but the
// first have the posterior, until they are spread.
void ladder_begin(struct ladder *ladder, enum stage stage);
void ladder_spread(struct ladder *ladder);

enum sweep_manner {
    SWEEP_APART,  // without swaps, so that even a light peak keeps its walkers; the angles change
    SWEEP_TUNING, // the angles change
    SWEEP_STEADY,
};

// Moves every walker a few times, with swaps between neighbours. If the objective is stopped,
// the ladder stays as it was.
bool ladder_sweep(struct ladder *ladder, struct random random, enum sweep_manner manner,
                  struct sighting sightings[CHAINS], struct starsift_error *error);

// Places as many rungs as these sightings call for, so that all swap equally often. Returns the sum
// of the rates at which swaps failed.
double ladder_tune(struct ladder *ladder, const struct sighting *sightings, size_t count);

// ln of the exact posterior's mass, in the pattern's order, from all chains but `left_out`.
double ladder_log_mass(const struct ladder *ladder, const struct sighting *sightings, size_t count,
                       int left_out);

#endif
