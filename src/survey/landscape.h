// What climbs and chains move on: ln of a survey's likelihood on its mosaics, but for a constant,
// times the prior. Its points are in a Galaxy's coordinates.
#ifndef STARSIFT_SURVEY_LANDSCAPE_H
#define STARSIFT_SURVEY_LANDSCAPE_H

#include "survey/mosaic.h"

struct landscape {
    struct surveyor *surveyor;
    struct mosaic mosaics[MAX_TRACERS];
    uint64_t edition;
    struct details details;
    struct pacer pacer;
    double evaluations;

    struct milky_way galaxy; // gives the form, and the values that are fixed
    double *prior_mean, *prior_precision, log_prior_height;
};

// Free it after a failure too.
bool landscape_init(struct landscape *landscape, struct surveyor *surveyor,
                    struct starsift_error *error);
void landscape_free(struct landscape *landscape);

// Call it before the rest, and lay the mosaics next.
bool landscape_choose(struct landscape *landscape, const struct milky_way *galaxy,
                      struct starsift_error *error);

// For all of these points, and for those near them.
bool landscape_lay(struct landscape *landscape, const double *points, size_t count,
                   struct starsift_error *error);

enum resolution { RESOLVED, UNRESOLVED, UNRESOLVABLE }; // by the mosaics as they lie, or by any

bool landscape_resolution(struct landscape *landscape, const double *point,
                          enum resolution *resolution, struct starsift_error *error);

// A height that is not finite becomes -inf. `gradients` may be NULL.
bool landscape_evaluate(struct landscape *landscape, const double *points, size_t count,
                        double *heights, double *gradients, struct starsift_error *error);

// Adds its derivatives to any gradient.
double landscape_log_prior(const struct landscape *landscape, const double *point,
                           double *gradient);

// Minus the second derivatives.
bool landscape_curvature(struct landscape *landscape, const double *point, double *curvature,
                         struct starsift_error *error);

#endif
