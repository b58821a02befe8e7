// Climbs some of a search's starts again, to tell whether its host climbed them.
#ifndef STARSIFT_RESULT_RETRACING_H
#define STARSIFT_RESULT_RETRACING_H

#include "engine/engine.h"
#include "result/result.h"

// The result is a search of the engine's problem, and its trail is of CLIMB_VERSION. Whoever can
// guess the seed knows which starts to climb. Fails with STARSIFT_REFUSED if too many are false.
bool retrace_search(const struct result *result, const struct space *space, struct engine *engine,
                    uint64_t seed, struct starsift_error *error);

#endif
