#include <math.h>

#include "base/gauss_rule.h"
#include "base/random.h"
#include "tests/support/compare.h"
#include "tests/support/testing.h"

enum { MOST_POINTS = 2000 };

static double chebyshev_sum(const struct weighted_point *points, int count, int degree)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += points[i].weight * cos(degree * acos((points[i].place - 50) / 50));
    return sum;
}

static int rule_of(const struct weighted_point *points, int count, int order,
                   struct weighted_point *rule)
{
    static double scratch[3 * MOST_POINTS];
    struct jacobi_matrix matrix;
    jacobi_init(&matrix, points, count, MAX_GAUSS_ORDER, scratch);
    return gauss_rule(&matrix, order, rule);
}

static void test_rules_sum_polynomials_as_the_points_do(void **state)
{
    (void)state;
    struct random random = {1};
    for (int trial = 0; trial < 200; trial++) {
        int order = 1 + trial % MAX_GAUSS_ORDER;
        int count = trial % 2 ? order + 1 : MOST_POINTS;
        double fading = random_between(&random, 0, 30); // weights span up to thirteen decades
        struct weighted_point points[MOST_POINTS], rule[MAX_GAUSS_ORDER];
        for (int i = 0; i < count; i++)
            points[i] = (struct weighted_point){
                1 + 98 * (i + random_between(&random, 0, 1)) / count, exp(-fading * i / count)};
        assert_int_equal(rule_of(points, count, order, rule), order);
        double allowed = 1e-12 * chebyshev_sum(points, count, 0);
        for (int degree = 0; degree < 2 * order; degree++)
            assert_true(numbers_agree("a sum", chebyshev_sum(rule, order, degree),
                                      chebyshev_sum(points, count, degree), allowed));
        for (int i = 0; i < order; i++)
            assert_true(rule[i].weight >= 0 && (i == 0 || rule[i].place >= rule[i - 1].place));
    }
}

static void test_few_distinct_points_give_a_shorter_rule(void **state)
{
    (void)state;
    const struct weighted_point points[] = {{2, 1}, {2, 1}, {2, 1}, {5, 1}, {5, 3}};
    struct weighted_point rule[MAX_GAUSS_ORDER];
    assert_int_equal(rule_of(points, 5, 4, rule), 2);
    assert_true(numbers_agree("a place", rule[1].place, 5, 1e-14));
    assert_true(numbers_agree("a weight", rule[1].weight, 4, 1e-14));
    assert_int_equal(rule_of(points, 3, 4, rule), 1);
    assert_true(rule[0].place == 2 && rule[0].weight == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rules_sum_polynomials_as_the_points_do),
        cmocka_unit_test(test_few_distinct_points_give_a_shorter_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
