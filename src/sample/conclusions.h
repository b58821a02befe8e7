// What the draws of a round say.
#ifndef STARSIFT_SAMPLE_CONCLUSIONS_H
#define STARSIFT_SAMPLE_CONCLUSIONS_H

#include "sample/record.h"
#include "sample/sample.h"

// Fills in the draws, with their streams matched, and each parameter's summary.
bool conclude_parameters(struct sample_result *result, const struct record *record,
                         struct starsift_error *error);

// After that: the streams' summaries, and the evidence.
bool conclude_rest(struct sample_result *result, const struct record *record,
                   struct starsift_error *error);

// Takes back all that only converged draws may say.
void conclude_nothing(struct sample_result *result);

#endif
