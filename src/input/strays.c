#include "input/strays.h"

#include <math.h>

static bool axis_holds(const struct axis *axis, double value)
{
    return value >= axis->min && value <= axis->max;
}

static bool axis_holds_longitude(const struct axis *axis, double mu)
{
    return axis_holds(axis, mu - 360 * floor((mu - axis->min) / 360));
}

static bool area_holds(const struct area *area, struct stripe_angles angles, double magnitude)
{
    return axis_holds(&area->magnitude, magnitude) && axis_holds(&area->nu, angles.nu) &&
           axis_holds_longitude(&area->mu, angles.mu);
}

enum stray stray_reason(const struct workunit *workunit, struct stripe_angles angles,
                        double magnitude)
{
    const struct area *stripe = &workunit->areas[0];
    if (!axis_holds(&stripe->nu, angles.nu))
        return STRAY_NU;
    if (!axis_holds_longitude(&stripe->mu, angles.mu))
        return STRAY_MU;
    if (!axis_holds(&stripe->magnitude, magnitude))
        return STRAY_MAGNITUDE;
    for (int cut = 1; cut < workunit->area_count; cut++)
        if (area_holds(&workunit->areas[cut], angles, magnitude))
            return STRAY_CUT;
    return STRAY_NOT;
}

size_t strays_choose(const struct workunit *workunit, bool strays, struct star *chosen)
{
    struct stripe_frame frame = stripe_frame(&workunit->model);
    size_t count = 0;
    for (size_t i = 0; i < workunit->star_count; i++) {
        struct star star = workunit->stars[i];
        struct stripe_angles angles = stripe_angles(&frame, galactic_direction(star.l, star.b));
        if ((stray_reason(workunit, angles, magnitude_of_distance(star.r)) != STRAY_NOT) != strays)
            continue;
        if (chosen)
            chosen[count] = star;
        count++;
    }
    return count;
}
