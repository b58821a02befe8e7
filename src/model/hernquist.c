// The descriptors of MilkyWay@home's halos: R^-alpha (R + r0)^-(3 - alpha + delta) with its aux
// term, and the broken power law, which jumps at r0.
#include <string.h>

#include "model/density.h"
#include "model/formulas.h"

enum { EPSILON, ALPHA, Q, R0, DELTA, AUX_A, AUX_B, AUX_C }; // as in struct background_parameters

static const double thick_disk_r0 = 12; // kpc; fixed in MilkyWay@home's separation 1.46
static const double hernquist_cost = 2, general_cost = 12, broken_cost = 7;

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
        row.usual = thick_disk_r0;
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

static double r0_of(const struct model *model, const double *values)
{
    return model->variant == MODEL_THICK_DISK ? thick_disk_r0 : values[R0];
}

static void prepare(struct galaxy *galaxy, int k, const struct model *model, const double *values)
{
    // In this unit r0 is a power of two, which a float holds exactly. It is at least 8 kpc, which
    // keeps the powers within a float's range.
    int exponent = 0;
    double r0 = r0_of(model, values), alpha = values[ALPHA], delta = values[DELTA];
    double unit = fmax(fabs(r0), 16 * (r0 == 0 ? 1 : frexp(fabs(r0), &exponent)));
    bool is_plain = alpha == 1 && delta == 1;
    struct halo *halo =
        halo_init(galaxy, model, values, is_plain ? FORMULA_HERNQUIST : FORMULA_GENERAL,
                  is_plain ? hernquist_cost : general_cost, unit, pow(unit, -(3 + delta)));
    double outer = 3 - alpha + delta;
    memcpy(halo->constants, (double[MAX_CONSTANTS]){r0 / unit, alpha, outer, log2(unit)},
           sizeof halo->constants);
    halo->break_count = halo->has_pole = r0 < 0;
    halo->breaks[0] = -r0 / unit;
    halo->steepness = fabs(alpha) + fabs(outer);
    halo->slack_bits = fabs(outer) / 2;
    halo->turning_point = -alpha * r0 / unit / (3 + delta);
    if (r0 < 0)
        galaxy->faults[k] = "has a negative r0";
    if (model->aux_term) {
        struct background *background = &galaxy->background;
        background->aux_a = background->halo_share * values[AUX_A];
        background->aux_b = background->halo_share * values[AUX_B];
        background->aux_c = background->halo_share * values[AUX_C];
    }
}

static void allow_derivative(struct component *component, int place)
{
    if (component->formula == FORMULA_HERNQUIST && (place == ALPHA || place == DELTA)) {
        component->formula = FORMULA_GENERAL;
        component->cost += general_cost - hernquist_cost;
    }
}

static void chain_rule(const struct galaxy *galaxy, int k, const struct model *model,
                       const double *values, const struct moments *moments, double *gradient)
{
    const double *by = moments->components[k];
    gradient[ALPHA] = by[MOMENT_BY_ALPHA];
    gradient[DELTA] = by[MOMENT_BY_DELTA];
    gradient[R0] = model->variant == MODEL_CLASSIC ? by[MOMENT_BY_R0] : 0;
    if (model->aux_term && !model->broken_power_law) {
        gradient[EPSILON] += aux_sum(moments->aux, values[AUX_A], values[AUX_B], values[AUX_C]);
        gradient[AUX_A] = galaxy->background.halo_share * moments->aux.of_g2;
        gradient[AUX_B] = galaxy->background.halo_share * moments->aux.of_g;
        gradient[AUX_C] = galaxy->background.halo_share * moments->aux.of_1;
    }
}

const struct density hernquist_density = {parameter, prepare, chain_rule, scale, allow_derivative};

// Files give it the same parameters, though it has neither a disk nor an aux term.
static struct parameter broken_parameter(const struct model *model, int place)
{
    struct parameter row = parameter(model, place);
    row.is_ignored |= row.role == PARAMETER_SHARE || row.role == PARAMETER_AUX;
    row.moves_jump = place == Q || (place == R0 && !row.is_ignored);
    if (place == ALPHA || place == DELTA)
        row.likely = (struct interval){2, 4};
    return row;
}

static void broken_prepare(struct galaxy *galaxy, int k, const struct model *model,
                           const double *values)
{
    (void)k;
    struct halo *halo =
        halo_init(galaxy, model, values, FORMULA_BROKEN, broken_cost, SUN_DISTANCE, 1);
    halo->constants[HALO_R0] = halo->breaks[0] = r0_of(model, values) / SUN_DISTANCE;
    halo->constants[HALO_INNER] = values[ALPHA];
    halo->constants[HALO_OUTER] = values[DELTA];
    halo->break_count = 1;
    halo->steepness = fmax(fabs(values[ALPHA]), fabs(values[DELTA]));
}

const struct density broken_density = {broken_parameter, broken_prepare, chain_rule,
                                       .scale = scale};
