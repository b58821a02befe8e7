// Pins the bits of every result, for each SIMD path and method, to those of release 0.1.0.
//
// A digest depends on the order of the arithmetic, and on the last bit of the C library's exp, log,
// pow, sin and the like. The compiler and the thread count do not matter, with one catch: a
// compiler may join sin and cos into sincos, which rarely rounds otherwise. It does not on these
// cases. Those below are for glibc's functions on a processor with FMA. Where a probe shows that
// the functions round otherwise, the tests are skipped.
//
// A change that is meant to move bits stores the digests that the failures print, and says why.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/random.h"
#include "simulate/simulator.h"
#include "tests/support/evaluate.h"
#include "tests/support/scratch.h"

static const uint64_t stored_probe = 0x5efcaecdf6f386ea;
static const uint64_t stored_simulation = 0x8d28f418c89489e1;
static const struct digests {
    uint64_t grid, reduced, gradient;
} stored[] = {
    [SIMD_PORTABLE] = {0xfe2edd3af66a6bb5, 0x97d3e37a14af77da, 0xeeb5f92724705738},
    [SIMD_AVX2] = {0xf3e3acc97feb5883, 0x1234fd3b0bf3866c, 0x3b568391f294b004},
};

// Lua, to follow `preamble`. Between them they have every density and switch of that release.
static const char *const cases[] = {
    "",
    "modfit = true; convolve = 120; area[1].r_steps = 12; area[2] = cut",
    "modfit = true; background.innerPower = 1.4; background.outerPower = 2.2; free(powers)",
    "free(powers); sgr_coordinates = true; wedge = 8; convolve = 9",
    "modfit = true; aux(); free(powers, 'a', 'b', 'c')",
    "model = 'classic'; background.r0 = 7.3; free({'r0'}); area[2] = cut",
    "model = 'classic'; background.r0 = 19; background.innerPower = 0.6; aux(); free(powers, 'a')",
    "model = 'classic'; broken(); background.r0 = 21; free(powers, 'r0')",
    "modfit = true; broken(); aux(); free(powers)",
    // Through the Galactic plane and near the centre.
    ("wedge = 2; area[1].mu_min = 225; area[1].mu_max = 300; background.epsilon = 0.5\n"
     "streams[1].mu = 240; streams[2].mu = 280"),
    "streams[1].sigma = -0.15; streams[2].r = 150; streams[2].sigma = 4",
};

static const char preamble[] =
    "wedge = 19; convolve = 40\n"
    "background = {epsilon = 0.997, q = 0.56}\n"
    "streams = {{epsilon = -1.9, mu = 151, r = 23, theta = 2.3, phi = 3, sigma = 1},\n"
    "           {epsilon = -1, mu = 215, r = 48, theta = 1.9, phi = 2.9, sigma = 17.6}}\n"
    "area = {{r_min = 16, r_max = 22.5, r_steps = 40, mu_min = 135, mu_max = 230, mu_steps = 90,\n"
    "         nu_min = -1.25, nu_max = 1.25, nu_steps = 11}}\n"
    "local cut = {r_min = 16, r_max = 22.5, r_steps = 9, mu_min = 180, mu_max = 185,\n"
    "             mu_steps = 7, nu_min = 0, nu_max = 1, nu_steps = 3}\n"
    "local powers = {'innerPower', 'outerPower'}\n"
    "local function aux() background.a, background.b, background.c = 2e-9, -1e-8, 3e-7 end\n"
    "local function broken()\n"
    "  broken_power_law, background.innerPower, background.outerPower = true, 2.4, 3.7\n"
    "end\n"
    "local function free(keys, ...)\n"
    "  local all = {epsilon = 1, mu = 1, r = 1, theta = 1, phi = 1, sigma = 1}\n"
    "  optimize = {background = {epsilon = 1, q = 1}, streams = {all, all}}\n"
    "  for _, key in ipairs(keys) do optimize.background[key] = 1 end\n"
    "  for _, key in ipairs({...}) do optimize.background[key] = 1 end\n"
    "end\n";

enum { STAR_COUNT = 300 };

static const struct warnings unheard = {0};

// Compilers differ in the sign that they give a NaN.
static void digest_add(uint64_t *digest, const double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        struct random mixer = {0};
        if (!isnan(numbers[i]))
            memcpy(&mixer.state, &numbers[i], sizeof mixer.state);
        mixer.state ^= *digest;
        *digest = random_bits(&mixer);
    }
}

