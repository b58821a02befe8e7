// Draws from a survey's posterior round the peak that a fit finds, by Hamiltonian Monte Carlo with
// many chains in step, and gives the evidence by bridge sampling.
#ifndef STARSIFT_SURVEY_SURVEY_SAMPLE_H
#define STARSIFT_SURVEY_SURVEY_SAMPLE_H

#include "sample/sample.h"
#include "survey/survey_fit.h"

enum { SURVEY_CHAINS = 16 };

// It begins zeroed, and must stay in place.
struct survey_sample {
    struct survey_fit *fit;
    struct survey_checkpoint checkpoint;
    uint64_t seed;

    // What a checkpoint holds. A row is a point and its height; a sweep has one for each chain.
    int sweeps, strays; // the latter are proposals that the mosaics did not resolve
    double leap;
    double *rows;
    size_t row_capacity;

    // The result. Unless it has converged, it has only R-hat and the effective draws.
    enum sample_ending ending;
    struct summary *summaries; // of a set's values, and of the height
    double worst_r_hat, fewest_draws, log_evidence, log_evidence_error;
    struct milky_way typical; // at the draws' mean
    double *covariance;       // of their coordinates
};

// The fit is complete, and must outlive the sample. One that the host or the time limit stops fails
// with STARSIFT_STOPPED, but can still be reported.
bool survey_sample_perform(struct survey_sample *sample, struct survey_fit *fit,
                           const struct sample_request *request, struct starsift_error *error);
void survey_sample_free(struct survey_sample *sample); // what it holds

// Why it has no intervals, or NULL if it has.
const char *survey_sample_fault(const struct survey_sample *sample);

// The draws of one chain, past the warm-up.
size_t survey_sample_length(const struct survey_sample *sample);

// Fills in a set, then ln L.
void survey_sample_draw(const struct survey_sample *sample, size_t chain, size_t index,
                        double *row);

#endif
