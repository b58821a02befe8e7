// On which stars, how exactly and on what hardware each stage of a fit evaluates.
#ifndef STARSIFT_FIT_STAGES_H
#define STARSIFT_FIT_STAGES_H

#include "input/workunit.h"
#include "run/settings.h"

// All of them, if thinning would save little.
size_t scouting_star_count(const struct workunit *workunit);

// From the user's settings. Neither depends on the number of threads, so nor does a result.
struct settings scouting_settings(const struct settings *settings);
struct settings refining_settings(const struct settings *settings, const struct workunit *workunit);

#endif
