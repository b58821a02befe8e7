// The reference's own coordinates and quadrature, in long double.
#ifndef STARSIFT_TESTS_REFERENCE_GEOMETRY_H
#define STARSIFT_TESTS_REFERENCE_GEOMETRY_H

#include "model/model.h"

#define LONG_PI 3.141592653589793238462643383279502884L
#define LONG_SUN_DISTANCE 8.5L // kpc

struct triple {
    long double x, y, z;
};

long double triple_length(struct triple a);
long double reference_radians(long double degrees);

// Unit vectors, from degrees.
struct triple reference_direction(long double longitude, long double latitude);
struct triple reference_stripe_direction(const struct model *model, long double mu, long double nu);

// The Galactocentric point that lies `distance` kpc from the Sun.
struct triple reference_point(struct triple direction, long double distance);

long double reference_line_distance(struct triple point, struct triple on_line,
                                    struct triple direction);

struct quadrature_node {
    long double position, weight;
};

// One of the `count` Gauss-Legendre nodes on [-1, 1].
struct quadrature_node reference_gauss_legendre(int index, int count);

#endif
