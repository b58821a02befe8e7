// Draws from a workunit's posterior, and gives its evidence, with progress, checkpoints and stops.
// docs/sample.md describes the method.
#ifndef STARSIFT_SAMPLE_SAMPLE_H
#define STARSIFT_SAMPLE_SAMPLE_H

#include "fit/fit.h"
#include "sample/part.h"
#include "sample/prior.h"
#include "sample/summary.h"

enum { DEFAULT_DRAWS = 1000, FEWEST_DRAWS = 100, MOST_DRAWS = 100000 };

#define MOST_R_HAT 1.01

// Zero is the default of every field.
struct sample_request {
    uint64_t seed;
    int wanted_draws;   // effective ones, of every parameter
    double time_limit;  // seconds
    const char *priors; // as priors_init takes them
    bool is_part;       // give a part, even of draws that will not converge
};

enum sample_ending { SAMPLE_CONVERGED, SAMPLE_UNCONVERGED, SAMPLE_OUT_OF_TIME, SAMPLE_STOPPED };

// Unless it has converged, all but R-hat and the effective draws is NaN, and it has no draws.
struct sample_result {
    const struct priors *priors;
    enum sample_ending ending;
    struct summary parameters[MAX_PARAMETERS + 1]; // in the order of a set, then ln L
    struct summary streams[MAX_STREAMS][OBSERVABLE_COUNT];
    double log_evidence, log_evidence_error;
    double worst_r_hat, fewest_draws; // over the parameters and ln L
    union parameters best, typical;   // the best fit; and that with the draws' mean axes
    struct goodness goodness;         // of the best fit
    struct set_result evaluation;     // likewise: it may lean on stars outside the area

    // A row is a set, then its ln L. The chains take turns.
    double *draws;
    size_t draw_count, chain_count;

    struct sample_part part; // without draws unless one was wanted, and is complete

    enum backend_choice backend;
    enum simd simd;
    double tolerance;
    double evaluations, seconds, resumed_fraction;
    bool resumable;
};

// Why it has no intervals, or NULL if it has.
const char *sample_fault(const struct sample_result *result);
extern const char *const sample_faults[]; // the same, by the ending

// Of a part's checkpoint at its largest, with so many free parameters.
double sample_most_bytes(int wanted_draws, int width);

struct sample;

// Reads any checkpoint. The arguments must outlive it.
struct sample *sample_create(const struct problem *problem, const struct bundle *bundle,
                             const struct sample_request *request, const struct settings *settings,
                             const struct host *host, struct starsift_error *error);
void sample_free(struct sample *sample);

// Call it once. NULL on failure; otherwise the result belongs to the sample.
const struct sample_result *sample_perform(struct sample *sample, struct starsift_error *error);

double sample_fraction_done(const struct sample *sample);

// Removes the checkpoint if a converged result, or a part, was delivered, and saves it otherwise.
void sample_settle_checkpoint(struct sample *sample, bool delivered);

#endif
