#include "survey/ascent.h"

#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"

// Gains in ln L.
static const double negligible_gain = 0.01;
static const double gain_within_noise = 0.5; // one error's worth, in the worst direction

struct leg {
    struct landscape *landscape;
    struct ascent ascent;
    ptrdiff_t n;
    double gradient[MAX_SURVEY_PARAMETERS], direction[MAX_SURVEY_PARAMETERS];
    double *curvature, *factor, *inverse;
};

void ascent_begin(struct ascent *ascent, const double *point, int dimension)
{
    *ascent = (struct ascent){.height = -INFINITY};
    memcpy(ascent->point, point, (size_t)dimension * sizeof *point);
    memcpy(ascent->anchor, point, (size_t)dimension * sizeof *point);
}

// A faint stream that could move from the start would be drawn off by the misfit of all else. So
// each of the first legs frees the shape of one more stream.
static bool is_held(const struct leg *leg, ptrdiff_t i)
{
    const struct milky_way *galaxy = &leg->landscape->galaxy;
    struct slot slot = galaxy->slots[i];
    return galaxy->parts[slot.part].kind == PART_STREAM && slot.key != KEY_DENSITY &&
           slot.part - galaxy->plan.has_disk > 1 + leg->ascent.legs;
}

static double stride(const struct leg *leg, ptrdiff_t i)
{
    return slot_key(&leg->landscape->galaxy, (int)i)->stride;
}

// Sets the direction, and returns its length in strides.
static double aim(struct leg *leg)
{
    double length = 0;
    for (ptrdiff_t i = 0; i < leg->n; i++) {
        leg->direction[i] = dot_product(leg->inverse + i * leg->n, leg->gradient, leg->n);
        length = fmax(length, fabs(leg->direction[i]) / stride(leg, i));
    }
    return length;
}

static double promised_gain(const struct leg *leg)
{
    return dot_product(leg->direction, leg->gradient, leg->n) / 2;
}

// As Levenberg and Marquardt do, until the curvature is that of a peak within a stride or two.
static double damp(struct leg *leg)
{
    ptrdiff_t n = leg->n;
    for (int tries = 0; tries < 64; tries++) {
        double damping = tries ? ldexp(1, tries - 5) : 0;
        memcpy(leg->factor, leg->curvature, (size_t)(n * n) * sizeof(double));
        for (ptrdiff_t i = 0; i < n; i++)
            leg->factor[i * n + i] +=
                (is_held(leg, i) ? 1e30 : damping) / (stride(leg, i) * stride(leg, i));
        if (cholesky_factorise(leg->factor, n, 0) >= 0)
            continue;
        cholesky_invert(leg->factor, n, leg->inverse);
        if (aim(leg) <= 2)
            return damping;
    }
    return NAN;
}

static bool lay_at(struct leg *leg, const double *anchor, struct starsift_error *error)
{
    struct ascent *ascent = &leg->ascent;
    memmove(ascent->anchor, anchor, (size_t)leg->n * sizeof *anchor);
    return landscape_lay(leg->landscape, anchor, 1, error) &&
           landscape_evaluate(leg->landscape, ascent->point, 1, &ascent->height, leg->gradient,
                              error);
}

static void learn(struct leg *leg, double length, const double *new_gradient)
{
    ptrdiff_t n = leg->n;
    double fall[MAX_SURVEY_PARAMETERS], image[MAX_SURVEY_PARAMETERS];
    for (ptrdiff_t i = 0; i < n; i++)
        fall[i] = (leg->gradient[i] - new_gradient[i]) / length;
    for (ptrdiff_t i = 0; i < n; i++)
        image[i] = dot_product(leg->inverse + i * n, fall, n);
    double bend = dot_product(leg->direction, fall, n),
           excess = 1 + dot_product(fall, image, n) / bend;
    for (ptrdiff_t i = 0; bend > 0 && i < n; i++) {
        add_multiple(leg->inverse + i * n, (excess * leg->direction[i] - image[i]) / bend,
                     leg->direction, n);
        add_multiple(leg->inverse + i * n, -leg->direction[i] / bend, image, n);
    }
}

