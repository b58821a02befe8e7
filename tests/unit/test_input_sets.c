#include <math.h>

#include "tests/unit/test_input_support.h"

// Two free parameters: background.epsilon and background.q.
static const char two_free[] = LUA_WORKUNIT "streams = {}";

static struct workunit_source with_values(struct scratch *scratch, const double *values,
                                          size_t count)
{
    struct workunit_source source = parameters(scratch, two_free);
    source.values = values;
    source.value_count = count;
    return source;
}

static struct workunit_source with_sets(struct scratch *scratch, const char *text)
{
    struct workunit_source source = parameters(scratch, two_free);
    source.sets_path = scratch_write(scratch, "sets", text);
    return source;
}

static struct workunit_source with_search(struct scratch *scratch, const char *text)
{
    struct workunit_source source = parameters(scratch, two_free);
    source.search_path = scratch_write(scratch, "search", text);
    return source;
}

static void a_bundle_is_cut_into_sets_that_override_the_file(void **state)
{
    struct loaded loaded;
    load(&loaded, with_values(*state, (const double[]){0.9, 0.5, 1, 0}, 4));
    const struct workunit *workunit = &loaded.workunit;
    assert_int_equal(workunit->bundle.set_count, 2);
    union parameters second = bundle_parameters(&workunit->bundle, 1);
    assert_true(second.background.epsilon == 1 && second.background.q == 0);
    assert_true(second.background.alpha == 1 && workunit->bundle.start.background.q == 0.56);
    assert_string_equal(loaded.warnings, "");
    workunit_free(&loaded.workunit);
}

static void a_share_out_of_range_does_not_cost_the_bundle(void **state)
{
    struct loaded loaded;
    load(&loaded, with_values(*state, (const double[]){0.9, 0.5, 1.5, 0.5}, 4));
    assert_same_number(loaded.workunit.bundle.sets[2], 1.5);
    workunit_free(&loaded.workunit);
}

static void wrong_values_are_a_wrong_call(void **state)
{
    const double values[] = {0.9, 0.5, 0.9, INFINITY};
    assert_fails(with_values(*state, values, 3), STARSIFT_BAD_CALL,
                 "-p has 3 values, but each set for this parameter file has 2");
    assert_fails(with_values(*state, values, 4), STARSIFT_BAD_CALL,
                 "value 4 of -p is not a finite");
    struct workunit_source both = with_values(*state, values, 2);
    both.sets_path = "unread";
    assert_fails(both, STARSIFT_BAD_CALL, "give only one of");
}

static void sets_files_come_in_many_forms(void **state)
{
    static const char *const forms[] = {
        "0.9 0.5\n1 -2.5\n",
        "# two sets\r\n0.9, 0.5  # first\r\n\r\n1, -2.5",
        "# epsilon q\n0.9 0.5\n1 -2.5\n",
        "0,9;0,5\n1;-2,5\n",
        "background.q,fitness,Background.Epsilon\n0.5,-3.1,0.9\n-2.5,,1\n",
        " background.epsilon background.q fitness\n0 0.9 0.5 \n1 1 -2.5 -3\n",
        ("   background.epsilon  background.q  log L\n"
         "0                 0.9           0.5   -3.1\n"
         "1                 1.0          -2.5   -3.2\n"),
    };
    const double values[] = {0.9, 0.5, 1, -2.5};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_same_workunit(with_values(*state, values, 4), with_sets(*state, forms[i]));
}

static void bytes_in_memory_stand_for_files(void **state)
{
    const char *sets = "0.9 0.5\n", *stars = "214 33.75 9\n";
    struct workunit_source files = with_sets(*state, sets);
    files.star_path = scratch_write(*state, "stars", stars);
    struct workunit_source memory = {.parameter_path = "a",
                                     .parameter_bytes = span_of(two_free),
                                     .star_path = "b",
                                     .star_bytes = span_of(stars),
                                     .sets_path = "c",
                                     .sets_bytes = span_of(sets)};
    assert_same_workunit(files, memory);
    memory.sets_bytes.end -= strlen(" 0.5\n");
    assert_refused(memory, "c:1: this line has one value");
}

