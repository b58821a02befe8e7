// What every formula works with: rays from the Sun, their paths past a core, and nodes along them.
//
// Formulas are written over two types, each a number or a vector of them with C's operators. `wide`
// is a double, for what holds along a whole ray; `real` may be a float. Whoever includes them first
// defines FORMULA, to declare an inlined function, and the operations that formulas.h gives for
// plain doubles. They keep to what C, CUDA and OpenCL C have in common.
#ifndef STARSIFT_MODEL_RAY_H
#define STARSIFT_MODEL_RAY_H

#include "model/component.h"

// Distances along a ray count in lengths of this vector.
struct rays {
    wide x, y, z;
};

// At distance s, x^2 is (slope * s + offset)^2 + miss2, a form that rounding cannot turn negative.
struct path {
    real slope, offset, miss2;
    real level; // a stream's biased log2 where the ray comes closest
    real climb; // the disk's height, for each unit of s
};

// A formula adds its density times weight * 2^shade, which is also shaded_weight. Without shading,
// `shade` is -0, whose addition costs nothing.
struct node {
    real s, weight, shade, shaded_weight;
};

// A formula has MOMENT_COUNT sums along a ray, and the compiler drops those that are not used. The
// first is of the density. A halo's next is of that times s^2 times -(d ln density / dx) / x.
enum { SUM_VALUE, SUM_FALL, FIRST_HALO_SUM };

// A halo's moments are derivatives.
enum { MOMENT_BY_SHARE = MOMENT_VALUE + 1, MOMENT_BY_LOG_Q, FIRST_HALO_MOMENT };

FORMULA void add_fall(real *sums, real term, struct node node, real fall)
{
    sums[SUM_FALL] = real_fma(term * (node.s * node.s), fall, sums[SUM_FALL]);
}

FORMULA wide rays_dot(struct rays rays, double x, double y, double z)
{
    return real_fma(rays.x, wide_of(x), real_fma(rays.y, wide_of(y), rays.z * z));
}

// From a stripe's axes to the Galaxy's.
FORMULA struct rays rays_in_frame(struct rays on_sphere, struct vector a, struct vector b,
                                  struct vector c)
{
    wide x = rays_dot(on_sphere, a.x, b.x, c.x), y = rays_dot(on_sphere, a.y, b.y, c.y);
    wide z = rays_dot(on_sphere, a.z, b.z, c.z);
    // The length is 1 to eleven digits, so one step of Newton's method normalises it.
    wide shrink = real_fma(real_fma(x, x, real_fma(y, y, z * z)), wide_of(-0.5), wide_of(1.5));
    struct rays rays = {x * shrink, y * shrink, z * shrink};
    return rays;
}

// For rays that advance by `towards` in the core's direction and by the root of `aside2` across it.
FORMULA struct path path_past(wide towards, wide aside2, double distance, wide bias, wide climb)
{
    aside2 = aside2 + 1e-200; // so a ray parallel to the core needs no special case
    wide slope2 = real_fma(towards, towards, aside2), reach = wide_over_root(distance, slope2);
    wide miss2 = aside2 * reach * reach;
    struct path path = {narrowed(wide_root(slope2)), narrowed(-towards * reach), narrowed(miss2),
                        narrowed(bias - miss2), narrowed(climb)};
    return path;
}

FORMULA struct path halo_path(const struct component *component, struct rays rays)
{
    wide y = rays.y * component->halo.scale, z = rays.z * component->halo.vertical_scale;
    return path_past(rays.x * component->halo.scale, real_fma(y, y, z * z), component->distance,
                     wide_of(0), wide_of(0));
}

FORMULA real path_along(struct path path, real s)
{
    return real_fma(path.slope, s, path.offset);
}

FORMULA real path_x2(struct path path, real s)
{
    real along = path_along(path, s);
    return real_fma(along, along, path.miss2);
}

#endif
