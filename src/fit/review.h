// Two ways in which a stream's likelihood grows without limit, so that a fit's is not deserved.
#ifndef STARSIFT_FIT_REVIEW_H
#define STARSIFT_FIT_REVIEW_H

#include "input/workunit.h"
#include "run/settings.h"

// A stream can slip between the grid's cells.
void warn_of_thin_streams(const struct workunit *workunit, const union parameters *parameters,
                          const struct warnings *warnings);

// Or it can settle on stars that its integral does not cover. The first is for before a search.
void warn_of_strays(const struct workunit *workunit, const struct warnings *warnings);
void warn_of_streams_on_strays(const struct workunit *workunit, const union parameters *parameters,
                               const struct settings *settings, const struct warnings *warnings);

#endif
