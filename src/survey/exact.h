// A survey's likelihood as it is reported: each star on its own line of sight, and the integral
// refined until it holds.
#ifndef STARSIFT_SURVEY_EXACT_H
#define STARSIFT_SURVEY_EXACT_H

#include "survey/surveyor.h"

#define SURVEY_TOLERANCE 1e-5 // of an integral, relative

// The last is for component 1; each further one has the next number.
enum { SURVEY_SOUND, SURVEY_NOT_FINITE, SURVEY_UNSETTLED, SURVEY_TOO_THIN };

struct survey_evaluation {
    double log_likelihood; // natural, of all stars' places in kpc; -inf if it has no finite value
    double fitness;        // as a stripe's: the mean of log10; FAILED_FITNESS likewise
    double integral_error; // estimated, relative
    double stars[MAX_SURVEY_COMPONENTS]; // expected in each
    int fault;                           // why it is no likelihood
};

struct survey_fault_text {
    char text[128];
};

// To follow "as". The evaluation must have a fault.
struct survey_fault_text survey_fault_text(const struct milky_way *galaxy,
                                           const struct survey_evaluation *evaluation);

// `gradient` may be NULL, or gets the derivatives of the log-likelihood by the coordinates.
bool survey_evaluate(struct surveyor *surveyor, const struct milky_way *galaxy,
                     struct survey_evaluation *evaluation, double *gradient,
                     struct starsift_error *error);

// For each of these stars, a row with the probability of each component; NaN if it does not count.
// The population and the field are as for survey_judge.
bool survey_memberships(struct surveyor *surveyor, const struct milky_way *galaxy, int population,
                        int field, const struct star *stars, size_t count, double *rows,
                        struct starsift_error *error);

#endif
