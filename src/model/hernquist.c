// The descriptors of MilkyWay@home's halos: R^-alpha (R + r0)^-(3 - alpha + delta) with its aux
// term, and the broken power law, which jumps at r0.
#include "model/density.h"
#include "model/hernquist_density.h"

static struct parameter parameter(const struct model *model, int place)
{
    static const struct parameter table[BACKGROUND_PARAMETER_COUNT] = {
        [PLACE_ALPHA] = {"innerPower", .usual = 1, .bounds = {0, 4}, .likely = {0.8, 1.2},
                         .scale = {.unit = 4}},
        [PLACE_R0] = {"r0", "kpc", .usual = NAN, .is_free = true, .bounds = {1, 100},
                      .likely = {5, 20}, .scale = {.knee = 1, .unit = 3}},
        [PLACE_DELTA] = {"outerPower", .usual = 1, .bounds = {0, 6}, .likely = {0.8, 1.2},
                         .scale = {.unit = 3}},
        [PLACE_AUX_A] = {"a", .role = PARAMETER_AUX, .bounds = {-1000, 1000}},
        [PLACE_AUX_B] = {"b", .role = PARAMETER_AUX, .bounds = {-1000, 1000}},
        [PLACE_AUX_C] = {"c", .role = PARAMETER_AUX, .bounds = {-1000, 1000}},
    };
    struct parameter row = halo_parameter(model, table, place);
    if (place == PLACE_R0 && model->variant == MODEL_THICK_DISK) {
        row.usual = thick_disk_r0;
        row.is_free = false;
        row.is_ignored = true;
    }
    row.is_ignored |= row.role == PARAMETER_AUX && !model->aux_term;
    return row;
}

const struct density hernquist_density = {parameter, hernquist_prepare, hernquist_chain_rule,
                                          hernquist_scale, hernquist_allow_derivative};

// Files give it the same parameters, though it has neither a disk nor an aux term.
static struct parameter broken_parameter(const struct model *model, int place)
{
    struct parameter row = parameter(model, place);
    row.is_ignored |= row.role == PARAMETER_SHARE || row.role == PARAMETER_AUX;
    row.moves_jump = place == PLACE_Q || (place == PLACE_R0 && !row.is_ignored);
    if (place == PLACE_ALPHA || place == PLACE_DELTA)
        row.likely = (struct interval){2, 4};
    return row;
}

static void broken_prepare(struct galaxy *galaxy, int k, const struct model *model,
                           const double *values)
{
    (void)k;
    const double broken_cost = 7;
    struct halo *halo =
        halo_init(galaxy, model, values, FORMULA_BROKEN, broken_cost, SUN_DISTANCE, 1);
    halo->constants[HALO_R0] = halo->breaks[0] = r0_of(model, values) / SUN_DISTANCE;
    halo->constants[HALO_INNER] = values[PLACE_ALPHA];
    halo->constants[HALO_OUTER] = values[PLACE_DELTA];
    halo->break_count = 1;
    halo->steepness = fmax(fabs(values[PLACE_ALPHA]), fabs(values[PLACE_DELTA]));
}

const struct density broken_density = {broken_parameter, broken_prepare, hernquist_chain_rule,
                                       .scale = hernquist_scale};
