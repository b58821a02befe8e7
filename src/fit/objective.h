// What climbs evaluate: the fitness and its gradient for many sets, at any stage of a search. It
// works in short steps, and polls between them.
#ifndef STARSIFT_FIT_OBJECTIVE_H
#define STARSIFT_FIT_OBJECTIVE_H

#include "base/pacer.h"
#include "engine/estimator.h"
#include "engine/soundness.h"
#include "fit/space.h"

enum stage { STAGE_COARSE, STAGE_FINE, STAGE_EXACT, STAGE_COUNT };

// The caller sets the first five in an otherwise zeroed one.
struct objective {
    struct engine *engine;
    const struct space *space;
    bool (*poll)(void *context); // false sets is_stopped
    void *context;
    double poll_seconds; // between polls, at least

    bool skips_gradients; // of exact sets; the caller may set it
    bool is_stopped;      // the last call's answers mean nothing. The caller may clear it.

    // The sets of a batch, and the answers.
    union parameters *sets, *gradients;
    struct set_result *results;
    double *spans; // as climb_jump_span, for each set
    size_t set_capacity, gradient_capacity, result_capacity, span_capacity;

    struct lattice *lattices[STAGE_EXACT]; // each is made when it is first needed
    bool has_stars;
    struct estimator estimator;
    struct soundness *soundness;
    struct pacer pacers[STAGE_EXACT];
    double last_poll, coarse_seconds;

    // For leaps.
    double *records;
    size_t record_capacity;
    struct pacer leap_pacers[STAGE_EXACT]; // in evaluations
    long sets_to_sample;                   // before the CPU's next check
};

void objective_free(struct objective *objective);

// Polls, if that is due. False once it is stopped.
bool objective_may_go_on(struct objective *objective);

// One step of making the lattices, until `has_stars`. It needs no engine.
bool objective_build(struct objective *objective, struct starsift_error *error);

// Readies a stage for `count` sets, which the caller then writes to `sets`. Spans start at 0.
bool objective_prepare(struct objective *objective, enum stage stage, size_t count,
                       struct starsift_error *error);

// Of a stage that is ready; 0 for the exact one.
double objective_resolution(const struct objective *objective, enum stage stage);

// Whether no stream is too thin for the lattices, which must be ready.
bool objective_resolves(const struct objective *objective, const union parameters *parameters);

bool objective_evaluate(struct objective *objective, enum stage stage, size_t count,
                        struct starsift_error *error);

// The fitness that stands for so much ln L in an SDSS stripe. With more stars, differences and the
// lattices' errors grow in proportion, so it falls no further.
static inline double objective_slack(const struct space *space, double log_likelihood)
{
    const double stripe_stars = 1e5;
    return log_likelihood / (M_LN10 * fmin((double)space->problem->star_count, stripe_stars));
}

// Sets the flaw of an exact result.
bool objective_judge(struct objective *objective, size_t set, struct starsift_error *error);

#endif
