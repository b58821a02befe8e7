// Directions and distances: Galactic, stripe and equatorial coordinates, and magnitudes.
#ifndef STARSIFT_MODEL_COORDINATES_H
#define STARSIFT_MODEL_COORDINATES_H

#include <math.h>

#include "model/component.h"
#include "model/model.h"

#define PI 3.14159265358979323846
#define RADIANS_PER_DEGREE (PI / 180)

DEVICE double vector_dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

DEVICE double vector_length(struct vector a)
{
    return sqrt(vector_dot(a, a));
}

DEVICE struct vector vector_cross(struct vector a, struct vector b)
{
    return (struct vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

DEVICE struct vector vector_scaled(struct vector a, double factor)
{
    return (struct vector){a.x * factor, a.y * factor, a.z * factor};
}

DEVICE struct vector vector_unit(struct vector a)
{
    return vector_scaled(a, 1 / vector_length(a));
}

DEVICE struct vector vector_step(struct vector start, double distance, struct vector direction)
{
    return (struct vector){start.x + distance * direction.x, start.y + distance * direction.y,
                           start.z + distance * direction.z};
}

// A stripe's own axes, orthonormal only to 1e-11, as the published matrix is.
struct stripe_frame {
    struct vector mu_0, mu_90; // where nu = 0
    struct vector pole;        // nu = +90
};

struct stripe_angles {
    double mu, nu; // degrees
};

struct stripe_frame stripe_frame(const struct model *model);

// A vector given in a stripe's axes, in Galactic ones.
DEVICE struct vector stripe_vector(GLOBAL const struct stripe_frame *frame, struct vector a)
{
    struct vector in_plane = vector_step(vector_scaled(frame->mu_0, a.x), a.y, frame->mu_90);
    return vector_step(in_plane, a.z, frame->pole);
}

// Unit vectors from angles in degrees.
DEVICE struct vector sphere_direction(double longitude, double latitude)
{
    longitude *= RADIANS_PER_DEGREE;
    latitude *= RADIANS_PER_DEGREE;
    return (struct vector){cos(longitude) * cos(latitude), sin(longitude) * cos(latitude),
                           sin(latitude)};
}

DEVICE struct vector stripe_direction(GLOBAL const struct stripe_frame *frame, double mu, double nu)
{
    return vector_unit(stripe_vector(frame, sphere_direction(mu, nu)));
}

struct vector galactic_direction(double l, double b);
struct vector equatorial_direction(double ra, double dec); // J2000

// A vector given in Galactic axes, in those of J2000.
struct vector to_equatorial(struct vector a);

// Of polar angles in radians, as a stream's axis is given.
DEVICE struct vector polar_direction(double theta, double phi)
{
    return (struct vector){sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)};
}

// The inverses; longitudes come back between 0 and 360.
struct stripe_angles stripe_angles(const struct stripe_frame *frame, struct vector direction);
struct star star_at(struct vector direction, double r);
struct star equatorial_place(struct vector direction, double r); // l and b stand for ra and dec

// The Galactocentric point `distance` kpc from the Sun.
struct vector point_from_sun(struct vector direction, double distance);

// For a turnoff star; distances in kpc.
double magnitude_of_distance(double r);
double distance_of_magnitude(double g);

// The inverse of polar_direction, for a stream's axis.
DEVICE void stream_point_along(GLOBAL struct stream_parameters *stream, struct vector axis)
{
    stream->theta = atan2(hypot(axis.x, axis.y), axis.z);
    stream->phi = atan2(axis.y, axis.x);
}

#endif
