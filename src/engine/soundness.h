// Judges whether a set's fitness is a likelihood: whether its density is nowhere negative, adds up
// to 1 over the area, and owes little to stars outside it. docs/usage.md gives the limits.
#ifndef STARSIFT_ENGINE_SOUNDNESS_H
#define STARSIFT_ENGINE_SOUNDNESS_H

#include "engine/engine.h"

struct soundness;

// For the results of this engine. It must outlive the judge.
struct soundness *soundness_create(struct engine *engine, struct starsift_error *error);
void soundness_free(struct soundness *soundness);

// Sets the flaw of these parameters' result. On a grid as fine as those of
// real work, most sets take no evaluation.
bool soundness_judge(struct soundness *soundness, const union parameters *parameters,
                     struct set_result *result, struct starsift_error *error);

#endif
