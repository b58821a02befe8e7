// A parameter as a user names it.
#ifndef STARSIFT_INPUT_PARAMETER_NAMES_H
#define STARSIFT_INPUT_PARAMETER_NAMES_H

#include "input/text.h"
#include "model/model.h"

// Besides streams[2].sigma, a stream's may read stream2.sigma, s2.sigma, 2.sigma or sigma2.
bool parameter_named(const struct model *model, struct span name, int *index,
                     struct starsift_error *error);

#endif
