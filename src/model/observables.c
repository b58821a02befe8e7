#include "model/observables.h"

#include "model/density.h"

struct observables stream_observables(const struct problem *problem,
                                      const union parameters *parameters, int stream,
                                      const struct observables *near)
{
    const struct stream_parameters *own = &parameters->streams[stream];
    struct galaxy galaxy;
    galaxy_init(&galaxy, &problem->model, parameters);
    struct vector outward =
        vector_scaled(stripe_direction(&galaxy.frame, own->mu, 0), copysign(1, own->r));
    struct star place = star_at(to_equatorial(outward), 1); // l and b stand for ra and dec
    struct vector axis = polar_direction(own->theta, own->phi);
    double angle = atan2(vector_dot(axis, equatorial_direction(place.l + 90, 0)),
                         vector_dot(axis, equatorial_direction(place.l, place.b + 90))) /
                   RADIANS_PER_DEGREE;
    double tilt = atan2(vector_dot(axis, outward), vector_length(vector_cross(axis, outward))) /
                  RADIANS_PER_DEGREE;
    double half_turns =
        round((angle - (near ? near->values[OBSERVABLE_POSITION_ANGLE] : 90)) / 180);
    double turns = near ? round((place.l - near->values[OBSERVABLE_RA]) / 360) : 0;
    return (struct observables){{place.l - 360 * turns, place.b, fabs(own->r), fabs(own->sigma),
                                 angle - 180 * half_turns, fmod(half_turns, 2) == 0 ? tilt : -tilt,
                                 galaxy.weights[1 + stream] * (double)problem->star_count}};
}
