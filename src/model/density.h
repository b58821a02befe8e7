// The Galaxy that one parameter set describes: each component's density, written plainly.
// The kernels in cpu/ and cuda/ compute the same from the same structures.
#ifndef STARSIFT_MODEL_DENSITY_H
#define STARSIFT_MODEL_DENSITY_H

#include "model/coordinates.h"
#include "model/parameters.h"

// What there is to know of a density.
struct density {
    struct parameter (*parameter)(const struct model *model, int place);
    struct scale (*scale)(const double *values, double share, int place);
};

extern const struct density stream_density, hernquist_density, broken_density;

const struct density *model_density(const struct model *model, int component);
struct parameter halo_parameter(const struct model *model, const struct parameter *table,
                                int place);

#define THICK_DISK_R0 12 // kpc; fixed in MilkyWay@home's separation 1.46

// The thick disk's inverse scale length and height, 1/kpc, digit for digit as MilkyWay@home's.
#define DISK_RADIAL_DECAY 0.285714286
#define DISK_VERTICAL_DECAY 1.428571429

enum halo_shape {
    HALO_HERNQUIST, // alpha = delta = 1, which needs no logarithm
    HALO_GENERAL,
    HALO_BROKEN,
};

struct background {
    enum halo_shape shape;
    bool has_disk; // even if its share is zero
    double halo_share, disk_share;
    double q, r0, alpha, delta;
    double aux_a, aux_b, aux_c; // with the halo's share in them; zero where there is no aux term
};

// A Gaussian cylinder, seen in the plane across its axis. `towards` points from the Sun to the
// axis, which lies `distance` kpc away, and `across` is at right angles to both.
struct stream {
    struct vector towards, across;
    double distance;
    double sigma;  // kpc, never negative
    bool vanishes; // too thin to count: its density is zero everywhere
};

struct galaxy {
    struct background background;
    int stream_count;
    struct stream streams[MAX_STREAMS];
    double weights[MAX_COMPONENTS]; // each component's share of the stars; they add up to 1
    double total_weight;            // what the weights added up to before that
};

void galaxy_init(struct galaxy *galaxy, const struct model *model,
                 const union parameters *parameters);

struct vector stream_axis(const struct stream *stream);

// Densities at a Galactocentric point. The aux term is apart, as it depends on magnitude alone.
double galaxy_density(const struct galaxy *galaxy, int component, struct vector point);
double aux_density(const struct background *background, double aux_magnitude);

// The profiles that those are made of, shares left out. Radii and distances are in kpc.
double halo_radius(const struct background *background, struct vector point);
double halo_profile(const struct background *background, double radius);
double disk_profile(double cylindrical_radius, double height);
double stream_axis_distance(const struct stream *stream, struct vector point);
double stream_profile(const struct stream *stream, double axis_distance);

#endif
