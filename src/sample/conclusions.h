// What the draws of a round say.
#ifndef STARSIFT_SAMPLE_CONCLUSIONS_H
#define STARSIFT_SAMPLE_CONCLUSIONS_H

#include "sample/record.h"
#include "sample/sample.h"

// Fills in the draws and the best fit, to which their streams are matched.
bool conclude_draws(struct sample_result *result, const struct record *record,
                    struct starsift_error *error);
void conclude_evidence(struct sample_result *result, const struct record *record);

// These follow in this order, and work on the engine's threads.
bool conclude_parameters(struct sample_result *result, const struct engine *engine,
                         struct starsift_error *error);
bool conclude_streams(struct sample_result *result, const struct engine *engine,
                      struct starsift_error *error);
bool conclude_best_fit(struct sample_result *result, struct objective *objective,
                       struct starsift_error *error);

// After all those: evenly thinned draws, as so many chains. The round has a draw for each place.
bool conclude_part(struct sample_result *result, const struct record *record, size_t chain_count,
                   struct starsift_error *error);

// Takes back all that only converged draws may say.
void conclude_nothing(struct sample_result *result);

#endif
