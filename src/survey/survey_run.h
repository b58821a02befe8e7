// Evaluates a survey's sets, with a checkpoint that holds those that are finished.
#ifndef STARSIFT_SURVEY_SURVEY_RUN_H
#define STARSIFT_SURVEY_SURVEY_RUN_H

#include "survey/exact.h"

// It must stay in place.
struct survey_run {
    struct surveyor *surveyor;
    struct survey_checkpoint checkpoint;
    const double *sets;
    size_t count, done;
    struct survey_evaluation *evaluations; // the caller's to free, even after a failure
};

// Reads any checkpoint.
bool survey_run_begin(struct survey_run *run, struct surveyor *surveyor, const double *sets,
                      size_t count, struct starsift_error *error);
bool survey_run_perform(struct survey_run *run, struct starsift_error *error);

#endif
