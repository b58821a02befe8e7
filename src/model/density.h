// The descriptors of the densities, and what the host does with a galaxy.
#ifndef STARSIFT_MODEL_DENSITY_H
#define STARSIFT_MODEL_DENSITY_H

#include "model/galaxy.h"
#include "model/parameters.h"

struct bundle;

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

// For a halo's descriptor: the rows of its table, with epsilon and q filled in.
struct parameter halo_parameter(const struct model *model, const struct parameter *table,
                                int place);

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
