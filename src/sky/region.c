#include "sky/region.h"

static const struct edge no_edge = {{0, 0, 1}, -2};

static struct vector frame_direction(const struct region *region, double longitude, double latitude)
{
    if (region->frame != FRAME_STRIPE)
        return (region->frame == FRAME_GALACTIC ? galactic_direction
                                                : equatorial_direction)(longitude, latitude);
    struct stripe_frame frame = stripe_frame(&(struct model){.wedge = region->stripe});
    return stripe_direction(&frame, longitude, latitude);
}

static double span_of_longitudes(const struct region *region)
{
    return region->longitudes.high - region->longitudes.low;
}

double region_size(const struct region *region)
{
    return fmax(2 * region->radius,
                fmax(span_of_longitudes(region), region->latitudes.high - region->latitudes.low));
}

void region_finish(struct region *region)
{
    struct interval longitudes = region->longitudes, latitudes = region->latitudes;
    struct edge *edges = region->edges;
    if (region->radius > 0) {
        edges[0] = (struct edge){frame_direction(region, longitudes.low, latitudes.low),
                                 cos(region->radius * RADIANS_PER_DEGREE)};
        edges[1] = edges[2] = edges[3] = no_edge;
        return;
    }
    edges[0] =
        (struct edge){frame_direction(region, 0, 90), sin(latitudes.low * RADIANS_PER_DEGREE)};
    edges[1] =
        (struct edge){frame_direction(region, 0, -90), -sin(latitudes.high * RADIANS_PER_DEGREE)};
    edges[2] = (struct edge){frame_direction(region, longitudes.low + 90, 0), 0};
    edges[3] = (struct edge){frame_direction(region, longitudes.high - 90, 0), 0};
    if (latitudes.low <= -90)
        edges[0] = no_edge;
    if (latitudes.high >= 90)
        edges[1] = no_edge;
    if (span_of_longitudes(region) >= 360)
        edges[2] = edges[3] = no_edge;
}

// A box of more than half a turn needs only one of its two sides.
static bool is_within(const struct region *region, const bool inside[REGION_EDGES])
{
    bool is_between =
        span_of_longitudes(region) > 180 ? inside[2] || inside[3] : inside[2] && inside[3];
    return inside[0] && inside[1] && is_between;
}

bool regions_hold(const struct regions *regions, struct vector direction)
{
    for (int i = 0; i < regions->count; i++) {
        const struct edge *edges = regions->list[i].edges;
        bool inside[REGION_EDGES];
        for (int j = 0; j < REGION_EDGES; j++)
            inside[j] = vector_dot(edges[j].normal, direction) > edges[j].offset;
        if (is_within(&regions->list[i], inside))
            return true;
    }
    return false;
}

bool regions_cross(const struct regions *regions, struct cap cap, struct edge *edges, int *count)
{
    bool reaches = false;
    for (const struct region *at = regions->list; at < regions->list + regions->count; at++) {
        bool touches[REGION_EDGES], crosses[REGION_EDGES];
        for (int j = 0; j < REGION_EDGES; j++) {
            struct edge edge = at->edges[j];
            double depth =
                edge.offset < -1 ? PI : acos(edge.offset) - angle_between(edge.normal, cap.centre);
            touches[j] = depth > -cap.radius;
            crosses[j] = fabs(depth) < cap.radius;
        }
        if (!is_within(at, touches))
            continue;
        reaches = true;
        for (int j = 0; j < REGION_EDGES; j++)
            if (edges && crosses[j])
                edges[(*count)++] = at->edges[j];
    }
    return reaches;
}
