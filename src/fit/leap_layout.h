// What the host and a GPU exchange for a leap. Both make a bool one byte, and pointers come last.
#ifndef STARSIFT_FIT_LEAP_LAYOUT_H
#define STARSIFT_FIT_LEAP_LAYOUT_H

#include "backend/mixture.h"
#include "engine/estimation.h"
#include "fit/climb_steps.h"
#include "fit/heights.h"

struct leap_plan {
    struct estimation estimation;
    double resolution, least_gain, target; // as in struct climb_rules
    int patience, never_hops, is_brief;
    struct space space;
};

// A climb's record is its block, and then this.
struct leaper {
    struct heights heights;
    struct climb climb;
};

// A climb's room on the GPU, which the host never sees.
struct leap_scratch {
    union parameters trial, gradient;
    struct galaxy galaxy;
    struct mixture mixture;
    struct set_scratch set;
    struct climb_scratch climb;
};

#endif
