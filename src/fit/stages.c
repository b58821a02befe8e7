#include "fit/stages.h"

#include <math.h>
#include <string.h>

#include "cuda/gpu.h"
#include "fit/thinning.h"

enum {
    SCOUTING_STARS = 8192,
    GPU_STARS = 250000, // over all the climbs; from here on, `auto` finds a GPU worth starting
};

static const double scouting_tolerance = 1e-6; // any looser, and its noise stalls climbs

// A thin stream can slip between the cells of a coarse grid. Its integral then comes out far too
// small, and its likelihood grows without limit, which would lure every scout.
static void refine_axis(struct axis *axis, double widest_step)
{
    const double most_steps = 1000;
    axis->steps = (int)fmax(axis->steps, fmin((axis->max - axis->min) / widest_step, most_steps));
}

bool scouting_workunit(struct workunit *sample, const struct workunit *workunit,
                       struct starsift_error *error)
{
    *sample = *workunit;
    for (int i = 0; i < sample->area_count; i++) {
        refine_axis(&sample->areas[i].magnitude, 0.02);
        refine_axis(&sample->areas[i].mu, 0.15); // degrees
        refine_axis(&sample->areas[i].nu, 0.01);
    }
    if (workunit->star_count / 2 >= SCOUTING_STARS) {
        sample->star_count = SCOUTING_STARS;
        sample->stars = stars_thinned(workunit, SCOUTING_STARS, error);
        return sample->stars != NULL;
    }
    sample->stars = allocate(workunit->star_count, sizeof *sample->stars, error);
    if (sample->stars)
        memcpy(sample->stars, workunit->stars, workunit->star_count * sizeof *sample->stars);
    return sample->stars != NULL;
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

bool refining_wants_gpu(const struct settings *settings, size_t stars_to_climb)
{
    if (settings->backend != BACKEND_AUTO)
        return settings->backend == BACKEND_CUDA;
    return (settings->gpu_likelihood || stars_to_climb >= GPU_STARS) && gpu_is_present();
}

// A card may be full, or too old. It is tried once for all the workers, so that they compute alike.
static bool gpu_starts(int device, const struct warnings *warnings)
{
    struct starsift_error error;
    struct gpu *gpu = gpu_create(device, PRECISION_DOUBLE, 1 / DEFAULT_LAUNCH_FREQUENCY, &error);
    if (!gpu) {
        warn(warnings, "%s; using the CPU", error.message);
        return false;
    }
    gpu->backend.free(&gpu->backend);
    return true;
}

struct settings refining_settings(const struct settings *settings, size_t stars_to_climb,
                                  const struct warnings *warnings)
{
    struct settings refining = *settings;
    refining.gpu_likelihood =
        refining_wants_gpu(settings, stars_to_climb) &&
        (settings->backend == BACKEND_CUDA || gpu_starts(settings->device, warnings));
    refining.backend = refining.gpu_likelihood ? BACKEND_CUDA : BACKEND_CPU;
    return refining;
}
