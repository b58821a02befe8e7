// Fits a survey: climbs from the file's values, adds streams from the residuals, tries further
// starts, and measures the errors and the goodness of fit.
#ifndef STARSIFT_SURVEY_SURVEY_FIT_H
#define STARSIFT_SURVEY_SURVEY_FIT_H

#include "fit/fit.h"
#include "survey/ascent.h"
#include "survey/atlas.h"
#include "survey/exact.h"

struct survey_request {
    uint64_t seed;
    int start_count;   // 0: one
    int stream_count;  // negative: as the file has
    double time_limit; // seconds; 0: none
    bool random_start; // every start is scattered about the given values
    bool is_task;      // its set is handed in as it is, without errors or goodness
};

// It points into itself.
struct survey_fit {
    struct surveyor surveyor;
    struct landscape landscape;
    struct survey_request request;
    struct survey_checkpoint checkpoint;
    double start_mark; // a hash of the given values
    double resumed_fraction;

    // What a checkpoint holds. `form` has any streams that were added, and the values at the start.
    struct milky_way form;
    int given_streams, starts;
    struct ascent ascent, best;

    // The result.
    enum fit_ending ending;
    struct milky_way galaxy;
    struct survey_evaluation evaluation;
    struct goodness goodness;            // without scales if it was stopped
    double *covariance;                  // of the coordinates; NULL unless it is at a peak
    double gains[MAX_SURVEY_COMPONENTS]; // with it: what ln L loses without each stream or cloud
    double bic, seconds;
};

// Reads any checkpoint. The survey and the host must outlive the fit. NULL on failure.
struct survey_fit *survey_fit_create(const struct survey *survey, const struct milky_way *start,
                                     struct survey_request request, const struct settings *settings,
                                     const struct host *host, struct starsift_error *error);
void survey_fit_free(struct survey_fit *fit); // may be NULL

// As surveyor_resume, for the fit's own checkpoint or that of work which follows from the fit.
bool survey_fit_resume(struct survey_fit *fit, struct survey_checkpoint *checkpoint,
                       const char *word);

// Call it once. One that the time limit cuts short gives its best so far. One that the host stops
// saves its state and fails with STARSIFT_STOPPED.
bool survey_fit_perform(struct survey_fit *fit, struct starsift_error *error);

// After that failure, gives the best so far, without measuring anything more. The host must now let
// one evaluation end.
bool survey_fit_conclude(struct survey_fit *fit, struct starsift_error *error);

// Of a set's value, from the covariance; NaN without one.
double survey_fit_error(const struct survey_fit *fit, int slot);

#endif
