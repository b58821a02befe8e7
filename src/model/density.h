// The Galaxy that one parameter set describes, and the descriptors of its densities.
#ifndef STARSIFT_MODEL_DENSITY_H
#define STARSIFT_MODEL_DENSITY_H

#include "model/coordinates.h"
#include "model/parameters.h"
#include "model/selection.h"

struct bundle;

// A Gaussian cylinder, seen in the plane across its axis. `towards` points from the Sun to the
// axis, which lies `distance` kpc away, and `across` is at right angles to both.
struct stream {
    struct vector towards, across;
    double distance;
    double sigma; // kpc, never negative
};

static inline struct vector stream_axis(const struct stream *stream)
{
    return vector_cross(stream->towards, stream->across);
}

struct galaxy {
    struct background {
        double q, halo_share;
        double aux_a, aux_b, aux_c; // with the halo's share in them; zero without an aux term
    } background;
    struct stripe_frame frame; // in which streams are placed
    int stream_count;
    struct stream streams[MAX_STREAMS];
    struct component components[MAX_COMPONENTS];
    const char *faults[MAX_COMPONENTS]; // why one is no distribution, as in "has q = 0"; or NULL
    double weights[MAX_COMPONENTS];     // each component's share of the stars; they add up to 1
    double total_weight;                // what the weights added up to before that
};

// Moments of every component, and of the aux term. The background's value includes that term.
struct moments {
    double components[MAX_COMPONENTS][MOMENT_COUNT];
    struct aux_moments aux;
};

// All that there is to know of a density but its formula. `values` and `gradient` start at the
// component's first parameter, and `place` counts from there.
struct density {
    struct parameter (*parameter)(const struct model *model, int place);
    // Fills in component k of the galaxy.
    void (*prepare)(struct galaxy *galaxy, int k, const struct model *model, const double *values);
    // From moments to derivatives, but for those by a weight, a halo's share and q.
    void (*chain_rule)(const struct galaxy *galaxy, int k, const struct model *model,
                       const double *values, const struct moments *moments, double *gradient);
    // Optional: for parameters whose row has no scale; and to leave a shortcut that has no
    // derivative by some parameter.
    struct scale (*scale)(const double *values, double share, int place);
    void (*allow_derivative)(struct component *component, int place);
};

extern const struct density stream_density, broken_density;
extern const char *const halo_names[]; // by model.halo, then NULL

const struct density *model_density(const struct model *model, int component);

// For a halo's descriptor: the rows of its table, with epsilon and q filled in; and its component,
// with a unit of length in kpc and a factor on its formula.
struct parameter halo_parameter(const struct model *model, const struct parameter *table,
                                int place);
struct halo *halo_init(struct galaxy *galaxy, const struct model *model, const double *values,
                       int formula, double cost, double unit, double factor);

// Fills in a galaxy's `weights` alone, and returns its `total_weight`.
double model_weights(const struct model *model, const union parameters *parameters,
                     double *weights);

void galaxy_init(struct galaxy *galaxy, const struct model *model,
                 const union parameters *parameters);

// Call it next, if the gradient by the bundle's free parameters may be wanted.
void galaxy_allow_gradient(struct galaxy *galaxy, const struct model *model,
                           const struct bundle *bundle);

// `stars` holds the sums of a star batch over all `star_count` stars.
union parameters fitness_gradient(const struct model *model, const union parameters *parameters,
                                  const struct galaxy *galaxy, const struct moments *integrals,
                                  const struct moments *stars, size_t star_count);

// Densities at a Galactocentric point. The aux term is apart, as it depends on magnitude alone.
double galaxy_density(const struct galaxy *galaxy, int component, struct vector point);
double aux_density(const struct background *background, double aux_magnitude);

// What those are made of: the kpc from a point to a component's core, flattening included; its
// formula there; and the disk's. Shares are left out.
double core_distance(const struct galaxy *galaxy, int component, struct vector point);
double profile_at(const struct galaxy *galaxy, int component, double distance);
double disk_profile(double cylindrical_radius, double height);

// Whether rounding alone could make two processors differ widely within `reach` kpc: near a pole,
// or where an absurd flattening takes a halo out of a float's range.
static inline bool component_is_ill_conditioned(const struct component *component, double reach)
{
    return component->formula != FORMULA_STREAM &&
           (component->halo.has_pole || fabs(component->halo.vertical_scale) * reach > 1e4);
}

#endif
