// The whole evaluation, slowly, in long double. It shares no code with the library.
#ifndef STARSIFT_TESTS_REFERENCE_H
#define STARSIFT_TESTS_REFERENCE_H

#include "engine/results.h"
#include "input/workunit.h"

// How much of an integral's accuracy no method can keep.
struct conditioning {
    // The sum of the terms' sizes over the size of their sum. Cuts and negative terms raise it.
    double cancellation;
    // The relative change in the integral for a relative error in its points' positions.
    double steepness;
};

struct reference {
    struct set_result result;
    struct conditioning conditioning[MAX_COMPONENTS];
};

// Without stars, only the integrals mean anything.
struct set_result reference_evaluate(const struct workunit *workunit, size_t set_index);
struct reference reference_with_conditioning(const struct workunit *workunit, size_t set_index);

// One component's density at a Galactocentric point (x, y, z), without the aux term.
double reference_density(const struct workunit *workunit, size_t set_index, int component,
                         const double position[3]);

#endif
