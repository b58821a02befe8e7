// One component's density, in the units that leave a kernel the least to do.
//
// Every profile depends on the distance to a core: a stream's axis, the disk's axis, or the
// Galactic centre. Along a ray that distance squared is (slope * s + offset)^2 + miss^2, a form
// that rounding cannot turn negative.
#ifndef STARSIFT_MODEL_COMPONENT_H
#define STARSIFT_MODEL_COMPONENT_H

#include "model/density.h"

#define LOG2_E 1.44269504088896340736

// Each as a function of x, the distance to its core.
enum profile {
    PROFILE_STREAM,    // 2^(-x^2)
    PROFILE_HERNQUIST, // 1 / (x (x + r0)^3)
    PROFILE_GENERAL,   // x^-inner (x + r0)^-outer
    PROFILE_BROKEN,    // x^-inner inside r0, x^-outer beyond
    PROFILE_DISK,      // 2^-(x + height); never a component alone, but a part of the background
};

// The disk's units of length, in 1/kpc.
#define DISK_RADIAL_SCALE (DISK_RADIAL_DECAY * LOG2_E)
#define DISK_VERTICAL_SCALE (DISK_VERTICAL_DECAY * LOG2_E)

struct component {
    enum profile profile;
    double distance; // from the Sun to the core
    union {
        struct {
            struct vector towards, across, axis; // as in struct stream, in units a kpc
        } stream;
        struct {
            double scale, vertical_scale; // units a kpc
            double log2_unit;
            double r0, inner, outer;
            double share, whole_share; // the profile's factor, and that if the halo were all
            double disk_share;
            bool has_disk;
        } halo;
    };
};

// For a gradient, a kernel sums a density's moments with it.
enum moment {
    MOMENT_VALUE,

    // A stream's density times its gap from the axis: on the far side from the Sun, and across;
    // those two times the way along the axis; and the gap squared.
    MOMENT_BEYOND,
    MOMENT_ACROSS,
    MOMENT_BEYOND_AXIAL,
    MOMENT_ACROSS_AXIAL,
    MOMENT_SQUARE,
    MOMENT_COUNT,

    // The background's are its derivatives.
    MOMENT_BY_SHARE = MOMENT_VALUE + 1,
    MOMENT_BY_LOG_Q,
    MOMENT_BY_R0,
    MOMENT_BY_ALPHA,
    MOMENT_BY_DELTA,
};

// A stream's units a kpc.
double stream_scale(const struct stream *stream);

// Fills one component for the background and one for each stream.
void components_init(struct component *components, const struct galaxy *galaxy);

#endif
