// Star files, and whether the stars suit the workunit.
#ifndef STARSIFT_INPUT_STARS_H
#define STARSIFT_INPUT_STARS_H

#include "input/workunit.h"

// Fills the workunit's stars. The workunit owns them, even after a failure.
bool stars_read(struct workunit *workunit, const struct workunit_source *source,
                const struct warnings *warnings, struct starsift_error *error);

#endif
