#include "fit/review.h"

#include <math.h>
#include <stdlib.h>

#include "input/strays.h"
#include "model/density.h"
#include "run/run.h"

// A search seldom finds fewer strays than this share of the stars.
static const double tempting_share = 0.01;

static const char remedy[] = "fit the area to the stars, or give --inside-only";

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

void warn_of_strays(const struct workunit *workunit, const struct warnings *warnings)
{
    size_t count = strays_choose(workunit, true, NULL);
    if ((double)count >= tempting_share * (double)workunit->star_count)
        warn(warnings,
             "%zu of the %zu stars lie outside the area or in a cut, where a stream can gain "
             "without limit; %s",
             count, workunit->star_count, remedy);
}

// Adds up, for each component, the probabilities that the workunit's stars belong to it.
static bool count_members(const struct workunit *workunit, const struct settings *settings,
                          double *members, struct starsift_error *error)
{
    const struct host host = {0};
    struct settings quick = {
        .backend = BACKEND_CPU, .simd = settings->simd, .threads = settings->threads};
    struct run *run = run_create(workunit, &quick, &host, error);
    double *memberships = run && run_evaluate(run, error) ? run_memberships(run, 0, error) : NULL;
    size_t width = (size_t)model_component_count(&workunit->model);
    for (size_t i = 0; memberships && i < workunit->star_count * width; i++)
        members[i % width] += memberships[i];
    bool counted = memberships != NULL;
    free(memberships);
    run_free(run);
    return counted;
}

void warn_of_streams_on_strays(const struct workunit *workunit, const union parameters *parameters,
                               const struct settings *settings, const struct warnings *warnings)
{
    double set[MAX_PARAMETERS], members[MAX_COMPONENTS] = {0};
    workunit_extract_set(workunit, parameters, set);
    struct workunit strays = *workunit;
    strays.sets = set;
    strays.set_count = 1;
    strays.star_count = strays_choose(workunit, true, NULL);
    if (strays.star_count == 0)
        return;
    struct starsift_error error;
    strays.stars = allocate(strays.star_count, sizeof *strays.stars, &error);
    if (strays.stars)
        (void)strays_choose(workunit, true, strays.stars);
    if (!strays.stars || !count_members(&strays, settings, members, &error))
        warn(warnings, "the stars outside the area were not checked: %s", error.message);
    free(strays.stars);

    struct galaxy galaxy;
    galaxy_init(&galaxy, &workunit->model, parameters);
    for (int k = 1; k <= workunit->model.stream_count; k++)
        if (members[k] > 0.5 * fmax(1, galaxy.weights[k] * (double)workunit->star_count))
            warn(warnings,
                 "most of stream %d's stars lie outside the area or in a cut, which inflates the "
                 "fitness; %s",
                 k, remedy);
}
