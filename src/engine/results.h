// The results of a bundle's sets, stored compactly.
#ifndef STARSIFT_ENGINE_RESULTS_H
#define STARSIFT_ENGINE_RESULTS_H

#include "base/error.h"
#include "base/kahan.h"
#include "engine/flaw.h"
#include "model/model.h"

// The cause and the mend.
struct flaw_text {
    char text[160];
};

struct flaw_text flaw_text(struct flaw flaw);

// Says nothing if there is none.
void warn_of_flaw(const struct warnings *warnings, struct flaw flaw);

// Component 0 is the background. Any number but the fitness may be NaN or infinite.
struct set_result {
    double fitness;
    double estimated_error; // of the fitness, against the grid's; zero for the grid itself
    double points;          // densities evaluated for the integrals, one for each component
    double integrals[MAX_COMPONENTS];
    double likelihoods[MAX_COMPONENTS];
    struct flaw flaw;
};

struct results {
    int component_count;
    size_t count, capacity;
    double *numbers;
    struct flaw *flaws;
};

bool results_init(struct results *results, int component_count, size_t capacity,
                  struct starsift_error *error);
void results_free(struct results *results);

// There must be room.
void results_append(struct results *results, const struct set_result *result);
struct set_result results_at(const struct results *results, size_t index);

// Completes a result that has its integrals, from the log2 sums of a star batch over all the stars.
void result_set_likelihoods(struct set_result *result, const struct kahan *log2_sums,
                            int component_count, size_t star_count);

#endif
