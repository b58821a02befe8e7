// Each profile depends on a distance: from the centre, the plane or a stream's axis. A distance is
// never less than its projection on a unit vector, and a projection's range over a sector is known.
// Projecting on the direction in which the sector's middle lies makes the bound tight.
#include "simulate/ceiling.h"

#include <math.h>

static const double core_radius = 1e-8; // kpc

double cored_density(const struct galaxy *galaxy, int component, struct vector point)
{
    if (component == 0 && halo_radius(&galaxy->background, point) < core_radius)
        point = (struct vector){core_radius, 0, 0};
    return galaxy_density(galaxy, component, point);
}

static double least_along(const struct sector *sector, const struct stripe_frame *frame,
                          struct vector axis)
{
    return -sector_reach(sector, frame, vector_scaled(axis, -1));
}

static double farthest_along(const struct sector *sector, const struct stripe_frame *frame,
                             struct vector axis)
{
    return fmax(sector_reach(sector, frame, axis), -least_along(sector, frame, axis));
}

// The unit vector along `a`, or zero, whose projections bound a distance too.
static struct vector bearing(struct vector a)
{
    return vector_length(a) > 0 ? vector_unit(a) : a;
}

static struct interval halo_radii(const struct background *background, const struct sector *sector,
                                  const struct stripe_frame *frame, struct vector middle)
{
    middle.z /= background->q;
    struct vector outward = bearing(middle);
    outward.z /= background->q;
    struct vector corner = {farthest_along(sector, frame, (struct vector){1, 0, 0}),
                            farthest_along(sector, frame, (struct vector){0, 1, 0}),
                            farthest_along(sector, frame, (struct vector){0, 0, 1})};
    return (struct interval){fmax(core_radius, least_along(sector, frame, outward)),
                             fmax(core_radius, halo_radius(background, corner))};
}

// With unusual powers the profile peaks between the ends: at its break or its one turning point.
static double halo_ceiling(const struct background *background, struct interval radii)
{
    double turn = background->shape == HALO_BROKEN
                      ? background->r0
                      : -background->alpha * background->r0 / (3 + background->delta);
    const double candidates[] = {radii.low, radii.high, turn, nextafter(turn, 0)};
    double ceiling = 0;
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        ceiling = fmax(ceiling, halo_profile(background, interval_clamp(radii, candidates[i])));
    return ceiling;
}

static double disk_ceiling(const struct sector *sector, const struct stripe_frame *frame,
                           struct vector middle)
{
    struct vector outward = bearing((struct vector){middle.x, middle.y, 0});
    struct vector upward = {0, 0, copysign(1, middle.z)};
    return disk_profile(fmax(0, least_along(sector, frame, outward)),
                        fmax(0, least_along(sector, frame, upward)));
}

static double stream_ceiling(const struct stream *stream, const struct sector *sector,
                             const struct stripe_frame *frame, struct vector middle)
{
    struct vector on_axis = point_from_sun(stream->towards, stream->distance);
    struct vector offset = vector_step(middle, -1, on_axis);
    struct vector outward =
        bearing(vector_step(vector_scaled(stream->towards, vector_dot(offset, stream->towards)),
                            vector_dot(offset, stream->across), stream->across));
    double nearest = least_along(sector, frame, outward) - vector_dot(outward, on_axis);
    return stream_profile(stream, fmax(0, nearest));
}

double density_ceiling(const struct galaxy *galaxy, int component, const struct sector *sector,
                       const struct stripe_frame *frame)
{
    struct vector middle = sector_middle(sector, frame);
    if (component > 0)
        return stream_ceiling(&galaxy->streams[component - 1], sector, frame, middle);
    const struct background *background = &galaxy->background;
    struct interval radii = halo_radii(background, sector, frame, middle);
    return fabs(background->halo_share) * halo_ceiling(background, radii) +
           fabs(background->disk_share) * disk_ceiling(sector, frame, middle);
}

double aux_ceiling(const struct background *background, struct interval magnitudes)
{
    double vertex = background->aux_a == 0 ? 0 : -background->aux_b / (2 * background->aux_a);
    double at_ends = fmax(fabs(aux_density(background, magnitudes.low)),
                          fabs(aux_density(background, magnitudes.high)));
    return fmax(at_ends, fabs(aux_density(background, interval_clamp(magnitudes, vertex))));
}
