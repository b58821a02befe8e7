#include <math.h>

#include "input/stars.h"
#include "input/strays.h"

enum {
    SAMPLE_SIZE = 512,
    FEWEST_TO_JUDGE = 5,
    LAST_NORTHERN_WEDGE = 46,
    LAST_SDSS_WEDGE = 86,
};

// Real workunits leave a few per cent of their stars in cuts or just outside the stripe.
static const double tolerated_share = 0.15;

// Magnitudes of SDSS stars lie between these; their distances in kpc spread far wider.
static const double brightest = 14, faintest = 25;

static const double stripe_half_width = 1.25; // degrees

struct sample {
    int count;
    struct vector directions[SAMPLE_SIZE];
    double magnitudes[SAMPLE_SIZE];
};

static void sample_stars(struct sample *sample, const struct workunit *workunit)
{
    size_t count = workunit->star_count < SAMPLE_SIZE ? workunit->star_count : SAMPLE_SIZE;
    sample->count = (int)count;
    for (size_t i = 0; i < count; i++) {
        const struct star *star = &workunit->stars[i * workunit->star_count / count];
        sample->directions[i] = galactic_direction(star->l, star->b);
        sample->magnitudes[i] = magnitude_of_distance(star->r);
    }
}

// The SDSS stripe that holds nearly all of the sample, or 0. Stripes w and w + 72 are the two
// halves of one great circle; the northern half runs from mu = 95 to 275.
static int likely_wedge(const struct sample *sample)
{
    for (int wedge = 1; wedge <= LAST_SDSS_WEDGE; wedge++) {
        struct stripe_frame frame = stripe_frame(&(struct model){.wedge = wedge});
        int inside = 0;
        for (int i = 0; i < sample->count; i++) {
            struct stripe_angles angles = stripe_angles(&frame, sample->directions[i]);
            bool is_northern = angles.mu >= 95 && angles.mu <= 275;
            inside += fabs(angles.nu) <= stripe_half_width &&
                      is_northern == (wedge <= LAST_NORTHERN_WEDGE);
        }
        if (inside >= (1 - tolerated_share) * sample->count)
            return wedge;
    }
    return 0;
}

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

static void review_positions(const struct workunit *workunit, const char *path,
                             const struct warnings *warnings)
{
    static const char *const reasons[STRAY_NOT] = {
        [STRAY_NU] = "beyond its limits in nu; is this the wrong stripe?",
        [STRAY_MU] = "beyond its limits in mu",
        [STRAY_MAGNITUDE] = "beyond its limits in magnitude; are the distances in kpc?",
        [STRAY_CUT] = "inside its cuts",
    };
    struct sample sample;
    sample_stars(&sample, workunit);
    struct stripe_frame frame = stripe_frame(&workunit->model);
    int counts[STRAY_NOT + 1] = {0};
    for (int i = 0; i < sample.count; i++)
        counts[stray_reason(workunit, stripe_angles(&frame, sample.directions[i]),
                            sample.magnitudes[i])]++;
    double share = 1 - (double)counts[STRAY_NOT] / sample.count;
    if (share <= tolerated_share)
        return;

    int commonest = 0;
    for (int reason = 1; reason < STRAY_NOT; reason++)
        if (counts[reason] > counts[commonest])
            commonest = reason;
    int wedge = commonest <= STRAY_MU ? likely_wedge(&sample) : 0;
    if (wedge != 0 && wedge != workunit->model.wedge)
        warn(warnings,
             "%s: about %.0f%% of the stars lie outside the workunit's area; is this the wrong "
             "stripe? They fit SDSS stripe %d, and the workunit has wedge %d",
             path, 100 * share, wedge, workunit->model.wedge);
    else
        warn(warnings, "%s: about %.0f%% of the stars lie outside the workunit's area, mostly %s",
             path, 100 * share, reasons[commonest]);
}

void stars_review(const struct workunit *workunit, const char *path,
                  const struct warnings *warnings)
{
    if (distances_look_like_magnitudes(workunit))
        warn(warnings,
             "%s: every distance is between %.0f and %.0f, as magnitudes would be; they are taken "
             "as kpc. If they are g magnitudes, name their column g in a header line",
             path, brightest, faintest);
    review_positions(workunit, path, warnings);
}
