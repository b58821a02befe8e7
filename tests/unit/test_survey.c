// A survey's gradients against finite differences, its backends against each other, and its sky.
#include "base/random.h"
#include "sky/map_block.h"
#include "survey/exact.h"
#include "tests/support/evaluate.h"
#include "tests/support/small_survey.h"

static double height_at(struct small_survey *small, const double *point, double *gradient)
{
    struct starsift_error error;
    double height = 0;
    if (!landscape_evaluate(&small->landscape, point, 1, &height, gradient, &error))
        fail_msg("%s", error.message);
    return height;
}

static double exact_at(struct small_survey *small, const double *point, double *gradient)
{
    struct starsift_error error;
    struct survey_evaluation evaluation;
    struct milky_way galaxy = small->survey->galaxy;
    milky_way_move(&galaxy, point);
    assert_true(survey_evaluate(&small->surveyor, &galaxy, &evaluation, gradient, &error));
    assert_int_equal(evaluation.fault, SURVEY_SOUND);
    return evaluation.log_likelihood;
}

// In ln L for each stride.
static void check_gradient(double (*function)(struct small_survey *, const double *, double *),
                           double allowed)
{
    struct small_survey *small = small_survey_create(BACKEND_CPU, SIMD_AUTO);
    const struct milky_way *galaxy = &small->survey->galaxy;
    double gradient[MAX_SURVEY_PARAMETERS], *point = small->point, steepest = 0;
    (void)function(small, point, gradient);
    assert_int_equal(galaxy->dimension, 33);
    for (int i = 0; i < galaxy->dimension; i++) {
        const double step = 1e-4, stride = slot_key(galaxy, i)->stride, middle = point[i];
        point[i] = middle + step * stride;
        double above = function(small, point, NULL);
        point[i] = middle - step * stride;
        double slope = (above - function(small, point, NULL)) / (2 * step);
        point[i] = middle;
        if (!(fabs(slope - gradient[i] * stride) < allowed))
            fail_msg("%s: %.9g, but differences give %.9g", slot_name(galaxy, i).text,
                     gradient[i] * stride, slope);
        steepest = fmax(steepest, fabs(slope));
    }
    assert_true(steepest > 1000 * allowed);
    small_survey_free(small);
}

static void test_the_mosaics_gradient_is_its_slope(void **state)
{
    (void)state;
    check_gradient(height_at, 1e-4);
}

static void test_the_exact_gradient_is_its_slope(void **state)
{
    (void)state;
    check_gradient(exact_at, 1e-3);
}

static void compare_with_portable(enum backend_choice backend)
{
    enum { SETS = 3 };
    struct small_survey *sides[] = {small_survey_create(BACKEND_CPU, SIMD_PORTABLE),
                                    small_survey_create(backend, SIMD_AUTO)};
    struct starsift_error error;
    int n = sides[0]->survey->galaxy.dimension;
    double points[SETS * MAX_SURVEY_PARAMETERS], heights[2][SETS],
        gradients[2][SETS * MAX_SURVEY_PARAMETERS];
    for (int i = 0; i < SETS * n; i++)
        points[i] = sides[0]->point[i % n] + 0.02 * sin(i);
    for (int side = 0; side < 2; side++) {
        sides[side]->landscape.pacer.size = 1e9; // all in one batch
        if (!landscape_evaluate(&sides[side]->landscape, points, SETS, heights[side],
                                gradients[side], &error))
            fail_msg("%s", error.message);
    }
    for (int i = 0; i < SETS * n; i++) {
        assert_true(fabs(heights[0][i / n] - heights[1][i / n]) < 1e-6);
        assert_true(fabs(gradients[0][i] - gradients[1][i]) < 1e-5);
    }
    assert_int_equal(sides[1]->log.count, 0);
    small_survey_free(sides[0]);
    small_survey_free(sides[1]);
}

static void test_the_widest_vectors_agree_with_the_portable_ones(void **state)
{
    (void)state;
    compare_with_portable(BACKEND_CPU);
}

static void test_a_gpu_agrees_with_the_cpu(void **state)
{
    compare_with_portable(gpu_under_test(state));
}

// The pixels are astropy-healpix 2.0.1's, for nside 16.
static void test_healpix_pixels_are_those_of_another_library(void **state)
{
    (void)state;
    static const struct {
        double l, b;
        int pixels[2];
    } places[] = {
        {0.3, 1, {1440, 1216}},   {359.8, -3, {1568, 1087}}, {91, 40, {560, 1535}},
        {200, 43, {515, 677}},    {44, 88, {0, 255}},        {310, 60, {214, 974}},
        {130, -39, {2487, 2455}}, {269, -44, {2575, 2645}},  {10, -89, {3068, 2048}},
        {181, -70, {2974, 2600}}, {359, 41, {543, 853}},     {225, 10, {1224, 524}},
    };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        for (enum pixel_order order = ORDER_RING; order <= ORDER_NESTED; order++)
            assert_int_equal(sky_map_pixel(&(struct sky_map){.nside = 16, order, FRAME_GALACTIC},
                                           galactic_direction(places[i].l, places[i].b)),
                             places[i].pixels[order]);
}

// As far as points round its rim show, of which one is given.
static bool is_within_pixel(const struct sky_map *map, struct cap cap, struct vector rim)
{
    struct vector middle = vector_scaled(cap.centre, cos(cap.radius));
    struct vector out = vector_step(rim, -1, middle), aside = vector_cross(cap.centre, out);
    for (int degrees = 0; degrees < 360; degrees++) {
        double turn = degrees * RADIANS_PER_DEGREE;
        struct vector u = vector_step(vector_step(middle, cos(turn), out), sin(turn), aside);
        if (sky_map_pixel(map, u) != sky_map_pixel(map, cap.centre))
            return false;
    }
    return true;
}

