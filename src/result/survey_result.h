// The result of a search of a survey: its best set. docs/campaigns.md describes the file.
#ifndef STARSIFT_RESULT_SURVEY_RESULT_H
#define STARSIFT_RESULT_SURVEY_RESULT_H

#include "result/verification.h"
#include "survey/survey_fit.h"

void survey_result_write(FILE *stream, const struct survey_fit *fit);

// No honest one is longer.
enum { MAX_SURVEY_RESULT_BYTES = 200 + 32 * MAX_SURVEY_PARAMETERS };

// Reads a result for this order, and recomputes its set on one core. It fails as result_read does.
// The input's set has at most MAX_PARAMETERS values.
bool survey_result_audit(const char *path, const struct survey_input *input,
                         const struct order *order, struct checked_set *best,
                         struct starsift_error *error);

#endif
