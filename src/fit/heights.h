// What a trail notes of a climb as it goes. A GPU compiles this too.
#ifndef STARSIFT_FIT_HEIGHTS_H
#define STARSIFT_FIT_HEIGHTS_H

#include "fit/climb.h"

enum {
    MARK_EVALUATIONS = 8, // between two marks
    MARKS = 16,
};

// A climb's first fitness, and its best by each mark. Zero for one that it has not reached.
struct heights {
    double values[1 + MARKS];
};

DEVICE void heights_note(GLOBAL struct heights *heights, GLOBAL const struct climb *climb)
{
    int passed = climb->evaluations / MARK_EVALUATIONS;
    if (passed <= MARKS && (climb->evaluations == 1 || climb->evaluations % MARK_EVALUATIONS == 0))
        heights->values[passed] = climb->fitness;
}

#endif