static void skip_with_other_rounding(void)
{
    uint64_t probe = 0;
    volatile uint64_t seed = 1; // or the compiler works some values out itself
    struct random random = {seed};
    for (int i = 0; i < 20000; i++) {
        double x = random_between(&random, 0, 1), y = random_between(&random, -9, 9);
        const double values[] = {exp(y), exp2(y), log(x),  log2(x), log10(x),    pow(x, y),
                                 sin(y), cos(x),  asin(x), cbrt(y), atan2(x, y), hypot(x, y)};
        digest_add(&probe, values, COUNT_OF(values));
    }
    if (probe != stored_probe) {
        print_message("this C library rounds otherwise: its probe is 0x%016" PRIx64 "\n", probe);
        skip();
    }
}

static void load_case(struct workunit *workunit, struct scratch *scratch, size_t index)
{
    char text[16384];
    struct random random = {index};
    for (int i = 0, length = 0; i < STAR_COUNT; i++) {
        double b = random_between(&random, 35, 70), l = random_between(&random, 207, 209) + b / 6;
        length += snprintf(text + length, sizeof text - (size_t)length, "%.6f %.6f %.6f\n", l, b,
                           random_between(&random, 3, 45));
    }
    struct workunit_source source = {.star_path = scratch_write(scratch, "stars.txt", text),
                                     .star_choice = STARS_ALL};
    (void)snprintf(text, sizeof text, "%s%s\n", preamble, cases[index]);
    source.parameter_path = scratch_write(scratch, "case.lua", text);
    struct starsift_error error;
    if (!workunit_load(workunit, &source, &unheard, &error))
        fail_msg("%s", error.message);
}

static void add_results(uint64_t *digest, const struct workunit *workunit, struct settings settings,
                        enum method method)
{
    struct starsift_error error;
    struct set_result result = {0};
    settings.method = method;
    if (!evaluate_sets(workunit, &settings, &result, &error)) {
        if (strstr(error.message, "this processor has no"))
            skip();
        fail_msg("%s", error.message);
    }
    assert_true(result.fitness != FAILED_FITNESS);
    digest_add(digest, &result.fitness, 1);
    digest_add(digest, result.integrals, 1 + workunit->problem.model.stream_count);
    digest_add(digest, result.likelihoods, 1 + workunit->problem.model.stream_count);
}

static void add_gradient(uint64_t *digest, const struct workunit *workunit,
                         struct settings settings)
{
    struct set_result result;
    union parameters gradient;
    settings.method = METHOD_REDUCED;
    evaluate_gradients(workunit, &settings, &result, &gradient);
    double numbers[1 + MAX_PARAMETERS] = {result.fitness};
    extract_set(&workunit->bundle, &gradient, numbers + 1);
    assert_true(numbers[0] != FAILED_FITNESS);
    digest_add(digest, numbers, 1 + workunit->bundle.free_count);
}

static void check_path(struct scratch *scratch, enum simd simd)
{
    static struct workunit workunit; // a skip leaves it within the leak checker's sight
    skip_with_other_rounding();
    struct settings settings = {.backend = BACKEND_CPU, .simd = simd, .threads = 2};
    struct digests found = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        workunit_free(&workunit);
        load_case(&workunit, scratch, i);
        add_results(&found.grid, &workunit, settings, METHOD_GRID);
        add_results(&found.reduced, &workunit, settings, METHOD_REDUCED);
        add_gradient(&found.gradient, &workunit, settings);
    }
    if (simd >= COUNT_OF(stored) || memcmp(&found, &stored[simd], sizeof found) != 0)
        fail_msg("grid, reduced, gradient: {0x%016" PRIx64 ", 0x%016" PRIx64 ", 0x%016" PRIx64 "}",
                 found.grid, found.reduced, found.gradient);
}

static void test_portable(void **state)
{
    check_path(*state, SIMD_PORTABLE);
}

static void test_avx2(void **state)
{
    check_path(*state, SIMD_AVX2);
}

static void test_simulated_stars(void **state)
{
    skip_with_other_rounding();
    uint64_t found = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct workunit workunit;
        struct starsift_error error;
        load_case(&workunit, *state, i);
        struct simulator *simulator =
            simulator_create(&workunit.problem, &workunit.bundle.start, i, &error);
        for (int n = 0; n < STAR_COUNT; n++) {
            struct simulated_star drawn;
            if (!simulator || !simulator_draw(simulator, &drawn, &error))
                fail_msg("%s", error.message);
            digest_add(&found, (double[]){drawn.star.l, drawn.star.b, drawn.star.r}, 3);
        }
        simulator_free(simulator);
        workunit_free(&workunit);
    }
    if (found != stored_simulation)
        fail_msg("the stars' digest is 0x%016" PRIx64, found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_portable),
        scratch_test(test_avx2),
        scratch_test(test_simulated_stars),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
