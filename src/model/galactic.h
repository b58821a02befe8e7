// A survey's Galaxy as the kernels see it: a plan that no parameter changes, and a row of constants
// for each set. A gradient is a row of the same layout. OpenCL C can include this.
#ifndef STARSIFT_MODEL_GALACTIC_H
#define STARSIFT_MODEL_GALACTIC_H

#include "model/component.h"

enum { MAX_HALO_BREAKS = 3, MAX_CLOUDS_IN_SURVEY = 4, MAX_TUBES = 12, MAX_KNOTS = 16 };

// A quadratic function of position from the Sun: its coefficients of xx, yy, zz, xy, xz, yz, x, y,
// z and 1.
enum { QUADRIC_LINEAR = 6, QUADRIC_CONSTANT = 9, QUADRIC_SIZE };

// The row begins with the background. The halo's quadric is its elliptical radius, squared. Each
// break has log2 of its radius, then the power that it adds.
enum {
    HALO_QUADRIC = 0,
    HALO_LOG2_DENSITY = QUADRIC_SIZE,
    HALO_POWER,
    HALO_BREAKS,
    DISK_LOG2_DENSITY = HALO_BREAKS + 2 * MAX_HALO_BREAKS,
    DISK_RADIAL_FALL, // of log2 density, a kpc
    DISK_VERTICAL_FALL,
    FIRST_CLOUD_CONSTANT, // each cloud is one quadric: ln of its density
};

// A tube's splines, in the order of its constants. Each has a value and a bend for each knot.
enum { TUBE_X, TUBE_Y, TUBE_Z, TUBE_LOG_WIDTH, TUBE_LOG_DENSITY, TUBE_SPLINE_COUNT };

struct tube_plan {
    struct vector middle, ahead; // where its longitude phi1 is 0 and 90 degrees
    double half_length;          // radians; the knots lie evenly between minus and plus this
    int is_endless;
    int firsts[TUBE_SPLINE_COUNT], knot_counts[TUBE_SPLINE_COUNT];
};

struct galactic_plan {
    struct vector centre, north; // the Galactic centre from the Sun, and the disk's axis
    double softness;             // of the halo's breaks, in ln r
    int break_count, has_disk, cloud_count, tube_count, constant_count;
    struct tube_plan tubes[MAX_TUBES];
};

// Component 0 is the background. The tubes follow it, and then the clouds.
enum { MAX_SURVEY_COMPONENTS = 1 + MAX_TUBES + MAX_CLOUDS_IN_SURVEY, EVERY_COMPONENT = -1 };

enum {
    MAX_GALACTIC_CONSTANTS = FIRST_CLOUD_CONSTANT + MAX_CLOUDS_IN_SURVEY * QUADRIC_SIZE +
                             MAX_TUBES * TUBE_SPLINE_COUNT * 2 * MAX_KNOTS,
};

#define TAPER_ANGLE 0.087266462599716478 // radians, 5 degrees; past an end, a tube fades over this

#endif
