// Two ways in which a stream's likelihood grows without limit, so that a fit's is not deserved.
#ifndef STARSIFT_FIT_REVIEW_H
#define STARSIFT_FIT_REVIEW_H

#include "engine/settings.h"
#include "input/workunit.h"

// A stream can slip between the grid's cells.
void warn_of_thin_streams(const struct workunit *workunit, const union parameters *parameters,
                          const struct warnings *warnings);

#endif