static void test_a_lone_pixel_at_a_caps_rim_makes_a_map_uneven(void **state)
{
    (void)state;
    enum { NSIDE = 16, PIXELS = 12 * NSIDE * NSIDE };
    struct random random = {1};
    int firsts[PIXELS + 1];
    struct sky_map map = {.nside = NSIDE, .rows = &(struct map_row){0}, .firsts = firsts};
    for (int trial = 0; trial < 20000; trial++) {
        double l = random_between(&random, 0, 360), b = random_between(&random, -90, 90);
        struct vector rim = galactic_direction(l, b);
        struct cap cap = {.centre = galactic_direction(l + random_between(&random, -15, 15),
                                                       b + random_between(&random, -15, 15))};
        cap.radius = angle_between(cap.centre, rim);
        int lone = sky_map_pixel(&map, rim);
        for (int pixel = 0; pixel <= PIXELS; pixel++)
            firsts[pixel] = pixel > lone;
        assert_true(sky_map_reaches(&map, cap));
        assert_true(!sky_map_is_even(&map, cap) || is_within_pixel(&map, cap, rim));
        cap.centre = vector_scaled(cap.centre, -1);
        assert_false(sky_map_reaches(&map, cap));
        assert_true(sky_map_is_even(&map, cap));
    }
}

// Of the sky that a lone field observed, weighted by its completeness, from tiles of this level.
static double steradians_of(struct field field, int level)
{
    struct starsift_error error;
    struct survey *survey = allocate(1, sizeof *survey, &error);
    assert_non_null(survey);
    survey->field_count = survey->population_count = 1;
    survey->fields[0] = field;
    survey->fields[0].depths = (struct interval){2, 2.1};
    survey->populations[0].tracer = (struct tracer){TRACER_OWN, .spread = 0.05};
    survey_finish(survey);
    struct shells shells;
    struct tiles tiles = {0};
    assert_true(shells_init_slab(&shells, survey, 0, 0, &error));
    assert_true(tiles_cover(&tiles, survey, 0, NULL, level, &error));
    double steradians = 0, records[MOSAIC_RAYS][RAY_LENGTH(SHELL_BLOCK)];
    for (size_t i = 0; i < tiles.count; i++) {
        (void)shells_measure(&shells, tiles.list[i], *records);
        for (int ray = 0; ray < MOSAIC_RAYS; ray++)
            steradians += records[ray][RAY_VOLUMES];
    }
    free(tiles.list);
    shells_free(&shells);
    free(survey);
    return steradians;
}

// A cap's area is known, whatever its size and wherever the tiles' edges fall.
static void test_a_footprints_area_is_found(void **state)
{
    (void)state;
    struct random random = {1};
    for (int trial = 0; trial < 12; trial++) {
        double ra = random_between(&random, 0, 360), dec = random_between(&random, -90, 90);
        struct region region = {.longitudes = {ra, ra}, {dec, dec}, 0.5 * pow(1.5, trial)};
        region_finish(&region);
        double area = steradians_of((struct field){.footprint = {1, &region}}, 4);
        double due = 2 * PI * (1 - cos(region.radius * RADIANS_PER_DEGREE));
        if (!(fabs(area / due - 1) < 1e-4 / region.radius))
            fail_msg("a radius of %g degrees has %.9g steradians, not %.9g", region.radius, area,
                     due);
    }
}

// HEALPix's pixels are of one area. These form a block, each with a completeness of its own.
static void test_a_maps_area_is_found(void **state)
{
    (void)state;
    enum { NSIDE = 64, PIXELS = 12 * NSIDE * NSIDE, ROWS = 1024 };
    static struct map_row rows[ROWS];
    static int firsts[PIXELS + 1];
    struct random random = {1};
    for (int first = 3 * ROWS; first < PIXELS; first += 17 * ROWS) {
        struct sky_map map = {"map", NSIDE, ORDER_NESTED, FRAME_EQUATORIAL, ROWS, rows, firsts};
        double due = 0;
        for (int i = 0; i < ROWS; i++) {
            rows[i] = (struct map_row){first + i, {0, 5}, random_between(&random, 0.5, 1)};
            due += rows[i].completeness * 4 * PI / PIXELS;
        }
        for (int pixel = 0; pixel <= PIXELS; pixel++)
            firsts[pixel] = (int)interval_clamp((struct interval){0, ROWS}, pixel - first);
        double area = steradians_of((struct field){.map = map}, 5);
        if (!(fabs(area / due - 1) < 1e-7))
            fail_msg("from pixel %d there are %.9g steradians, not %.9g", first, area, due);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_mosaics_gradient_is_its_slope),
        cmocka_unit_test(test_the_exact_gradient_is_its_slope),
        cmocka_unit_test(test_the_widest_vectors_agree_with_the_portable_ones),
        gpu_tests(test_a_gpu_agrees_with_the_cpu),
        cmocka_unit_test(test_healpix_pixels_are_those_of_another_library),
        cmocka_unit_test(test_a_lone_pixel_at_a_caps_rim_makes_a_map_uneven),
        cmocka_unit_test(test_a_footprints_area_is_found),
        cmocka_unit_test(test_a_maps_area_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