// Sets *has_moved unless there is no more to gain by these means.
static bool step(struct leg *leg, bool *has_moved, struct starsift_error *error)
{
    enum { MOST_HALVINGS = 10 };
    struct ascent *ascent = &leg->ascent;
    size_t size = (size_t)leg->n * sizeof(double);
    double length = fmin(1, 1 / aim(leg)), height = 0;
    double trial[MAX_SURVEY_PARAMETERS], gradient[MAX_SURVEY_PARAMETERS];
    *has_moved = false;
    for (int i = 0; i < MOST_HALVINGS && promised_gain(leg) > negligible_gain / 100; i++) {
        enum resolution resolution = RESOLVED;
        add_multiple(memcpy(trial, ascent->point, size), length, leg->direction, leg->n);
        if (!landscape_resolution(leg->landscape, trial, &resolution, error))
            return false;
        if (resolution == UNRESOLVED && memcmp(ascent->anchor, ascent->point, size) != 0)
            return *has_moved = lay_at(leg, ascent->point, error);
        if (resolution == RESOLVED &&
            !landscape_evaluate(leg->landscape, trial, 1, &height, gradient, error))
            return false;
        if (resolution == RESOLVED &&
            height > ascent->height + 1e-3 * length * promised_gain(leg)) {
            learn(leg, length, gradient);
            memcpy(ascent->point, trial, size);
            memcpy(leg->gradient, gradient, size);
            ascent->height = height;
            *has_moved = true;
            break;
        }
        length /= 2;
    }
    return true;
}

static bool walk(struct leg *leg, struct starsift_error *error)
{
    struct ascent *ascent = &leg->ascent;
    if (!lay_at(leg, ascent->anchor, error) ||
        !landscape_curvature(leg->landscape, ascent->point, leg->curvature, error))
        return false;
    double damping = damp(leg), promise = promised_gain(leg), start = ascent->height;
    bool has_moved = isfinite(start) && !isnan(damping);
    for (ptrdiff_t i = 0; has_moved && i < 20 + (damping > 0 ? 1 : 2) * leg->n; i++)
        if (!step(leg, &has_moved, error))
            return false;
    bool has_gained = fabs(ascent->height - start) > negligible_gain;
    bool is_free = ++ascent->legs >= leg->landscape->galaxy.plan.tube_count;
    if (is_free && damping == 0 && promise < gain_within_noise && (!has_gained || !has_moved))
        ascent->state = AT_PEAK;
    else if ((is_free && !has_gained) || ascent->legs == MOST_LEGS)
        ascent->state = STALLED;
    return true;
}

bool ascent_leg(struct ascent *ascent, struct landscape *landscape, struct starsift_error *error)
{
    ptrdiff_t n = landscape->galaxy.dimension;
    struct leg leg = {landscape, *ascent, n,
                      .curvature = allocate((size_t)(3 * n * n), sizeof(double), error)};
    if (!leg.curvature)
        return false;
    leg.factor = leg.curvature + n * n;
    leg.inverse = leg.factor + n * n;
    bool walked = walk(&leg, error);
    if (walked)
        *ascent = leg.ascent;
    free(leg.curvature);
    return walked;
}

bool ascent_transfer(struct ascent *ascent, int dimension, struct archive *archive)
{
    archive_transfer(archive, &ascent->height, 1);
    return archive_transfer_count(archive, &ascent->state, ASCENT_STATE_COUNT - 1) &&
           archive_transfer_count(archive, &ascent->legs, MOST_LEGS) &&
           archive_transfer_finite(archive, ascent->point, dimension) &&
           archive_transfer_finite(archive, ascent->anchor, dimension);
}
