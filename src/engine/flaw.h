// How a set can fail. A GPU compiles this too.
#ifndef STARSIFT_ENGINE_FLAW_H
#define STARSIFT_ENGINE_FLAW_H

#include <stdbool.h>

#include "base/portable.h"

// What MilkyWay@home reports in place of a fitness that is not finite.
#define FAILED_FITNESS (-999.0)

enum flaw_kind {
    FLAW_NONE, // or the set was not judged
    FLAW_NOT_FINITE,
    FLAW_NEGATIVE,
    FLAW_COARSE_GRID,
    // A user who counts every star accepts those from here on.
    FLAW_ON_STRAYS,
    FLAW_MANY_STRAYS,
};

// Why a set's fitness is no likelihood.
struct flaw {
    enum flaw_kind kind;
    int component;
};

DEVICE bool flaw_is_of_model(struct flaw flaw)
{
    return flaw.kind != FLAW_NONE && flaw.kind < FLAW_ON_STRAYS;
}

#endif
