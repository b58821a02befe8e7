// The posterior's density over a chart, for many points at once.
#ifndef STARSIFT_SAMPLE_POSTERIOR_H
#define STARSIFT_SAMPLE_POSTERIOR_H

#include "fit/objective.h"
#include "sample/chart.h"

struct posterior {
    struct chart chart;
    struct objective objective;
    double evaluations;
};

// A point, and what was found there.
struct probe {
    double point[MAX_PARAMETERS];
    double log_density; // of prior times likelihood; -inf if there is no likelihood
    double gradient[MAX_PARAMETERS];
    double log_likelihood;

    // Only one order of streams that could trade places is sampled: that of the pattern.
    bool is_in_order;
};

enum probing {
    PROBE_REPELLED, // by the walls, so that a peak that leans on one has a place and a width
    PROBE_GRADIENT,
    PROBE_SOUND,       // the same, but an exact model must be sound to have a likelihood
    PROBE_SOUND_VALUE, // that without the gradient
};

// If the objective is stopped, the answers mean nothing.
bool posterior_probe(struct posterior *posterior, enum stage stage, enum probing probing,
                     struct probe *const *probes, size_t count, struct starsift_error *error);

enum { WALKER_GRAIN = 8 }; // so many walkers' arithmetic repays waking a thread

// As pool_run, on the engine's threads.
void posterior_run(const struct posterior *posterior, void (*task)(void *context, size_t index),
                   void *context, size_t count, size_t grain);

#endif
