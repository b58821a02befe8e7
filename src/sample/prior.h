// What is believed of each free parameter before the stars are seen. docs/sample.md states it.
#ifndef STARSIFT_SAMPLE_PRIOR_H
#define STARSIFT_SAMPLE_PRIOR_H

#include "fit/space.h"

enum prior_kind {
    PRIOR_UNIFORM,
    PRIOR_LOG_UNIFORM,
    PRIOR_NORMAL,
    PRIOR_LOGISTIC,  // of a log weight, whose share against the background's is then uniform
    PRIOR_ISOTROPIC, // of a polar angle
};

extern const char *const prior_names[]; // by kind, then NULL

// Each is cut off at its parameter's bounds.
struct prior {
    enum prior_kind kind;
    double mean, deviation; // of a normal one
};

// It points into itself, so it must stay in place.
struct priors {
    struct bundle bundle; // with the bounds that the priors give; it borrows the sets
    struct space space;
    struct prior of[MAX_PARAMETERS];
    int kinds[MAX_STREAMS]; // the first stream that could trade places with this one
};

// `changes` is as --priors has them, or NULL.
bool priors_init(struct priors *priors, const struct problem *problem, const struct bundle *bundle,
                 const char *changes, struct starsift_error *error);

// ln of the number of orders of the streams that have the same posterior.
double priors_log_symmetries(const struct priors *priors);

// A prior is a density times a weight. These give the value below which a share of that density
// lies, the inverse of that, and the density.
double prior_value(const struct priors *priors, int index, double share);
double prior_share(const struct priors *priors, int index, double value);
double prior_density(const struct priors *priors, int index, double value);

// ln of the weight, which only a normal prior has. Its derivative is added to `slope`.
double prior_log_weight(const struct priors *priors, int index, double value, double *slope);

struct prior_text {
    char text[128];
};

struct prior_text prior_text(const struct priors *priors, int index);

#endif
