// A mixture of Student's distributions, the clouds, that resembles the posterior and is easy to
// draw from. Their tails are heavy, as a walker is slow to leave a place where the reference is too
// low.
#ifndef STARSIFT_SAMPLE_REFERENCE_H
#define STARSIFT_SAMPLE_REFERENCE_H

#include "base/random.h"
#include "sample/posterior.h"

enum { MAX_CLOUDS = 64 };

struct reference {
    int dimension, count;
    struct cloud {
        double log_weight;
        double log_height; // of its weighted density, at its mean
        double experience; // the draws that its shape rests on
        double *mean;
        double *factor; // Cholesky's, of the scale matrix; it follows the mean
    } clouds[MAX_CLOUDS];
};

bool reference_init(struct reference *reference, int dimension, struct starsift_error *error);
void reference_free(struct reference *reference);

// Normalises the weights and sets the heights, after any change.
void reference_finish(struct reference *reference);

// From the chart to coordinates in which the cloud is round, and of unit scale, and back.
void cloud_whiten(const struct cloud *cloud, int dimension, const double *point, double *white);
void cloud_colour(const struct cloud *cloud, int dimension, const double *white, double *point);

// A cloud is a blend of normal distributions of many scales. This draws one: given a whitened
// point, or given nothing if the dimension is 0.
double cloud_scale(const double *white, int dimension, struct random *random);

// Also gives each cloud's share of the density, and the gradient unless that is NULL.
double reference_log_density(const struct reference *reference, const double *point, double *shares,
                             double *gradient);

// By these shares, or by the weights if they are NULL.
const struct cloud *reference_pick(const struct reference *reference, const double *shares,
                                   struct random *random);

// Laplace's approximation at the peak near each seed, and the prior. It means nothing if the
// objective is stopped.
bool reference_seed(struct reference *reference, struct posterior *posterior, enum stage stage,
                    const union parameters *seeds, int count, struct starsift_error *error);

struct weighted_draw {
    const double *point;
    double weight; // 1 for an independent draw
};

// Moves the clouds towards these draws of the posterior, and splits those that have many.
bool reference_refit(struct reference *reference, const struct posterior *posterior,
                     const struct weighted_draw *points, size_t count,
                     struct starsift_error *error);

#endif
