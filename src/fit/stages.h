// On which stars, how exactly and on what hardware each stage of a fit evaluates.
#ifndef STARSIFT_FIT_STAGES_H
#define STARSIFT_FIT_STAGES_H

#include "input/workunit.h"
#include "run/settings.h"

// A copy that borrows from the original, but has stars of its own for the caller to free: fewer, if
// that saves much. Its grids are at least as fine as those of real work.
bool scouting_workunit(struct workunit *sample, const struct workunit *workunit,
                       struct starsift_error *error);

// From the user's settings. Neither depends on the number of threads, so nor does a result.
struct settings scouting_settings(const struct settings *settings);
struct settings refining_settings(const struct settings *settings, size_t stars_to_climb,
                                  const struct warnings *warnings);

// Whether refining would try a GPU. Under `auto`, one that does not start costs only a warning.
bool refining_wants_gpu(const struct settings *settings, size_t stars_to_climb);

#endif
