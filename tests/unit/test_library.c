// The public interface of starsift.h.
#include <math.h>

#include "starsift.h"
#include "tests/support/compare.h"
#include "tests/support/scratch.h"

enum { SET_SIZE = 8, SIGMA = 7 };

static const char workunit_text[] =
    "wedge = 19\n"
    "background = {epsilon = 0.99, q = 0.6}\n"
    "streams = {{epsilon = -1, mu = 190, r = 20, theta = 1, phi = 2, sigma = 4}}\n"
    "area = {{r_min = 16, r_max = 22.5, r_steps = 30, mu_min = 135, mu_max = 230, mu_steps = 80,\n"
    "         nu_min = -1.25, nu_max = 1.25, nu_steps = 20}}\n";

static struct starsift *open_example(struct scratch *scratch, unsigned flags)
{
    struct starsift_error error;
    struct starsift *starsift = starsift_open(
        scratch_write(scratch, "workunit.lua", workunit_text),
        scratch_write(scratch, "stars.txt", "3\n220 60 5\n230 70 20\n30 75 12\n"), flags, &error);
    if (!starsift)
        fail_msg("%s", error.message);
    assert_int_equal(starsift_set_size(starsift), SET_SIZE);
    return starsift;
}

static double file_fitness(struct starsift *starsift)
{
    double set[SET_SIZE], fitness = NAN;
    struct starsift_error error;
    starsift_file_set(starsift, set);
    assert_int_equal(starsift_evaluate(starsift, set, 1, &fitness, &error), STARSIFT_OK);
    return fitness;
}

static void test_open_workunits_do_not_affect_each_other(void **state)
{
    struct starsift *plain = open_example(*state, 0);
    double alone = file_fitness(plain);
    struct starsift *modfit = open_example(*state, STARSIFT_MODFIT);
    struct starsift *grid = open_example(*state, STARSIFT_GRID | STARSIFT_ONE_THREAD);
    assert_true(fabs(file_fitness(modfit) - alone) > 1e-3);
    assert_true(numbers_agree("the grid's fitness", file_fitness(grid), alone, 1e-10));
    starsift_close(modfit);
    starsift_close(grid);
    assert_true(file_fitness(plain) == alone && alone > -10);
    starsift_close(plain);
}

static void test_each_set_gets_its_own_fitness(void **state)
{
    struct starsift *starsift = open_example(*state, 0);
    double sets[2][SET_SIZE], fitnesses[2];
    struct starsift_error error;
    starsift_file_set(starsift, sets[0]);
    starsift_file_set(starsift, sets[1]);
    sets[0][SIGMA] = 0;
    assert_int_equal(starsift_evaluate(starsift, (double *)sets, 2, fitnesses, &error),
                     STARSIFT_OK);
    assert_true(fitnesses[0] == -999 && fitnesses[1] == file_fitness(starsift));

    sets[1][SIGMA] = NAN;
    assert_int_equal(starsift_evaluate(starsift, (double *)sets, 2, fitnesses, &error),
                     STARSIFT_BAD_INPUT);
    assert_contains(error.message, "value 8 of set 2");
    starsift_close(starsift);
}

static void test_failures_come_back_as_errors(void **state)
{
    struct starsift_error error;
    assert_null(starsift_open(scratch_path(*state, "missing.lua"), NULL, 0, &error));
    assert_int_equal(error.status, STARSIFT_BAD_INPUT);
    assert_contains(error.message, "missing.lua");
    assert_null(starsift_open("workunit.lua", NULL, 1U << 20, &error));
    assert_int_equal(error.status, STARSIFT_BAD_CALL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_open_workunits_do_not_affect_each_other),
        scratch_test(test_each_set_gets_its_own_fitness),
        scratch_test(test_failures_come_back_as_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
