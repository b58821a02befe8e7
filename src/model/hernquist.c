// The descriptor of MilkyWay@home's halo, R^-alpha (R + r0)^-(3 - alpha + delta), and its aux term.
#include "model/density.h"

enum { EPSILON, ALPHA, Q, R0, DELTA, AUX_A, AUX_B, AUX_C }; // as in struct background_parameters

static struct parameter parameter(const struct model *model, int place)
{
    static const struct parameter table[BACKGROUND_PARAMETER_COUNT] = {
        [ALPHA] = {"innerPower", .usual = 1, .bounds = {0, 4}, .likely = {0.8, 1.2},
                   .scale = {.unit = 4}},
        [R0] = {"r0", "kpc", .usual = NAN, .is_free = true, .bounds = {1, 100}, .likely = {5, 20},
                .scale = {.knee = 1, .unit = 3}},
        [DELTA] = {"outerPower", .usual = 1, .bounds = {0, 6}, .likely = {0.8, 1.2},
                   .scale = {.unit = 3}},
        [AUX_A] = {"a", .role = PARAMETER_AUX, .bounds = {-1000, 1000}},
        [AUX_B] = {"b", .role = PARAMETER_AUX, .bounds = {-1000, 1000}},
        [AUX_C] = {"c", .role = PARAMETER_AUX, .bounds = {-1000, 1000}},
    };
    struct parameter row = halo_parameter(model, table, place);
    if (place == R0 && model->variant == MODEL_THICK_DISK) {
        row.usual = THICK_DISK_R0;
        row.is_free = false;
        row.is_ignored = true;
    }
    row.is_ignored |= row.role == PARAMETER_AUX && !model->aux_term;
    return row;
}

// A unit of any aux coefficient changes the density at a typical star by about its whole size.
static struct scale scale(const double *values, double share, int place)
{
    (void)share;
    const double magnitude = 20, halo_density = 1e-6;
    double density = halo_density + fabs(values[AUX_C]) +
                     magnitude * (fabs(values[AUX_B]) + magnitude * fabs(values[AUX_A]));
    return (struct scale){.knee = density / pow(magnitude, AUX_C - place), .unit = 1};
}

const struct density hernquist_density = {.parameter = parameter, .scale = scale};
