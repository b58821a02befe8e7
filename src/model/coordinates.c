#include "model/coordinates.h"

// Apparent g of a turnoff star (absolute magnitude 4.2) at 1 kpc; Cole et al. 2008.
static const double magnitude_at_1_kpc = 14.2;

static const double survey_node = 95;   // right ascension where SDSS stripes cross the equator, deg
static const double stripe_width = 2.5; // degrees
enum { EQUATORIAL_WEDGE = 10, LAST_NORTHERN_WEDGE = 46 };

// Euler angles of the Sagittarius orbital plane, degrees, as MilkyWay@home uses them.
static const double sgr_phi = 183.75, sgr_theta = 76.54, sgr_psi = 194.111534;

// Equatorial J2000 to Galactic, by rows. Results depend on these very digits.
static const struct vector equatorial_to_galactic[3] = {
    {-0.054875539726, -0.873437108010, -0.483834985808},
    {0.494109453312, -0.444829589425, 0.746982251810},
    {-0.867666135858, -0.198076386122, 0.455983795705},
};

static struct vector turned_about_z(double degrees, struct vector a)
{
    double c = cos(degrees * RADIANS_PER_DEGREE), s = sin(degrees * RADIANS_PER_DEGREE);
    return (struct vector){c * a.x - s * a.y, s * a.x + c * a.y, a.z};
}

static struct vector turned_about_x(double degrees, struct vector a)
{
    double c = cos(degrees * RADIANS_PER_DEGREE), s = sin(degrees * RADIANS_PER_DEGREE);
    return (struct vector){a.x, c * a.y - s * a.z, s * a.y + c * a.z};
}

static struct vector from_equatorial(struct vector a)
{
    const struct vector *rows = equatorial_to_galactic;
    return (struct vector){vector_dot(rows[0], a), vector_dot(rows[1], a), vector_dot(rows[2], a)};
}

struct vector to_equatorial(struct vector a)
{
    const struct vector *rows = equatorial_to_galactic;
    return vector_step(vector_step(vector_scaled(rows[0], a.x), a.y, rows[1]), a.z, rows[2]);
}

static struct vector from_sdss_stripe(int wedge, struct vector a)
{
    double inclination = stripe_width * (wedge - EQUATORIAL_WEDGE);
    if (wedge > LAST_NORTHERN_WEDGE)
        inclination -= 180;
    a = turned_about_x(inclination, turned_about_z(-survey_node, a));
    return from_equatorial(turned_about_z(survey_node, a));
}

static struct vector from_sgr_stripe(int wedge, struct vector a)
{
    a = turned_about_z(sgr_psi + stripe_width * wedge, (struct vector){a.x, -a.z, -a.y});
    return turned_about_z(sgr_phi, turned_about_x(sgr_theta, a));
}

struct stripe_frame stripe_frame(const struct model *model)
{
    struct vector (*from_stripe)(int, struct vector) =
        model->sgr_coordinates ? from_sgr_stripe : from_sdss_stripe;
    return (struct stripe_frame){
        .mu_0 = from_stripe(model->wedge, (struct vector){1, 0, 0}),
        .mu_90 = from_stripe(model->wedge, (struct vector){0, 1, 0}),
        .pole = from_stripe(model->wedge, (struct vector){0, 0, 1}),
    };
}

struct vector galactic_direction(double l, double b)
{
    return sphere_direction(l, b);
}

struct vector equatorial_direction(double ra, double dec)
{
    return vector_unit(from_equatorial(sphere_direction(ra, dec)));
}

struct star star_at(struct vector direction, double r)
{
    double l = atan2(direction.y, direction.x) / RADIANS_PER_DEGREE;
    double b = atan2(direction.z, hypot(direction.x, direction.y)) / RADIANS_PER_DEGREE;
    return (struct star){l < 0 ? l + 360 : l, b, r};
}

// The matrix's transpose inverts it to ten digits only, so a place that is written and read back
// would drift. One correction gives the rest.
struct star equatorial_place(struct vector direction, double r)
{
    struct vector guess = to_equatorial(direction);
    struct vector miss = vector_step(direction, -1, from_equatorial(guess));
    return star_at(vector_step(guess, 1, to_equatorial(miss)), r);
}

struct stripe_angles stripe_angles(const struct stripe_frame *frame, struct vector direction)
{
    struct vector in_frame = {vector_dot(direction, frame->mu_0),
                              vector_dot(direction, frame->mu_90),
                              vector_dot(direction, frame->pole)};
    struct star angles = star_at(in_frame, 1);
    return (struct stripe_angles){angles.l, angles.b};
}

struct vector point_from_sun(struct vector direction, double distance)
{
    return vector_step((struct vector){-SUN_DISTANCE, 0, 0}, distance, direction);
}

double magnitude_of_distance(double r)
{
    return magnitude_at_1_kpc + 5 * log10(r);
}

double distance_of_magnitude(double g)
{
    return pow(10, (g - magnitude_at_1_kpc) / 5);
}
