// Other releases and builds of NLopt, made by changing some of the installed one's functions.
#include <math.h>
#include <string.h>

#include "fit/optimiser.h"
#include "tests/support/testing.h"

static struct optimiser installed;

static bool bowl(void *context, const double *point, double *value, double *gradient)
{
    *(bool *)context = gradient != NULL;
    *value = (*point - 3) * (*point - 3);
    if (gradient)
        *gradient = 2 * (*point - 3);
    return true;
}

static bool minimise(const struct optimiser *optimiser, nlopt_algorithm algorithm,
                     struct starsift_error *error)
{
    double point = 0, lower = -9, upper = 9;
    bool used_gradient = false;
    struct minimisation task = {algorithm, 1, &point, &lower, &upper, bowl, &used_gradient};
    if (!optimiser_minimise(optimiser, &task, error))
        return false;
    assert_true(fabs(point - 3) < 1e-4);
    assert_int_equal(used_gradient, algorithm == NLOPT_LD_LBFGS);
    return true;
}

// Release 2.9 dropped an algorithm from the middle of its list.
static nlopt_algorithm renumbered(const char *name)
{
    return installed.algorithm_from_string(name) - 1;
}

static nlopt_opt create_renumbered(nlopt_algorithm algorithm, unsigned count)
{
    return installed.create(algorithm + 1, count);
}

static void other_numbers_give_the_same_algorithms(void **state)
{
    (void)state;
    struct starsift_error error;
    assert_true(optimiser_load(&installed, &error));
    struct optimiser other = installed;
    other.algorithm_from_string = renumbered;
    other.create = create_renumbered;
    assert_true(minimise(&other, NLOPT_LD_LBFGS, &error));
    assert_true(minimise(&other, NLOPT_LN_SBPLX, &error));
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is NLopt's
static nlopt_result optimize_without_luksan(nlopt_opt state, double *point, double *value)
{
    (void)state, (void)point, (void)value;
    return NLOPT_INVALID_ARGS;
}

static void a_build_without_luksan_is_refused(void **state)
{
    (void)state;
    struct starsift_error error;
    struct optimiser other;
    assert_true(optimiser_load(&other, &error));
    other.optimize = optimize_without_luksan;
    assert_false(minimise(&other, NLOPT_LD_LBFGS, &error));
    assert_non_null(strstr(error.message, "NLOPT_LUKSAN=ON"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_numbers_give_the_same_algorithms),
        cmocka_unit_test(a_build_without_luksan_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
