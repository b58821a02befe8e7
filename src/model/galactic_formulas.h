// The densities of a survey's Galaxy along one ray, and their derivatives. docs/surveys.md gives
// the mathematics. As in formulas.h, `real` is a double or a vector of them; here its lanes hold
// distances along the ray. A function named _back adds the derivatives of a weighted sum of
// densities to a gradient.
#ifndef STARSIFT_MODEL_GALACTIC_FORMULAS_H
#define STARSIFT_MODEL_GALACTIC_FORMULAS_H

#include "model/galactic.h"

#ifndef FORMULA
#include "model/formulas.h"
#endif

#ifdef LANES
#define EACH_LANE _Pragma("GCC unroll 8") for (int lane = 0; lane < LANES; lane++)
#else // plain doubles
#define EACH_LANE for (int lane = 0; lane < LANES; lane++)
#define LANES 1
#define real_load(address) (*(address))
#define real_store(address, x) (*(address) = (x))
#define real_total(x) (x)
#define real_min fmin
#define real_max fmax
#define real_abs fabs
#endif

#ifndef GLOBAL // OpenCL's address space of what all threads share
#define GLOBAL
#endif

#define LN_2 0.69314718055994530942
#define FAINTEST 18.0 // a Gaussian counts down to e to minus this, six sigma out

// a s^2 + b s + c, at the distance s along a ray.
struct parabola {
    double a, b, c;
};

// Sums of a term times s^2, s and 1: derivatives by a parabola's coefficients.
struct parabola_sums {
    real a, b, c;
};

