// A name for a workunit's meaning: its values, areas, stars, sets and model flags. How the files
// were spelt does not enter. Checkpoints and result files store it, so it must never change.
#ifndef STARSIFT_MODEL_FINGERPRINT_H
#define STARSIFT_MODEL_FINGERPRINT_H

#include "model/bundle.h"
#include "model/problem.h"

struct fingerprint {
    char hex[33]; // 128 bits; tells accidents apart, not forgeries
};

struct fingerprint fingerprint_of(const struct problem *problem, const struct bundle *bundle);

#endif