static void bad_sets_files_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"# none\n", "sets: holds no sets"},
        {"\n0.9 0.5 1\n", "sets:2: this set has 3 values, but the parameter file has 2 free"},
        {"0.9\n0.5\n", "sets:1: this line has one value; put all 2 of a set on one line"},
        {"0.9 0.5\n0.9\n", "sets:2: expected 2 columns"},
        {"0.9 nan\n0.9 0.5\n", "sets:1: column 2 holds \"nan\""},
        {"0.9 oops\n0.9 0.5\n", "sets:1: column 2 holds \"oops\""},
        {"q epsilon\n0.5 0.9\n", "sets:1: this line has q where a set has background.epsilon"},
        {"# eps r0\n0.9 0.5\n", "sets:1: this line has r0 where a set has background.q"},
        {"# 3 sets\n0.9 0.5\n", "sets:1: this line promises 3 sets, but the file holds 1"},
        {"background.q streams[1].mu\n1 2\n",
         "sets:1: the header has no column background.epsilon"},
        {"background.epsilon background.q background.r0\n1 2 3\n",
         "background.r0, which is not a free parameter"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(with_sets(*state, cases[i][0]), cases[i][1]);
}

static void a_million_sets_load_and_one_more_does_not(void **state)
{
    static const char row[] = "1. 2\n";
    const size_t length = strlen(row);
    char *text = calloc(MAX_SETS + 2, length);
    assert_non_null(text);
    for (size_t i = 0; i <= MAX_SETS; i++)
        memcpy(text + i * length, row, sizeof row);
    assert_refused(with_sets(*state, text), "sets:1000001: more than 1000000 sets");

    struct loaded loaded;
    load(&loaded, with_sets(*state, text + length));
    free(text);
    assert_int_equal(loaded.workunit.bundle.set_count, MAX_SETS);
    assert_same_number(bundle_set(&loaded.workunit.bundle, MAX_SETS - 1)[1], 2);
    workunit_free(&loaded.workunit);
}

static void search_files_give_one_set_and_their_own_words(void **state)
{
    static const char *const forms[][2] = {
        {"run 7\nparameters [2]: 0.9 .064\nmetadata: it: 5, ev: 588\n", "it: 5, ev: 588"},
        {"run 7 \r\nparameters[2]:  0.9, 0.064 \r\nno keyword", "no keyword"},
        {"run 7\n/a/folder/\nparameters [2]: 0.9 0.064\n", ""},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct loaded loaded;
        load(&loaded, with_search(*state, forms[i][0]));
        const struct workunit *workunit = &loaded.workunit;
        assert_true(workunit->bundle.set_count == 1 && workunit->bundle.sets[1] == 0.064);
        assert_string_equal(workunit->search.name, "run 7");
        assert_string_equal(workunit->search.metadata, forms[i][1]);
        workunit_free(&loaded.workunit);
    }
}

static void bad_search_files_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"parameters [2]: 1 2\n", "search:1: a search file must start with the search's name"},
        {"run\n1 2\n", "search:2: expected \"parameters [N]: ...\""},
        {"run\nparameters [3]: 1 2\n", "search:2: parameters[3] has 2 values"},
        {"run\nparameters [3]: 1 2 3\n", "search:2: this set has 3 values"},
        {"run\nparameters [2]: 1 2\nparameters [2]: 1 3\n", "search:3: a search file ends after"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(with_search(*state, cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_bundle_is_cut_into_sets_that_override_the_file),
        scratch_test(a_share_out_of_range_does_not_cost_the_bundle),
        scratch_test(wrong_values_are_a_wrong_call),
        scratch_test(sets_files_come_in_many_forms),
        scratch_test(bytes_in_memory_stand_for_files),
        scratch_test(bad_sets_files_are_refused),
        scratch_test(a_million_sets_load_and_one_more_does_not),
        scratch_test(search_files_give_one_set_and_their_own_words),
        scratch_test(bad_search_files_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