FORMULA double dot3(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

FORMULA struct vector mix3(double p, struct vector a, double q, struct vector b)
{
    struct vector sum = {p * a.x + q * b.x, p * a.y + q * b.y, p * a.z + q * b.z};
    return sum;
}

FORMULA real parabola_at(struct parabola parabola, real s)
{
    return (s * parabola.a + parabola.b) * s + parabola.c;
}

FORMULA struct parabola_sums no_parabola_sums(void)
{
    struct parabola_sums sums = {real_of(0), real_of(0), real_of(0)};
    return sums;
}

FORMULA void parabola_add(struct parabola_sums *sums, real s, real term)
{
    sums->a += term * s * s;
    sums->b += term * s;
    sums->c += term;
}

FORMULA struct parabola parabola_total(struct parabola_sums sums)
{
    struct parabola total = {real_total(sums.a), real_total(sums.b), real_total(sums.c)};
    return total;
}

FORMULA struct parabola quadric_along(GLOBAL const double *q, struct vector u)
{
    struct parabola parabola = {u.x * (q[0] * u.x + q[3] * u.y + q[4] * u.z) +
                                    u.y * (q[1] * u.y + q[5] * u.z) + q[2] * u.z * u.z,
                                q[6] * u.x + q[7] * u.y + q[8] * u.z, q[9]};
    return parabola;
}

FORMULA void quadric_back(GLOBAL double *gradient, struct vector u, struct parabola by)
{
    const double terms[QUADRIC_SIZE] = {
        by.a * u.x * u.x, by.a * u.y * u.y, by.a * u.z * u.z, by.a * u.x * u.y, by.a * u.x * u.z,
        by.a * u.y * u.z, by.b * u.x,       by.b * u.y,       by.b * u.z,       by.c};
    for (int i = 0; i < QUADRIC_SIZE; i++)
        gradient[i] += terms[i];
}

// The halo and the disk.
struct background_ray {
    struct parabola radius2, cylindrical2;
    double climb, sun_height;
};

struct background_sums {
    struct parabola_sums radius2;
    real by[FIRST_CLOUD_CONSTANT - QUADRIC_SIZE];
};

FORMULA struct background_ray background_along(GLOBAL const struct galactic_plan *plan,
                                               GLOBAL const double *constants, struct vector u)
{
    double climb = dot3(u, plan->north), height = -dot3(plan->centre, plan->north);
    struct background_ray ray = {quadric_along(constants + HALO_QUADRIC, u),
                                 {1 - climb * climb, -2 * (dot3(u, plan->centre) + climb * height),
                                  dot3(plan->centre, plan->centre) - height * height},
                                 climb,
                                 height};
    return ray;
}

// The scale of ln s over which the halo changes, where the ray passes the centre.
FORMULA double background_scale(struct background_ray ray)
{
    struct parabola r2 = ray.radius2;
    return r2.b >= 0 ? 1 : sqrt(fmax(0.0, 1 - r2.b * r2.b / (4 * r2.a * r2.c)));
}

// With `sums`, it also adds the derivatives of weight * density to them.
FORMULA real background_density(GLOBAL const struct galactic_plan *plan,
                                GLOBAL const double *constants, struct background_ray ray, real s,
                                real weight, struct background_sums *sums)
{
    const real tiny = real_of(1e-12); // kpc^2; keeps rounding from making a square negative
    real radius2 = real_max(parabola_at(ray.radius2, s), tiny), log_r = real_log2(radius2) * 0.5;
    real exponent = real_of(constants[HALO_LOG2_DENSITY]) - log_r * constants[HALO_POWER];
    real rises[MAX_HALO_BREAKS], bends[MAX_HALO_BREAKS];
    for (int i = 0; i < plan->break_count; i++) {
        real past = (log_r - constants[HALO_BREAKS + 2 * i]) * (1 / plan->softness);
        rises[i] = real_exp2(real_min(past, real_of(1000)));
        bends[i] = real_log2(rises[i] + 1) * plan->softness;
        exponent -= bends[i] * constants[HALO_BREAKS + 2 * i + 1];
    }
    real density = real_exp2(exponent);
    if (sums) {
        real term = weight * density * LN_2, power = real_of(constants[HALO_POWER]);
        sums->by[HALO_LOG2_DENSITY - QUADRIC_SIZE] += term;
        sums->by[HALO_POWER - QUADRIC_SIZE] -= term * log_r;
        for (int i = 0; i < plan->break_count; i++) {
            real added = rises[i] / (rises[i] + 1) * constants[HALO_BREAKS + 2 * i + 1];
            sums->by[HALO_BREAKS + 2 * i - QUADRIC_SIZE] += term * added;
            sums->by[HALO_BREAKS + 2 * i + 1 - QUADRIC_SIZE] -= term * bends[i];
            power += added;
        }
        parabola_add(&sums->radius2, s, weight * density * power / radius2 * -0.5);
    }
    if (!plan->has_disk)
        return density;
    real across = real_sqrt(real_max(parabola_at(ray.cylindrical2, s), tiny));
    real height = real_abs(s * ray.climb + ray.sun_height);
    real disk =
        real_exp2(real_of(constants[DISK_LOG2_DENSITY]) - across * constants[DISK_RADIAL_FALL] -
                  height * constants[DISK_VERTICAL_FALL]);
    if (sums) {
        real term = weight * disk * LN_2;
        sums->by[DISK_LOG2_DENSITY - QUADRIC_SIZE] += term;
        sums->by[DISK_RADIAL_FALL - QUADRIC_SIZE] -= term * across;
        sums->by[DISK_VERTICAL_FALL - QUADRIC_SIZE] -= term * height;
    }
    return density + disk;
}

FORMULA void background_begin(struct background_sums *sums)
{
    sums->radius2 = no_parabola_sums();
    for (int i = QUADRIC_SIZE; i < FIRST_CLOUD_CONSTANT; i++)
        sums->by[i - QUADRIC_SIZE] = real_of(0);
}

FORMULA void background_back(GLOBAL double *gradient, struct vector u,
                             const struct background_sums *sums)
{
    quadric_back(gradient + HALO_QUADRIC, u, parabola_total(sums->radius2));
    for (int i = QUADRIC_SIZE; i < FIRST_CLOUD_CONSTANT; i++)
        gradient[i] += real_total(sums->by[i - QUADRIC_SIZE]);
}

// A natural cubic spline, straight past its ends. Its value and its slope at one place are weighted
// sums of four constants.
struct spline_place {
    int first;
    double weights[4], slopes[4];
};

// `share` runs from 0 at the first knot to 1 at the last.
FORMULA struct spline_place spline_place(GLOBAL const struct tube_plan *tube, int which,
                                         double share)
{
    int last = tube->knot_counts[which] - 1;
    double y = share * last, knot = fmin(fmax(floor(y), 0.0), last - 1.0);
    double f = fmin(fmax(y - knot, 0.0), 1.0), e = 1 - f, past = y - knot - f;
    struct spline_place place = {tube->firsts[which] + 2 * (int)knot,
                                 {e, e * e * e - e, f, f * f * f - f},
                                 {-1, 1 - 3 * e * e, 1, 3 * f * f - 1}};
    for (int i = 0; i < 4; i++)
        place.weights[i] += past * place.slopes[i];
    return place;
}

FORMULA double spline_sum(GLOBAL const double *constants, const double *weights)
{
    return constants[0] * weights[0] + constants[1] * weights[1] + constants[2] * weights[2] +
           constants[3] * weights[3];
}

// A tube where its longitude is that of a ray: a Gaussian cylinder round the track's tangent.
struct section {
    struct vector centre, axis;
    double speed; // the length of the tangent, before it became the axis
    double log_width, log_density;
};

FORMULA struct section tube_section(GLOBAL const struct tube_plan *tube,
                                    GLOBAL const double *constants, double longitude)
{
    double share = (longitude / tube->half_length + 1) / 2;
    double values[TUBE_SPLINE_COUNT], slopes[TUBE_SPLINE_COUNT];
    for (int i = 0; i < TUBE_SPLINE_COUNT; i++) {
        struct spline_place place = spline_place(tube, i, share);
        values[i] = spline_sum(constants + place.first, place.weights);
        slopes[i] = spline_sum(constants + place.first, place.slopes);
    }
    struct vector tangent = {slopes[TUBE_X], slopes[TUBE_Y], slopes[TUBE_Z]};
    double speed = sqrt(dot3(tangent, tangent));
    double past = tube->is_endless ? 0 : fmax(0.0, fabs(longitude) - tube->half_length);
    past /= TAPER_ANGLE;
    struct section section = {{values[TUBE_X], values[TUBE_Y], values[TUBE_Z]},
                              mix3(1 / speed, tangent, 0, tangent),
                              speed,
                              values[TUBE_LOG_WIDTH],
                              values[TUBE_LOG_DENSITY] - past * past * past};
    return section;
}

FORMULA double tube_longitude(GLOBAL const struct tube_plan *tube, struct vector u)
{
    return atan2(dot3(u, tube->ahead), dot3(u, tube->middle));
}

// The squared distance from the section's axis.
FORMULA struct parabola section_miss2(struct section section, struct vector u)
{
    double ua = dot3(u, section.axis), ca = dot3(section.centre, section.axis);
    struct parabola miss2 = {1 + 1e-12 - ua * ua, -2 * (dot3(u, section.centre) - ua * ca),
                             dot3(section.centre, section.centre) - ca * ca};
    return miss2;
}

FORMULA void tube_back(GLOBAL const struct tube_plan *tube, GLOBAL const double *constants,
                       GLOBAL double *gradient, struct vector u, struct parabola by)
{
    double longitude = tube_longitude(tube, u);
    struct section section = tube_section(tube, constants, longitude);
    struct parabola miss2 = section_miss2(section, u);
    struct vector a = section.axis, c = section.centre;
    double w = exp(-2 * section.log_width), ua = dot3(u, a), ca = dot3(c, a);
    struct vector by_centre = mix3(w * by.b, mix3(1, u, -ua, a), -w * by.c, mix3(1, c, -ca, a));
    struct vector by_axis = mix3(w * (by.a * ua - by.b * ca), u, w * (by.c * ca - by.b * ua), c);
    struct vector by_tangent =
        mix3(1 / section.speed, by_axis, -dot3(by_axis, a) / section.speed, a);
    const double by_value[TUBE_SPLINE_COUNT] = {
        by_centre.x, by_centre.y, by_centre.z,
        w * (miss2.a * by.a + miss2.b * by.b + miss2.c * by.c), by.c};
    const double by_slope[TUBE_SPLINE_COUNT] = {by_tangent.x, by_tangent.y, by_tangent.z, 0, 0};
    for (int i = 0; i < TUBE_SPLINE_COUNT; i++) {
        struct spline_place place = spline_place(tube, i, (longitude / tube->half_length + 1) / 2);
        for (int j = 0; j < 4; j++)
            gradient[place.first + j] +=
                by_value[i] * place.weights[j] + by_slope[i] * place.slopes[j];
    }
}

// Along a ray, a tube or a cloud is a Gaussian in s.
struct gaussian {
    struct parabola log_density;
    double peak, sigma; // kpc
    double near, far;   // where it counts; nowhere, unless far is more
};

FORMULA int cloud_first_constant(GLOBAL const struct galactic_plan *plan, int component)
{
    return FIRST_CLOUD_CONSTANT + (component - 1 - plan->tube_count) * QUADRIC_SIZE;
}

FORMULA struct gaussian gaussian_along(GLOBAL const struct galactic_plan *plan,
                                       GLOBAL const double *constants, int component,
                                       struct vector u)
{
    struct gaussian gaussian = {{0, 0, 0}, 0, 0, 0, 0};
    double height = 0; // ln of the density, from which a tube counts as faint
    if (component > plan->tube_count) {
        gaussian.log_density = quadric_along(constants + cloud_first_constant(plan, component), u);
    } else {
        GLOBAL const struct tube_plan *tube = &plan->tubes[component - 1];
        double longitude = tube_longitude(tube, u);
        if (!tube->is_endless && fabs(longitude) > tube->half_length + 3 * TAPER_ANGLE)
            return gaussian;
        struct section section = tube_section(tube, constants, longitude);
        struct parabola miss2 = section_miss2(section, u);
        double fall = -exp(-2 * section.log_width) / 2;
        struct parabola log_density = {fall * miss2.a, fall * miss2.b,
                                       fall * miss2.c + section.log_density};
        gaussian.log_density = log_density;
        height = fmin(section.log_density, 0.0);
    }
    struct parabola p = gaussian.log_density;
    gaussian.peak = -p.b / (2 * p.a);
    gaussian.sigma = 1 / sqrt(-2 * p.a);
    double room = p.c + p.b * gaussian.peak / 2 - height + FAINTEST;
    double reach = room > 0 ? gaussian.sigma * sqrt(2 * room) : 0;
    gaussian.near = gaussian.peak - reach;
    gaussian.far = gaussian.peak + reach;
    return gaussian;
}

FORMULA real gaussian_density(struct gaussian gaussian, real s)
{
    return real_exp2(parabola_at(gaussian.log_density, s) * LOG2_E);
}

// `by` has the sums of weight * density.
FORMULA void gaussian_back(GLOBAL const struct galactic_plan *plan, GLOBAL const double *constants,
                           GLOBAL double *gradient, int component, struct vector u,
                           struct parabola by)
{
    if (component > plan->tube_count)
        quadric_back(gradient + cloud_first_constant(plan, component), u, by);
    else
        tube_back(&plan->tubes[component - 1], constants, gradient, u, by);
}

FORMULA int galactic_component_count(GLOBAL const struct galactic_plan *plan)
{
    return 1 + plan->tube_count + plan->cloud_count;
}

#endif
