#include "fit/review.h"

#include <math.h>

void warn_of_thin_streams(const struct workunit *workunit, const union parameters *parameters,
                          const struct warnings *warnings)
{
    const struct area *stripe = &workunit->areas[0];
    double cell = RADIANS_PER_DEGREE * fmax((stripe->mu.max - stripe->mu.min) / stripe->mu.steps,
                                            (stripe->nu.max - stripe->nu.min) / stripe->nu.steps);
    for (int k = 0; k < workunit->model.stream_count; k++) {
        const struct stream_parameters *stream = &parameters->streams[k];
        if (fabs(stream->sigma) < cell * fabs(stream->r) / 2)
            warn(warnings,
                 "stream %d is too thin for the grid's cells, which may inflate the fitness; use "
                 "more steps, or raise the min of its sigma",
                 k + 1);
    }
}
