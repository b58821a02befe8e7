// Each profile depends on a distance: from the centre, the plane or a stream's axis. A distance is
// never less than its projection on a unit vector, and a projection's range over a sector is known.
// Projecting on the direction in which the sector's middle lies makes the bound tight.
#include "simulate/ceiling.h"

static const double core_radius = 1e-8; // kpc

double cored_density(const struct galaxy *galaxy, int component, struct vector point)
{
    if (component == 0 && core_distance(galaxy, 0, point) < core_radius)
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

static struct interval halo_radii(const struct galaxy *galaxy, const struct sector *sector,
                                  const struct stripe_frame *frame, struct vector middle)
{
    middle.z /= galaxy->background.q;
    struct vector outward = bearing(middle);
    outward.z /= galaxy->background.q;
    struct vector corner = {farthest_along(sector, frame, (struct vector){1, 0, 0}),
                            farthest_along(sector, frame, (struct vector){0, 1, 0}),
                            farthest_along(sector, frame, (struct vector){0, 0, 1})};
    return (struct interval){fmax(core_radius, least_along(sector, frame, outward)),
                             fmax(core_radius, core_distance(galaxy, 0, corner))};
}

// With unusual powers a halo peaks between the ends: at its turning point, or beside a break.
static double halo_ceiling(const struct galaxy *galaxy, struct interval radii)
{
    const struct halo *halo = &galaxy->components[0].halo;
    double candidates[3 + 2 * MAX_BREAKS] = {radii.low, radii.high,
                                             halo->turning_point / halo->scale};
    int count = 3;
    for (int i = 0; i < 2 * halo->break_count; i++)
        candidates[count++] = halo->breaks[i / 2] / halo->scale * (i % 2 ? 1 + 1e-14 : 1 - 1e-14);
    double ceiling = 0;
    while (count-- > 0) {
        double value = profile_at(galaxy, 0, interval_clamp(radii, candidates[count]));
        ceiling = value < ceiling ? ceiling : value;
    }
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

static double least_from_axis(const struct stream *stream, const struct sector *sector,
                              const struct stripe_frame *frame, struct vector middle)
{
    struct vector on_axis = point_from_sun(stream->towards, stream->distance);
    struct vector offset = vector_step(middle, -1, on_axis);
    struct vector outward =
        bearing(vector_step(vector_scaled(stream->towards, vector_dot(offset, stream->towards)),
                            vector_dot(offset, stream->across), stream->across));
    return fmax(0, least_along(sector, frame, outward) - vector_dot(outward, on_axis));
}

double density_ceiling(const struct galaxy *galaxy, int component, const struct sector *sector,
                       const struct stripe_frame *frame)
{
    struct vector middle = sector_middle(sector, frame);
    if (component > 0)
        return profile_at(galaxy, component,
                          least_from_axis(&galaxy->streams[component - 1], sector, frame, middle));
    double share = galaxy->background.halo_share;
    return fabs(share) * halo_ceiling(galaxy, halo_radii(galaxy, sector, frame, middle)) +
           fabs(1 - share) * disk_ceiling(sector, frame, middle);
}

double aux_ceiling(const struct background *background, struct interval magnitudes)
{
    double vertex = background->aux_a == 0 ? 0 : -background->aux_b / (2 * background->aux_a);
    double at_ends = fmax(fabs(aux_density(background, magnitudes.low)),
                          fabs(aux_density(background, magnitudes.high)));
    return fmax(at_ends, fabs(aux_density(background, interval_clamp(magnitudes, vertex))));
}

// The scale is smooth: between two steps of the table it exceeds both by far less than this.
static const double scale_margin = 1.02;

bool visibility_init(struct visibility *visibility, const struct problem *problem,
                     struct starsift_error *error)
{
    if (!footprint_init(&visibility->footprint, problem->areas, problem->area_count, error))
        return false;
    struct selection *selection = &visibility->selection;
    struct axis magnitude = problem->areas[0].magnitude;
    visibility->frame = stripe_frame(&problem->model);
    selection_init(selection, &problem->model);
    visibility->magnitudes = (struct interval){magnitude.min, magnitude.max};
    visibility->widest = selection_sight(selection, distance_of_magnitude(magnitude.max));
    visibility->node_sums[0] = 0;
    for (int j = 0; j < selection->node_count; j++) {
        const struct sight_node *node = &selection->nodes[j];
        visibility->node_sums[j + 1] =
            visibility->node_sums[j] +
            sight_node_weight(&visibility->widest, node) / pow(node->ratio, 3);
    }
    double step = (magnitude.max - magnitude.min) / VISIBILITY_SCALE_STEPS;
    for (int i = 0; i <= VISIBILITY_SCALE_STEPS; i++)
        visibility->scales[i] =
            selection_sight(selection, distance_of_magnitude(magnitude.min + i * step)).scale;
    return true;
}

static double scale_step(const struct visibility *visibility, double magnitude)
{
    struct interval all = visibility->magnitudes;
    return (interval_clamp(all, magnitude) - all.low) / (all.high - all.low) *
           VISIBILITY_SCALE_STEPS;
}

double visibility_scale_ceiling(const struct visibility *visibility, struct interval magnitudes)
{
    int last = (int)ceil(scale_step(visibility, magnitudes.high));
    double peak = 0;
    for (int i = (int)scale_step(visibility, magnitudes.low); i <= last; i++)
        if (visibility->scales[i] > peak)
            peak = visibility->scales[i];
    return scale_margin * peak;
}
