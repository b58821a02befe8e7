// Counts simulated stars in bins, and holds the counts against the reference's integrals over them.
#include <math.h>
#include <string.h>

#include "model/coordinates.h"
#include "simulate/simulator.h"
#include "tests/support/reference.h"
#include "tests/support/testing.h"

enum {
    STAR_COUNT = 200000,
    MAGNITUDE_BINS = 8,
    MU_BINS = 5,
    NU_BINS = 2,
    BIN_COUNT = MAGNITUDE_BINS * MU_BINS * NU_BINS,
    COMPONENT_COUNT = 2,
};

// In standard deviations of chi-squared. Chance exceeds it less than once in a thousand times.
static const double allowed_excess = 4.5;

// The bins divide `window`, whose steps are those of one bin. Cuts must cover whole bins.
struct experiment {
    struct workunit workunit;
    struct area window;
};

struct histogram {
    double bins[COMPONENT_COUNT][BIN_COUNT];
};

static struct experiment ordinary(void)
{
    struct area stripe = {{16, 22.4, 8}, {130, 230, 12}, {-1.25, 1.25, 2}};
    return (struct experiment){
        .workunit =
            {.problem.model =
                 {.variant = MODEL_THICK_DISK, .wedge = 19, .convolve = 16, .stream_count = 1},
             .bundle.start =
                 {.background = {.epsilon = 0.99, .alpha = 1, .q = 0.56, .r0 = 9, .delta = 1},
                  .streams = {{.mu = 180, .r = 20, .theta = 1, .phi = 2, .sigma = 4}}},
             .problem.area_count = 1,
             .problem.areas = {stripe}},
        .window = stripe,
    };
}

static struct axis axis_part(struct axis axis, int part, int parts)
{
    double width = (axis.max - axis.min) / parts;
    return (struct axis){axis.min + part * width, axis.min + (part + 1) * width, axis.steps};
}

static struct area bin_area(const struct area *window, int bin)
{
    return (struct area){axis_part(window->magnitude, bin / NU_BINS / MU_BINS, MAGNITUDE_BINS),
                         axis_part(window->mu, bin / NU_BINS % MU_BINS, MU_BINS),
                         axis_part(window->nu, bin % NU_BINS, NU_BINS)};
}

// Negative outside the axis. Only mu ever reaches the modulus.
static int axis_bin(struct axis axis, double value, int bins)
{
    double place = fmod(value - axis.min + 720, 360) / (axis.max - axis.min);
    return place < 1 ? (int)(place * bins) : -BIN_COUNT;
}

static int bin_at(const struct area *window, double magnitude, double mu, double nu)
{
    int row = axis_bin(window->magnitude, magnitude, MAGNITUDE_BINS) * MU_BINS +
              axis_bin(window->mu, mu, MU_BINS);
    return row * NU_BINS + axis_bin(window->nu, nu, NU_BINS);
}

static bool is_cut(const struct workunit *workunit, struct area bin)
{
    for (int i = 1; i < workunit->problem.area_count; i++)
        if (bin_at(&workunit->problem.areas[i], (bin.magnitude.min + bin.magnitude.max) / 2,
                   (bin.mu.min + bin.mu.max) / 2, (bin.nu.min + bin.nu.max) / 2) >= 0)
            return true;
    return false;
}

static struct histogram integrals(const struct experiment *experiment)
{
    struct histogram histogram = {0};
    struct workunit part = experiment->workunit;
    part.problem.area_count = 1;
    for (int bin = 0; bin < BIN_COUNT; bin++) {
        part.problem.areas[0] = bin_area(&experiment->window, bin);
        if (is_cut(&experiment->workunit, part.problem.areas[0]))
            continue;
        struct set_result result = reference_evaluate(&part, 0);
        for (int k = 0; k < COMPONENT_COUNT; k++)
            histogram.bins[k][bin] = result.integrals[k];
    }
    return histogram;
}

static struct histogram counts(const struct experiment *experiment)
{
    const struct workunit *workunit = &experiment->workunit;
    struct stripe_frame frame = stripe_frame(&workunit->problem.model);
    struct starsift_error error;
    struct simulator *simulator =
        simulator_create(&workunit->problem, &workunit->bundle.start, 1, &error);
    assert_non_null(simulator);
    struct histogram histogram = {0};
    for (int i = 0; i < STAR_COUNT; i++) {
        struct simulated_star drawn;
        assert_true(simulator_draw(simulator, &drawn, &error));
        struct star star = drawn.star;
        struct stripe_angles angles = stripe_angles(&frame, galactic_direction(star.l, star.b));
        int bin = bin_at(&experiment->window, magnitude_of_distance(star.r), angles.mu, angles.nu);
        if (bin >= 0)
            histogram.bins[drawn.component][bin]++;
    }
    simulator_free(simulator);
    return histogram;
}

// How many standard deviations chi-squared lies above its mean.
static double chi_squared_excess(const double *bin_counts, const double *bin_integrals)
{
    double count = 0, integral = 0;
    for (int bin = 0; bin < BIN_COUNT; bin++) {
        count += bin_counts[bin];
        integral += bin_integrals[bin];
    }
    assert_true(count > 1000);

    // Nearly empty bins are counted together, as one that is given a variance of at least 5.
    double chi_squared = 0, freedom = 0, sparse_surplus = 0, sparse_expected = 0;
    for (int bin = 0; bin < BIN_COUNT; bin++) {
        double expected = count * bin_integrals[bin] / integral;
        double surplus = bin_counts[bin] - expected;
        if (expected < 5) {
            sparse_surplus += surplus;
            sparse_expected += expected;
        } else {
            chi_squared += surplus * surplus / expected;
            freedom++;
        }
    }
    chi_squared += sparse_surplus * sparse_surplus / fmax(5, sparse_expected);
    assert_true(freedom >= 10);
    return (chi_squared - freedom) / sqrt(2 * freedom);
}

