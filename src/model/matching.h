// Streams have no names and their axes no sense, so many parameter sets describe one Galaxy. This
// tells which of one set's streams is which of another's.
#ifndef STARSIFT_MODEL_MATCHING_H
#define STARSIFT_MODEL_MATCHING_H

#include "model/model.h"

// Stream order[k] of the one set answers to stream k of the other.
struct matching {
    int order[MAX_STREAMS];
    bool is_identity;
    double gaps[MAX_STREAMS]; // about 1 if it has moved by its width, or turned by 45 degrees
    double gap;               // their sum
};

// Pairs the most alike first, but only streams of the same `kinds`. The pairs do not depend on
// the order in which `parameters` has its streams.
struct matching streams_match(const struct model *model, const int *kinds,
                              const union parameters *parameters, const union parameters *pattern);

union parameters streams_reordered(const struct model *model, const union parameters *parameters,
                                   const int *order);

// Gives the same line by the angles that are nearest to the pattern's.
void axis_turn_towards(struct stream_parameters *stream, const struct stream_parameters *pattern);

#endif
