#include "tests/support/reference_geometry.h"

#include <math.h>

long double triple_length(struct triple a)
{
    return sqrtl(a.x * a.x + a.y * a.y + a.z * a.z);
}

long double reference_radians(long double degrees)
{
    return degrees * LONG_PI / 180;
}

struct triple reference_direction(long double longitude, long double latitude)
{
    long double l = reference_radians(longitude), b = reference_radians(latitude);
    return (struct triple){cosl(l) * cosl(b), sinl(l) * cosl(b), sinl(b)};
}

static struct triple about_z(long double degrees, struct triple a)
{
    long double c = cosl(reference_radians(degrees)), s = sinl(reference_radians(degrees));
    return (struct triple){c * a.x - s * a.y, s * a.x + c * a.y, a.z};
}

static struct triple about_x(long double degrees, struct triple a)
{
    long double c = cosl(reference_radians(degrees)), s = sinl(reference_radians(degrees));
    return (struct triple){a.x, c * a.y - s * a.z, s * a.y + c * a.z};
}

static struct triple sdss_direction(int wedge, long double mu, long double nu)
{
    long double inclination = 2.5L * wedge - 25 - (wedge > 46 ? 180 : 0);
    struct triple a = about_z(95, about_x(inclination, reference_direction(mu - 95, nu)));
    return (struct triple){
        -0.054875539726L * a.x - 0.873437108010L * a.y - 0.483834985808L * a.z,
        0.494109453312L * a.x - 0.444829589425L * a.y + 0.746982251810L * a.z,
        -0.867666135858L * a.x - 0.198076386122L * a.y + 0.455983795705L * a.z,
    };
}

static struct triple sagittarius_direction(int wedge, long double mu, long double nu)
{
    struct triple plain = reference_direction(mu, nu);
    struct triple a = about_z(2.5L * wedge, (struct triple){plain.x, -plain.z, -plain.y});
    return about_z(183.75L, about_x(76.54L, about_z(194.111534L, a)));
}

struct triple reference_stripe_direction(const struct model *model, long double mu, long double nu)
{
    struct triple a = model->sgr_coordinates ? sagittarius_direction(model->wedge, mu, nu)
                                             : sdss_direction(model->wedge, mu, nu);
    long double length = triple_length(a);
    return (struct triple){a.x / length, a.y / length, a.z / length};
}

struct triple reference_point(struct triple direction, long double distance)
{
    return (struct triple){distance * direction.x - LONG_SUN_DISTANCE, distance * direction.y,
                           distance * direction.z};
}

long double reference_line_distance(struct triple point, struct triple on_line,
                                    struct triple direction)
{
    struct triple a = {point.x - on_line.x, point.y - on_line.y, point.z - on_line.z};
    long double along = a.x * direction.x + a.y * direction.y + a.z * direction.z;
    return triple_length((struct triple){a.x - along * direction.x, a.y - along * direction.y,
                                         a.z - along * direction.z});
}

static long double legendre(int degree, long double t)
{
    long double lower = 0, value = 1;
    for (int n = 1; n <= degree; n++) {
        long double higher = ((2 * n - 1) * t * value - (n - 1) * lower) / n;
        lower = value;
        value = higher;
    }
    return value;
}

static long double legendre_slope(int degree, long double t)
{
    return degree * (legendre(degree - 1, t) - t * legendre(degree, t)) / (1 - t * t);
}

struct quadrature_node reference_gauss_legendre(int index, int count)
{
    long double t = cosl(LONG_PI * (index + 0.75L) / (count + 0.5L));
    for (int newton_step = 0; newton_step < 6; newton_step++)
        t -= legendre(count, t) / legendre_slope(count, t);
    long double slope = legendre_slope(count, t);
    return (struct quadrature_node){t, 2 / ((1 - t * t) * slope * slope)};
}
