// What a likelihood is of: a model, a surveyed volume and the stars in it. Whatever computes gets
// its problem from here, whether from files or from arrays, and so passes the same checks.
#ifndef STARSIFT_MODEL_PROBLEM_H
#define STARSIFT_MODEL_PROBLEM_H

#include "model/footprint.h"

// What becomes of stars that lie outside the stripe or in a cut, where no integral covers them.
enum star_choice {
    STARS_AS_GIVEN, // they count, as in MilkyWay@home, unless they are most of the stars
    STARS_INSIDE,   // they are left out
    STARS_ALL,      // they count, whatever their number
    STARS_FOR_FIT,  // they are left out, unless they are most; a problem then has STARS_INSIDE
};

// Real workunits leave up to 3% of their stars outside the area.
#define TOLERATED_OUTSIDE_SHARE 0.15

struct problem {
    struct model model;
    int area_count;
    struct area areas[MAX_AREAS]; // the stripe, then cuts that lie in it and apart from each other
    size_t star_count;
    struct star *stars;
    enum star_choice star_choice;
    size_t stars_left_out;
};

// Begins a problem without stars. `areas` holds the stripe, then its cuts, which may overlap or
// stick out of it. Messages name no file.
bool problem_init(struct problem *problem, struct model model, const struct area *areas,
                  int area_count, const struct warnings *warnings, struct starsift_error *error);

// The problem owns the array from now on, even if it refuses the stars as another survey's.
bool problem_take_stars(struct problem *problem, struct star *stars, size_t count,
                        enum star_choice choice, const struct warnings *warnings,
                        struct starsift_error *error);

void problem_free(struct problem *problem);

// Refuses a problem where much of the area holds no star though a typical background would put
// many there. A fit would bend the model to explain that. `parameters` gives the fixed values.
bool problem_check_coverage(const struct problem *problem, const union parameters *parameters,
                            struct starsift_error *error);

#endif
