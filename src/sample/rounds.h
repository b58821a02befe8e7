// How a sampler begins, and learns from each round for the next.
#ifndef STARSIFT_SAMPLE_ROUNDS_H
#define STARSIFT_SAMPLE_ROUNDS_H

#include "fit/fit.h"
#include "sample/record.h"

// From a fit and its rivals. The ladder gets no rungs if the objective is stopped.
bool rounds_begin(struct record *record, const struct fit_result *fit,
                  struct starsift_error *error);

// Its draws are for learning alone.
bool round_is_warm_up(const struct record *record);

// Past the warm-up, from 1.
int round_number(const struct record *record);

// The sweeps after which this round should have had the wanted effective draws.
int round_length(const struct record *record, int wanted_draws);
int round_length_at(int number, int wanted_draws);

// Adds a sweep to the round, unless the objective is stopped.
bool round_sweep(struct record *record, uint64_t seed, int wanted_draws,
                 struct starsift_error *error);

bool round_end(struct record *record, int wanted_draws, struct starsift_error *error);

#endif
