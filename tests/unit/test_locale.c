// A program that uses the library may have set a locale with decimal commas and other words.
#include <locale.h>
#include <stdio.h>

#include "base/number.h"
#include "tests/unit/test_input_support.h"

static int enter_german(void **state)
{
    (void)state;
    const char *build = getenv("STARSIFT_BUILD");
    char folder[FILENAME_MAX];
    snprintf(folder, sizeof folder, "%s/tests/locales", build ? build : "build");
    return setenv("LOCPATH", folder, 1) == 0 && setlocale(LC_ALL, "de_DE") ? 0 : -1;
}

static void assert_german(void)
{
    char half[8];
    snprintf(half, sizeof half, "%.1f", 0.5);
    assert_string_equal(half, "0,5");
}

static struct starsift *open_with(struct scratch *scratch, const char *lua,
                                  struct starsift_error *error)
{
    return starsift_open(scratch_write(scratch, "workunit.lua", lua),
                         scratch_write(scratch, "stars.txt", "214.5 33.75 10.25\n"), 0, error);
}

static void assert_refused_with(struct scratch *scratch, const char *lua, const char *phrase)
{
    struct starsift_error error;
    assert_null(open_with(scratch, lua, &error));
    assert_contains(error.message, phrase);
    assert_german();
}

static void numbers_are_written_with_points(void **state)
{
    (void)state;
    assert_german();
    assert_string_equal(number_fixed(-1234.5, 2).text, "-1234.50");
    assert_string_equal(number_scientific(1234.5, 1).text, "1.2e+03");
    assert_string_equal(number_exact(0.1).text, "0.10000000000000001");
    assert_string_equal(number_short(0.1).text, "0.1");
}

static double file_fitness(struct scratch *scratch)
{
    struct starsift_error error;
    struct starsift *starsift = open_with(scratch, LUA_WORKUNIT, &error);
    assert_non_null(starsift);
    double set[MAX_PARAMETERS], fitness = 0;
    starsift_file_set(starsift, set);
    assert_int_equal(starsift_evaluate(starsift, set, 1, &fitness, &error), STARSIFT_OK);
    starsift_close(starsift);
    return fitness;
}

static void files_give_the_same_fitness(void **state)
{
    double in_german = file_fitness(*state);
    assert_non_null(setlocale(LC_ALL, "C"));
    double plain = file_fitness(*state);
    assert_int_equal(enter_german(NULL), 0);
    assert_true(in_german == plain && plain > -324);
}

static void a_script_does_the_same(void **state)
{
    assert_refused_with(
        *state,
        LUA_WORKUNIT "error(table.concat({0.5, string.format('%.1f', 1.5), type(tonumber('2,5')),"
                     "  tostring('B' < 'a'), string.upper('\\228'):byte()}, ' '))",
        ": 0.5 1.5 nil true 228");
}

static void messages_are_the_same(void **state)
{
    assert_refused_with(*state, LUA_WORKUNIT "wedge = 1.5", "wedge is 1.5;");

    struct starsift_error error;
    assert_null(starsift_open(scratch_path(*state, "missing"), NULL, 0, &error));
    assert_contains(error.message, "No such file or directory");

    struct starsift *starsift = open_with(
        *state, LUA_WORKUNIT "min, max = {background = {q = 0.75}}, {background = {q = 0.25}}",
        &error);
    assert_non_null(starsift);
    double lower[MAX_PARAMETERS], upper[MAX_PARAMETERS], start[MAX_PARAMETERS];
    assert_int_equal(starsift_bounds(starsift, lower, upper, start, &error), STARSIFT_BAD_INPUT);
    assert_contains(error.message, "its min is 0.75, its max 0.25");
    assert_german();
    starsift_close(starsift);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_written_with_points),
        scratch_test(files_give_the_same_fitness),
        scratch_test(a_script_does_the_same),
        scratch_test(messages_are_the_same),
    };
    return cmocka_run_group_tests(tests, enter_german, NULL);
}
