// From a profile's sums along one ray to its component's moments. The kernels share this source:
// before including it they define INLINE, and `number` as a double or a vector of them.
#ifndef STARSIFT_MODEL_MOMENT_FORMULAS_H
#define STARSIFT_MODEL_MOMENT_FORMULAS_H

#include "model/component.h"

// Weighted sums over a ray's nodes of the density, alone and times the factors shown. Only `value`
// is summed unless a gradient is wanted.
struct ray_sums {
    number value;
    number first;        // a stream: s; a halo: s^2 times minus its log's derivative by x, over x
    number second;       // a stream: s^2; a halo: 1 / (x + r0)
    number inner, outer; // log2 of what each of a halo's two powers is a power of
};

INLINE number ray_dot(number x, number y, number z, struct vector axis)
{
    return x * axis.x + y * axis.y + z * axis.z;
}

INLINE void add_stream_moments(const struct component *stream, number x, number y, number z,
                               struct ray_sums sums, number *moments)
{
    number towards = ray_dot(x, y, z, stream->stream.towards);
    number across = ray_dot(x, y, z, stream->stream.across);
    number axial = ray_dot(x, y, z, stream->stream.axis);
    number beyond = towards * sums.first - stream->distance * sums.value;
    number beyond_s = towards * sums.second - stream->distance * sums.first;
    moments[MOMENT_BEYOND] += beyond;
    moments[MOMENT_ACROSS] += across * sums.first;
    moments[MOMENT_BEYOND_AXIAL] += axial * beyond_s;
    moments[MOMENT_ACROSS_AXIAL] += axial * across * sums.second;
    moments[MOMENT_SQUARE] +=
        towards * beyond_s - stream->distance * beyond + across * across * sums.second;
}

INLINE void add_halo_moments(const struct component *halo, number z, struct ray_sums sums,
                             number *moments)
{
    double share = halo->halo.share, log_share = share / LOG2_E;
    number height = z * halo->halo.vertical_scale;
    moments[MOMENT_BY_SHARE] += halo->halo.whole_share * sums.value;
    moments[MOMENT_BY_LOG_Q] += share * height * height * sums.first;
    if (halo->profile == PROFILE_BROKEN) {
        moments[MOMENT_BY_ALPHA] -= log_share * sums.inner;
        moments[MOMENT_BY_DELTA] -= log_share * sums.outer;
        return;
    }
    moments[MOMENT_BY_R0] -= share * halo->halo.outer * halo->halo.scale * sums.second;
    moments[MOMENT_BY_ALPHA] += log_share * (sums.outer - sums.inner);
    moments[MOMENT_BY_DELTA] -= log_share * (sums.outer + halo->halo.log2_unit * sums.value);
}

// Unlike the others, this adds the value too.
INLINE void add_disk_moments(const struct component *halo, number disk, number *moments)
{
    moments[MOMENT_VALUE] += halo->halo.disk_share * disk;
    moments[MOMENT_BY_SHARE] -= disk;
}

#endif
