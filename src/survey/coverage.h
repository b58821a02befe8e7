// Looks for sky or distances that a survey claims, but that its stars do not fill.
#ifndef STARSIFT_SURVEY_COVERAGE_H
#define STARSIFT_SURVEY_COVERAGE_H

#include "survey/mosaic.h"

// Of one population. It fails with STARSIFT_BAD_INPUT if it finds some.
bool survey_check_coverage(struct surveyor *surveyor, const struct mosaic *mosaic,
                           struct starsift_error *error);

#endif
