// Star files, and whether the stars suit the workunit.
#ifndef STARSIFT_INPUT_STARS_H
#define STARSIFT_INPUT_STARS_H

#include "input/workunit.h"

// Fills the workunit's stars. The workunit owns them, even after a failure.
bool stars_read(struct workunit *workunit, const char *path, struct span bytes,
                const struct warnings *warnings, struct starsift_error *error);

// Warns if the stars seem to belong to another stripe or area, or to have magnitudes for distances.
void stars_review(const struct workunit *workunit, const char *path,
                  const struct warnings *warnings);

#endif
