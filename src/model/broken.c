// The descriptor of MilkyWay@home's broken power law, which jumps at r0.
#include "model/density.h"

enum { EPSILON, ALPHA, Q, R0, DELTA }; // as in struct background_parameters

// Files give it the Hernquist halo's parameters, though it has neither a disk nor an aux term.
static struct parameter parameter(const struct model *model, int place)
{
    struct parameter row = hernquist_density.parameter(model, place);
    row.is_ignored |= row.role == PARAMETER_SHARE || row.role == PARAMETER_AUX;
    row.moves_jump = place == Q || (place == R0 && !row.is_ignored);
    if (place == ALPHA || place == DELTA)
        row.likely = (struct interval){2, 4};
    return row;
}

const struct density broken_density = {.parameter = parameter};
