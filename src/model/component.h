// One component's density as the kernels see it. Like the formulas, this needs no other header, so
// that OpenCL C can include it.
//
// A density depends on x, the distance to its core: a stream's axis or the Galactic centre. Each
// counts lengths in the unit that leaves its formula the least to do.
#ifndef STARSIFT_MODEL_COMPONENT_H
#define STARSIFT_MODEL_COMPONENT_H

#define LOG2_E 1.44269504088896340736
#define SUN_DISTANCE 8.5 // kpc from the Galactic centre, along -x; Cole et al. 2008

// Galactic Cartesian axes: x towards the centre, z towards the north pole.
struct vector {
    double x, y, z;
};

// For a gradient, a kernel sums a density's moments with it. Its formula names the rest.
enum { MOMENT_VALUE, MOMENT_COUNT = 8 };
enum { FORMULA_STREAM, FORMULA_DISK, FIRST_HALO_FORMULA }; // formulas.h lists the halos
enum { MAX_CONSTANTS = 5, MAX_BREAKS = 2 };

struct halo {
    double scale, vertical_scale; // units a kpc
    double share, whole_share;    // the formula's factor, and that if there were no disk
    double disk_share;
    int has_disk;                    // even if its share is zero
    double constants[MAX_CONSTANTS]; // the formula's own

    // Away from the centre it is smooth but at these x. There it has poles; or creases, where its
    // power changes by at most `bend`; or, if that is zero, jumps.
    int break_count, has_pole;
    double breaks[MAX_BREAKS], bend;
    // Between them, it changes by at most 2^slack_bits * f^steepness as |x| does by a factor of f,
    // for complex x too; and it has no peak unless at `turning_point`.
    double steepness, slack_bits, turning_point;
};

struct component {
    int formula;
    double cost;     // of one point on a GPU, in units of a stream's
    double distance; // from the Sun to the core
    union {
        struct {
            struct vector towards, across, axis; // as in struct stream, in units a kpc
        } stream;
        struct halo halo;
    };
};

#endif
