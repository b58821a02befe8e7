#include <math.h>

#include "base/random.h"
#include "model/density.h"
#include "model/selection.h"
#include "tests/support/compare.h"
#include "tests/support/random_workunit.h"
#include "tests/support/reference_geometry.h"
#include "tests/support/testing.h"

#define assert_near(actual, expected, allowed)                                                     \
    assert_true(numbers_agree(#actual, actual, (double)(expected), allowed))

static void sagittarius_coordinates_give_a_known_direction(void **state)
{
    (void)state;
    struct stripe_frame frame = stripe_frame(&(struct model){.sgr_coordinates = true, .wedge = 8});
    struct star star = star_at(stripe_direction(&frame, 190, 0.5), 1);
    assert_near(star.l, 181.020230009465, 1e-12);
    assert_near(star.b, 35.770506593403, 1e-12);
}

// The J2000 positions of the north Galactic pole and of l = b = 0.
static void equatorial_coordinates_find_the_galactic_axes(void **state)
{
    (void)state;
    assert_near(star_at(equatorial_direction(192.85948, 27.12825), 1).b, 90, 1e-4);
    struct vector centre = equatorial_direction(266.40499, -28.93617);
    assert_near(hypot(centre.y, centre.z), 0, 1e-4 * RADIANS_PER_DEGREE);
    assert_true(centre.x > 0);
}

static void every_stripe_matches_the_reference_and_inverts(void **state)
{
    (void)state;
    struct random random = {1};
    for (int i = 0; i < 2 * 90; i++) {
        struct model model = {.sgr_coordinates = i % 2, .wedge = 1 + i / 2};
        struct stripe_frame frame = stripe_frame(&model);
        double mu = random_between(&random, 0, 420), nu = random_between(&random, -60, 60);
        struct vector direction = stripe_direction(&frame, mu, nu);
        struct triple expected = reference_stripe_direction(&model, mu, nu);
        assert_near(direction.x, expected.x, 3e-15);
        assert_near(direction.y, expected.y, 3e-15);
        assert_near(direction.z, expected.z, 3e-15);

        // The frame is orthonormal to 1e-11 radians only.
        struct stripe_angles angles = stripe_angles(&frame, direction);
        assert_near(angles.mu, fmod(mu, 360), 1e-8);
        assert_near(angles.nu, nu, 1e-8);
    }
}

static void galactic_coordinates_and_magnitudes_invert(void **state)
{
    (void)state;
    struct random random = {2};
    for (int i = 0; i < 100; i++) {
        double l = random_between(&random, 0, 360), b = random_between(&random, -90, 90);
        double g = random_between(&random, 14, 25);
        struct star star = star_at(galactic_direction(l, b), distance_of_magnitude(g));
        assert_near(star.l, l, 1e-12);
        assert_near(star.b, b, 1e-12);
        assert_near(magnitude_of_distance(star.r), g, 1e-13);
    }
    assert_near(distance_of_magnitude(19.2), 10, 1e-13);
}

// With the plain model's factors divided out, n nodes integrate every power below 2n exactly.
static void sight_nodes_are_a_gauss_legendre_rule(void **state)
{
    (void)state;
    static const int counts[] = {1, 2, 3, 5, 30, 120, 121, MAX_CONVOLVE};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        struct selection selection;
        selection_init(&selection, &(struct model){.convolve = counts[i]});
        assert_int_equal(selection.node_count, counts[i]);
        for (int power = 0; power < 2 * counts[i]; power += 1 + power / 16) {
            double sum = 0;
            for (int j = 0; j < counts[i]; j++) {
                struct sight_node node = selection.nodes[j];
                double factors = pow(node.ratio, 3) * exp(-pow(node.offset / 0.6, 2) / 2);
                sum += node.weight / factors * pow(node.offset / 1.8, power);
            }
            assert_near(sum, power % 2 ? 0 : 2.0 / (power + 1), 2e-14);
        }
    }
}

static struct vector random_point_in(const struct workunit *workunit, struct random *random)
{
    struct star star = workunit->problem.stars[random_bits(random) % workunit->problem.star_count];
    return point_from_sun(galactic_direction(star.l, star.b), star.r);
}

static void densities_match_the_reference(void **state)
{
    (void)state;
    struct random random = {3};
    struct workunit_ranges ranges = small_workunits;
    ranges.convolve.max = 1;
    ranges.sigma_min = 0.5;
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct workunit workunit;
        struct galaxy galaxy;
        random_workunit(&workunit, seed, &ranges);
        galaxy_init(&galaxy, &workunit.problem.model, &workunit.bundle.start);
        for (int k = 0; k <= galaxy.stream_count; k++) {
            struct vector point = random_point_in(&workunit, &random);
            double expected =
                reference_density(&workunit, 0, k, (double[]){point.x, point.y, point.z});
            assert_near(galaxy_density(&galaxy, k, point), expected, 1e-11 * expected + 1e-320);
        }
        workunit_free(&workunit);
    }
}

static double plain_probability(const struct workunit *workunit, struct vector direction, double r)
{
    struct galaxy galaxy;
    struct selection selection;
    galaxy_init(&galaxy, &workunit->problem.model, &workunit->bundle.start);
    selection_init(&selection, &workunit->problem.model);
    struct sight sight = selection_sight(&selection, r);
    double sum = 0;
    for (int j = 0; j < selection.node_count; j++) {
        const struct sight_node *node = &selection.nodes[j];
        double aux_magnitude = selection_aux_magnitude(&selection, &sight, node);
        sum += sight_node_weight(&sight, node) *
               (galaxy_density(&galaxy, 0, point_from_sun(direction, r * node->ratio)) +
                aux_density(&galaxy.background, aux_magnitude));
    }
    return sight.scale * sum;
}

// The reference's integral over a single cell is the cell's volume times the probability there.
static void convolved_background_matches_the_reference(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct workunit workunit;
        random_workunit(&workunit, seed, &small_workunits);
        double near = 1 + 0.3 * (double)seed, far = near + 1;
        workunit.problem.model.stream_count = 0;
        workunit.problem.star_count = 0;
        workunit.problem.area_count = 1;
        workunit.problem.areas[0] = (struct area){
            {magnitude_of_distance(near), magnitude_of_distance(far), 1}, {0, 90, 1}, {-30, 30, 1}};
        double volume = (pow(far, 3) - pow(near, 3)) / 3 * PI / 2;
        double expected = reference_evaluate(&workunit, 0).integrals[0] / volume;

        struct stripe_frame frame = stripe_frame(&workunit.problem.model);
        assert_near(plain_probability(&workunit, stripe_direction(&frame, 45, 0), near + 0.5),
                    expected, 1e-11 * expected);
        workunit_free(&workunit);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sagittarius_coordinates_give_a_known_direction),
        cmocka_unit_test(equatorial_coordinates_find_the_galactic_axes),
        cmocka_unit_test(every_stripe_matches_the_reference_and_inverts),
        cmocka_unit_test(galactic_coordinates_and_magnitudes_invert),
        cmocka_unit_test(sight_nodes_are_a_gauss_legendre_rule),
        cmocka_unit_test(densities_match_the_reference),
        cmocka_unit_test(convolved_background_matches_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
