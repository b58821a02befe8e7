// Random starting points.
#ifndef STARSIFT_FIT_SEEDING_H
#define STARSIFT_FIT_SEEDING_H

#include "base/random.h"
#include "fit/space.h"

// Draws every free parameter, from where the Milky Way's are likely to be, as far as bounds allow.
void seed_all(const struct space *space, struct random *random, union parameters *parameters);

// Draws one stream anew, light enough to leave the rest of a good fit in place.
void seed_stream(const struct space *space, int stream, struct random *random,
                 union parameters *parameters);

// Whether a climb could not find this stream's place: it has less than a star, or lies just where
// an earlier one does, and is free to move.
bool stream_needs_seed(const struct space *space, int stream, const union parameters *parameters);

// Changes a good fit by one move, drawn at random, that a climb could not make.
void seed_variation(const struct space *space, struct random *random, union parameters *parameters);

#endif
