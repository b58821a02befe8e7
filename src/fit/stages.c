#include "fit/stages.h"

#include <math.h>

#include "cuda/gpu.h"

enum {
    SCOUTING_STARS = 12288,
    GPU_STARS = 1000000, // from here on, `auto` finds a GPU worth starting
};

static const double scouting_tolerance = 1e-6; // any looser, and its noise stalls climbs

size_t scouting_star_count(const struct workunit *workunit)
{
    return workunit->star_count / 2 < SCOUTING_STARS ? workunit->star_count : SCOUTING_STARS;
}

// On so few stars, a core answers as soon as a GPU would.
struct settings scouting_settings(const struct settings *settings)
{
    struct settings scouting = *settings;
    scouting.backend = BACKEND_CPU;
    scouting.gpu_likelihood = false;
    scouting.tolerance = fmax(settings->tolerance, scouting_tolerance);
    return scouting;
}

struct settings refining_settings(const struct settings *settings, const struct workunit *workunit)
{
    struct settings refining = *settings;
    if (settings->backend == BACKEND_AUTO) {
        bool wants_gpu = settings->gpu_likelihood || workunit->star_count >= GPU_STARS;
        refining.backend = wants_gpu && gpu_is_present() ? BACKEND_CUDA : BACKEND_CPU;
    }
    refining.gpu_likelihood = refining.backend == BACKEND_CUDA;
    return refining;
}
