#include "input/stars.h"

enum { FEWEST_TO_JUDGE = 5 };

// Magnitudes of SDSS stars lie between these; their distances in kpc spread far wider.
static const double brightest = 14, faintest = 25;

static bool distances_look_like_magnitudes(const struct workunit *workunit)
{
    const struct axis *range = &workunit->areas[0].magnitude;
    if (workunit->star_count < FEWEST_TO_JUDGE || (distance_of_magnitude(range->min) >= brightest &&
                                                   distance_of_magnitude(range->max) <= faintest))
        return false;
    for (size_t i = 0; i < workunit->star_count; i++)
        if (workunit->stars[i].r < brightest || workunit->stars[i].r > faintest)
            return false;
    return true;
}

void stars_review(const struct workunit *workunit, const char *path,
                  const struct warnings *warnings)
{
    if (distances_look_like_magnitudes(workunit))
        warn(warnings,
             "%s: every distance is between %.0f and %.0f, as magnitudes would be; they are taken "
             "as kpc. If they are g magnitudes, name their column g in a header line",
             path, brightest, faintest);
}
