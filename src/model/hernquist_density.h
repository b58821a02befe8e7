// The functions of the descriptor of MilkyWay@home's halo. A GPU compiles them too.
#ifndef STARSIFT_MODEL_HERNQUIST_DENSITY_H
#define STARSIFT_MODEL_HERNQUIST_DENSITY_H

#include "model/formulas.h"
#include "model/galaxy.h"
#include "model/scale.h"

// As in struct background_parameters.
enum {
    PLACE_EPSILON,
    PLACE_ALPHA,
    PLACE_Q,
    PLACE_R0,
    PLACE_DELTA,
    PLACE_AUX_A,
    PLACE_AUX_B,
    PLACE_AUX_C
};

static CONSTANT double thick_disk_r0 = 12; // kpc; fixed in MilkyWay@home's separation 1.46
static CONSTANT double hernquist_cost = 2, general_cost = 12;

// A unit of any aux coefficient changes the density at a typical star by about its whole size.
DEVICE struct scale hernquist_scale(GLOBAL const double *values, double share, int place)
{
    (void)share;
    const double magnitude = 20, halo_density = 1e-6;
    double density =
        halo_density + fabs(values[PLACE_AUX_C]) +
        magnitude * (fabs(values[PLACE_AUX_B]) + magnitude * fabs(values[PLACE_AUX_A]));
    return (struct scale){.knee = density / pow(magnitude, (double)(PLACE_AUX_C - place)),
                          .unit = 1};
}

DEVICE double r0_of(GLOBAL const struct model *model, GLOBAL const double *values)
{
    return model->variant == MODEL_THICK_DISK ? thick_disk_r0 : values[PLACE_R0];
}

DEVICE void hernquist_prepare(GLOBAL struct galaxy *galaxy, int k, GLOBAL const struct model *model,
                              GLOBAL const double *values)
{
    // In this unit r0 is a power of two, which a float holds exactly. It is at least 8 kpc, which
    // keeps the powers within a float's range.
    int exponent = 0;
    double r0 = r0_of(model, values), alpha = values[PLACE_ALPHA], delta = values[PLACE_DELTA];
    double unit = fmax(fabs(r0), 16 * (r0 == 0 ? 1 : frexp(fabs(r0), &exponent)));
    bool is_plain = alpha == 1 && delta == 1;
    GLOBAL struct halo *halo =
        halo_init(galaxy, model, values, is_plain ? FORMULA_HERNQUIST : FORMULA_GENERAL,
                  is_plain ? hernquist_cost : general_cost, unit, pow(unit, -(3 + delta)));
    double outer = 3 - alpha + delta;
    const double constants[MAX_CONSTANTS] = {r0 / unit, alpha, outer, log2(unit)};
    for (int i = 0; i < MAX_CONSTANTS; i++)
        halo->constants[i] = constants[i];
    halo->break_count = halo->has_pole = r0 < 0;
    halo->breaks[0] = -r0 / unit;
    halo->steepness = fabs(alpha) + fabs(outer);
    halo->slack_bits = fabs(outer) / 2;
    halo->turning_point = -alpha * r0 / unit / (3 + delta);
    if (r0 < 0)
        galaxy->faults[k] = "has a negative r0";
    if (model->aux_term) {
        GLOBAL struct background *background = &galaxy->background;
        background->aux_a = background->halo_share * values[PLACE_AUX_A];
        background->aux_b = background->halo_share * values[PLACE_AUX_B];
        background->aux_c = background->halo_share * values[PLACE_AUX_C];
    }
}

DEVICE void hernquist_allow_derivative(GLOBAL struct component *component, int place)
{
    if (component->formula == FORMULA_HERNQUIST && (place == PLACE_ALPHA || place == PLACE_DELTA)) {
        component->formula = FORMULA_GENERAL;
        component->cost += general_cost - hernquist_cost;
    }
}

DEVICE void hernquist_chain_rule(GLOBAL const struct galaxy *galaxy, int k,
                                 GLOBAL const struct model *model, GLOBAL const double *values,
                                 GLOBAL const struct moments *moments, GLOBAL double *gradient)
{
    GLOBAL const double *by = moments->components[k];
    gradient[PLACE_ALPHA] = by[MOMENT_BY_ALPHA];
    gradient[PLACE_DELTA] = by[MOMENT_BY_DELTA];
    gradient[PLACE_R0] = model->variant == MODEL_CLASSIC ? by[MOMENT_BY_R0] : 0;
    if (model->aux_term && !model->broken_power_law) {
        gradient[PLACE_EPSILON] +=
            aux_sum(moments->aux, values[PLACE_AUX_A], values[PLACE_AUX_B], values[PLACE_AUX_C]);
        gradient[PLACE_AUX_A] = galaxy->background.halo_share * moments->aux.of_g2;
        gradient[PLACE_AUX_B] = galaxy->background.halo_share * moments->aux.of_g;
        gradient[PLACE_AUX_C] = galaxy->background.halo_share * moments->aux.of_1;
    }
}

#endif
