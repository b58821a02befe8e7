// The Galaxy that one parameter set describes. A GPU compiles this too.
#ifndef STARSIFT_MODEL_GALAXY_H
#define STARSIFT_MODEL_GALAXY_H

#include "model/coordinates.h"
#include "model/selection.h"

// A Gaussian cylinder, seen in the plane across its axis. `towards` points from the Sun to the
// axis, which lies `distance` kpc away, and `across` is at right angles to both.
struct stream {
    struct vector towards, across;
    double distance;
    double sigma; // kpc, never negative
};

DEVICE struct vector stream_axis(GLOBAL const struct stream *stream)
{
    return vector_cross(stream->towards, stream->across);
}

struct background {
    double q, halo_share;
    double aux_a, aux_b, aux_c; // with the halo's share in them; zero without an aux term
};

struct galaxy {
    struct background background;
    struct stripe_frame frame; // in which streams are placed
    int stream_count;
    struct stream streams[MAX_STREAMS];
    struct component components[MAX_COMPONENTS];
    CONSTANT char *faults[MAX_COMPONENTS]; // why one is no distribution: "has q = 0"; or NULL
    double weights[MAX_COMPONENTS];        // each component's share of the stars; they add up to 1
    double total_weight;                   // what the weights added up to before that
};

// Moments of every component, and of the aux term. The background's value includes that term.
struct moments {
    double components[MAX_COMPONENTS][MOMENT_COUNT];
    struct aux_moments aux;
};

// For a halo's descriptor: its component, with a unit of length in kpc and a factor on its formula.
DEVICE GLOBAL struct halo *halo_init(GLOBAL struct galaxy *galaxy, GLOBAL const struct model *model,
                                     GLOBAL const double *values, int formula, double cost,
                                     double unit, double factor)
{
    const double disk_cost = 2;
    bool has_disk = model_has_disk(model);
    double q = values[BACKGROUND_INDEX(q)],
           share = has_disk ? values[BACKGROUND_INDEX(epsilon)] : 1;
    galaxy->background = (struct background){.q = q, .halo_share = share};
    galaxy->faults[0] = q == 0 ? "has q = 0" : NULL;
    galaxy->components[0] = (struct component){.formula = formula,
                                               .cost = cost + (has_disk ? disk_cost : 0),
                                               .distance = SUN_DISTANCE / unit,
                                               .halo = {.scale = 1 / unit,
                                                        .vertical_scale = 1 / (unit * q),
                                                        .share = share * factor,
                                                        .whole_share = factor,
                                                        .disk_share = 1 - share,
                                                        .has_disk = has_disk}};
    return &galaxy->components[0].halo;
}

#endif
