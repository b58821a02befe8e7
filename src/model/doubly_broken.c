// The descriptor of the doubly broken power law of Han et al. 2022 (arXiv:2208.04327), here
// flattened towards the Galactic plane and not tilted.
#include "model/density.h"
#include "model/formulas.h"

enum { EPSILON, INNER_POWER, Q, INNER_BREAK, MIDDLE_POWER, OUTER_BREAK, OUTER_POWER };

static struct parameter parameter(const struct model *model, int place)
{
    static const struct parameter table[BACKGROUND_PARAMETER_COUNT] = {
        [INNER_POWER] = {"innerPower", .bounds = {0, 6}, .likely = {1, 3}, .scale = {.unit = 6}},
        [MIDDLE_POWER] = {"middlePower", .bounds = {0, 8}, .likely = {2, 4}, .scale = {.unit = 4}},
        [OUTER_POWER] = {"outerPower", .bounds = {0, 10}, .likely = {3, 5}, .scale = {.unit = 6}},
        [INNER_BREAK] = {"innerBreak", "kpc", .bounds = {3, 20}, .likely = {10, 16},
                         .scale = {.knee = 1, .unit = 3}},
        [OUTER_BREAK] = {"outerBreak", "kpc", .bounds = {20, 100}, .likely = {22, 35},
                         .scale = {.knee = 1, .unit = 3}},
    };
    struct parameter row = halo_parameter(model, table, place);
    if (table[place].key) {
        row.usual = NAN;
        row.is_free = true;
    }
    row.moves_crease = place == Q || place == INNER_BREAK || place == OUTER_BREAK;
    return row;
}

// Whichever break is nearer acts as the inner one.
static int place_of_break(const double *values, int which)
{
    return (values[INNER_BREAK] > values[OUTER_BREAK]) == which ? INNER_BREAK : OUTER_BREAK;
}

static void prepare(struct galaxy *galaxy, int k, const struct model *model, const double *values)
{
    // Hernquist's density at the Sun in the thick-disk model, so that epsilon means much the same.
    const double at_sun = 1 / (SUN_DISTANCE * pow(SUN_DISTANCE + 12, 3)), cost = 8;
    const double powers[] = {values[INNER_POWER], values[MIDDLE_POWER], values[OUTER_POWER]};
    bool is_defined = values[INNER_BREAK] > 0 && values[OUTER_BREAK] > 0;
    struct halo *halo = halo_init(galaxy, model, values, FORMULA_DOUBLY_BROKEN, cost, SUN_DISTANCE,
                                  is_defined ? at_sun : NAN);
    if (!is_defined)
        galaxy->faults[k] = "has a break that is not positive";
    halo->constants[TWICE_POWER] = powers[0];
    halo->steepness = fmax(fabs(powers[0]), fmax(fabs(powers[1]), fabs(powers[2])));
    for (int i = 0; i < 2; i++) {
        halo->breaks[halo->break_count++] = values[place_of_break(values, i)] / SUN_DISTANCE;
        halo->constants[TWICE_BEND_1 + i] = log2(halo->breaks[i]);
        halo->constants[TWICE_RISE_1 + i] = powers[i + 1] - powers[i];
        // Even between equal powers, the derivatives by them have a crease.
        halo->bend = fmax(fmax(halo->bend, 1), fabs(powers[i + 1] - powers[i]));
    }
}

static void chain_rule(const struct galaxy *galaxy, int k, const struct model *model,
                       const double *values, const struct moments *moments, double *gradient)
{
    (void)galaxy, (void)model;
    const double *by = moments->components[k] + FIRST_HALO_MOMENT;
    gradient[INNER_POWER] = by[TWICE_POWER] - by[TWICE_RISE_1];
    gradient[MIDDLE_POWER] = by[TWICE_RISE_1] - by[TWICE_RISE_2];
    gradient[OUTER_POWER] = by[TWICE_RISE_2];
    for (int i = 0; i < 2; i++) {
        int place = place_of_break(values, i);
        gradient[place] = by[TWICE_BEND_1 + i] * LOG2_E / values[place];
    }
}

const struct density doubly_broken_density = {
    .parameter = parameter, .prepare = prepare, .chain_rule = chain_rule};
