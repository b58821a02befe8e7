// A climb up a landscape, in legs. Each measures the curvature and then takes BFGS steps from it.
#ifndef STARSIFT_SURVEY_ASCENT_H
#define STARSIFT_SURVEY_ASCENT_H

#include "survey/landscape.h"

enum { MOST_LEGS = 40 };
enum ascent_state { ASCENDING, AT_PEAK, STALLED, ASCENT_STATE_COUNT };

// Between two legs. What follows depends on nothing else.
struct ascent {
    int state, legs;
    double height;
    double point[MAX_SURVEY_PARAMETERS];
    double anchor[MAX_SURVEY_PARAMETERS]; // for which the mosaics were laid
};

void ascent_begin(struct ascent *ascent, const double *point, int dimension);

// It changes the ascent only if it succeeds.
bool ascent_leg(struct ascent *ascent, struct landscape *landscape, struct starsift_error *error);

// Writes or reads. False if what was read cannot be one.
bool ascent_transfer(struct ascent *ascent, int dimension, struct archive *archive);

#endif
