// Integrates a component's probability over any small part of a stripe, on the CPU backend. Each
// side of the part is cut into panels of two Gauss points; the workunit's grid plays no part.
#ifndef STARSIFT_PLOT_INTEGRATOR_H
#define STARSIFT_PLOT_INTEGRATOR_H

#include "engine/settings.h"
#include "model/density.h"
#include "model/problem.h"

struct integrator;

struct part {
    double near, far;                      // observed kpc
    double mu_min, mu_max, nu_min, nu_max; // degrees
};

// NULL on failure. The problem and the galaxy must outlive it.
struct integrator *integrator_create(const struct problem *problem, const struct galaxy *galaxy,
                                     const struct settings *settings, struct starsift_error *error);
void integrator_free(struct integrator *integrator);

// Adds the integral to `sum`. No panel is longer than `panel` kpc, unless the part is very large.
bool integrator_add(struct integrator *integrator, int component, const struct part *part,
                    double panel, double *sum, struct starsift_error *error);

#endif