static void assert_follows_model(const struct experiment *experiment)
{
    struct histogram observed = counts(experiment), expected = integrals(experiment);
    for (int k = 0; k < COMPONENT_COUNT; k++) {
        double excess = chi_squared_excess(observed.bins[k], expected.bins[k]);
        if (!(excess < allowed_excess))
            fail_msg("component %d is off by %.1f standard deviations", k, excess);
    }
}

static void a_slightly_different_model_is_told_apart(void **state)
{
    (void)state;
    struct experiment experiment = ordinary();
    struct histogram observed = counts(&experiment);
    experiment.workunit.bundle.start.background.q *= 1.1;
    experiment.workunit.bundle.start.streams[0].sigma *= 1.05;
    struct histogram expected = integrals(&experiment);
    for (int k = 0; k < COMPONENT_COUNT; k++)
        assert_true(chi_squared_excess(observed.bins[k], expected.bins[k]) > allowed_excess);
}

static void modified_fit_with_cuts_past_360(void **state)
{
    (void)state;
    struct experiment experiment = ordinary();
    struct workunit *workunit = &experiment.workunit;
    workunit->problem.model.modfit = true;
    workunit->problem.model.wedge = 82;
    workunit->bundle.start.streams[0].mu = 5;
    experiment.window.mu.min = 320;
    experiment.window.mu.max = 420;
    workunit->problem.areas[0] = experiment.window;
    workunit->problem.areas[1] = (struct area){{16, 22.4, 1}, {0, 20, 1}, {0, 1.25, 1}};
    workunit->problem.areas[2] = (struct area){{18.4, 20.8, 1}, {340, 380, 1}, {-3, 3, 1}};
    workunit->problem.area_count = 3;
    assert_follows_model(&experiment);
}

static void classic_with_aux_term_in_sagittarius_coordinates(void **state)
{
    (void)state;
    struct experiment experiment = ordinary();
    experiment.workunit.problem.model = (struct model){.variant = MODEL_CLASSIC,
                                                       .aux_term = true,
                                                       .sgr_coordinates = true,
                                                       .wedge = 8,
                                                       .convolve = 5,
                                                       .stream_count = 1};
    experiment.workunit.bundle.start.background = (struct background_parameters){.alpha = 1.6,
                                                                                 .q = 0.7,
                                                                                 .r0 = 15,
                                                                                 .delta = 0.5,
                                                                                 .aux_a = 2e-7,
                                                                                 .aux_b = -8e-6,
                                                                                 .aux_c = 8.1e-5};
    assert_follows_model(&experiment);
}

static void broken_power_law(void **state)
{
    (void)state;
    struct experiment experiment = ordinary();
    experiment.workunit.problem.model.broken_power_law = true;
    experiment.workunit.bundle.start.background.alpha = 2.3;
    experiment.workunit.bundle.start.background.delta = 3.8;
    assert_follows_model(&experiment);
}

static void doubly_broken_power_law(void **state)
{
    (void)state;
    struct experiment experiment = ordinary();
    assert_true(switch_set_word(&experiment.workunit.problem.model, SWITCH_HALO, "doubly-broken"));
    const double values[] = {0.998, 1.7, 0.7, 12, 3.1, 28, 4.6};
    memcpy(experiment.workunit.bundle.start.values, values, sizeof values);
    assert_follows_model(&experiment);
}

static void narrow_stream(void **state)
{
    (void)state;
    struct experiment experiment = ordinary();
    experiment.workunit.problem.model.modfit = true;
    experiment.workunit.problem.model.convolve = 120;
    experiment.workunit.bundle.start.streams[0].r = 4;
    experiment.workunit.bundle.start.streams[0].sigma = 0.05;
    experiment.window = (struct area){{16, 19.2, 3}, {176, 184, 8}, {-1.25, 1.25, 4}};
    assert_follows_model(&experiment);
}

// Only its tail, ten sigmas out, reaches the stripe.
static void stream_outside_the_stripe(void **state)
{
    (void)state;
    struct experiment experiment = ordinary();
    struct stream_parameters *stream = &experiment.workunit.bundle.start.streams[0];
    struct vector pole = stripe_frame(&experiment.workunit.problem.model).pole;
    *stream = (struct stream_parameters){
        .mu = 260, .r = 40, .theta = acos(pole.z), .phi = atan2(pole.y, pole.x), .sigma = 2};
    experiment.window = (struct area){{20, 22.4, 6}, {227.5, 230, 10}, {-1.25, 1.25, 2}};
    experiment.workunit.problem.areas[0].mu.min = 215;
    assert_follows_model(&experiment);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slightly_different_model_is_told_apart),
        cmocka_unit_test(modified_fit_with_cuts_past_360),
        cmocka_unit_test(classic_with_aux_term_in_sagittarius_coordinates),
        cmocka_unit_test(broken_power_law),
        cmocka_unit_test(doubly_broken_power_law),
        cmocka_unit_test(narrow_stream),
        cmocka_unit_test(stream_outside_the_stripe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
