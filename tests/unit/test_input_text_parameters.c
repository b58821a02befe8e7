#include <math.h>

#include "tests/unit/test_input_support.h"

#define WEIGHT_LINES                                                                               \
    "background_weight_step: 0.1\nbackground_weight_min: 0.9\nbackground_weight_max: 1\n"          \
    "optimize_background_weight: 1\n"

#define SHAPE_LINES                                                                                \
    "background_parameters[4]: 1.5, 0.56, 13, 2.5\nbackground_step[4]: 1, 1, 1, 1\n"               \
    "background_min[4]: 0, 0.3, 1, 0.1\nbackground_max[4]: 3, 1, 30, 3\n"                          \
    "optimize_parameter[4]: 0, 1, 1, 0\n"

#define STREAM_LINES                                                                               \
    "stream_weight: -1.5\nstream_weight_step: 0.1\nstream_weight_min: -20\n"                       \
    "stream_weight_max: 20\noptimize_weight: 1\n"                                                  \
    "stream_parameters[5]: 340, -20, 1.25, -2, 3\nstream_step[5]: 1, 1, 1, 1, 1\n"                 \
    "stream_min[5]: 311, 2, 0, 0, 0.1\nstream_max[5]: 56, 60, 6, 6, 25\n"                          \
    "optimize_parameter[5]: 1, 0, 0, 0, 1\n"

static const char classic[] = "parameters_version: 0.04\n"
                              "number_parameters: 4\n"
                              "background_weight: 0.0\n" SHAPE_LINES
                              "number_streams: 1, 5\n" STREAM_LINES "convolve: 5\n" // line 20
                              "sgr_coordinates: 1\n"
                              "aux_bg_profile: 0\n"
                              "wedge: 82\n"
                              "r[min,max,steps]: 16, 22.5, 7\n"
                              "mu[min,max,steps]: 311, 416, 9\n"
                              "nu[min,max,steps]: -1.25, 1.25, 4\n"
                              "number_cuts: 1\n"
                              "r_cut[min,max,steps][3]: 16, 22, 350\n"
                              "mu_cut[min,max,steps][3]: 21.6, 22.3, 5\n"
                              "nu_cut[min,max,steps][3]: -0.5, 1.2, 3\n";

static void every_value_lands_in_its_place(void **state)
{
    struct loaded loaded;
    load(&loaded, parameters(*state, classic));
    const struct workunit *workunit = &loaded.workunit;
    const struct model *model = &workunit->problem.model;
    assert_true(model->variant == MODEL_CLASSIC && model->sgr_coordinates && !model->aux_term);
    assert_true(model->wedge == 82 && model->convolve == 5 && model->stream_count == 1);
    const double start[] = {0, 1.5, 0.56, 13, 2.5, 0, 0, 0, -1.5, 340, -20, 1.25, -2, 3};
    assert_memory_equal(workunit->bundle.start.values, start, sizeof start);
    assert_true(workunit->bundle.min.background.q == 0.3 &&
                workunit->bundle.max.streams[0].mu == 56);
    assert_true(isnan(workunit->bundle.min.background.epsilon));

    assert_int_equal(workunit->problem.area_count, 2);
    const struct area *stripe = &workunit->problem.areas[0], *cut = &workunit->problem.areas[1];
    assert_true(stripe->magnitude.max == 22.5 && stripe->mu.min == 311 && stripe->nu.steps == 4);
    assert_true(cut->magnitude.steps == 350 && cut->mu.max == 22.3 && cut->nu.min == -0.5);

    assert_free_names(workunit, "background.q background.r0 streams[1].epsilon streams[1].mu "
                                "streams[1].sigma");
    const double set[] = {0.56, 13, -1.5, 340, 3};
    assert_int_equal(workunit->bundle.set_count, 1);
    assert_memory_equal(workunit->bundle.sets, set, sizeof set);
    assert_string_equal(loaded.warnings, "");
    workunit_free(&loaded.workunit);
}

static void untidy_files_mean_the_same(void **state)
{
    static const char *const edits[][2] = {
        {"parameters_version: 0.04\n", ""},
        {"parameters_version", "\xef\xbb\xbfparameters_version"},
        {"parameters_version", "Stripe 82, second try\n\n# {draft}\nparameters_version"},
        {"parameters_version", "Stripe 82 {draft}\nparameters_version"},
        {"number_parameters: 4", "number_parameters: 8"},
        {"aux_bg_profile: 0\n", ""},
        {"1.5, 0.56, 13", "1.5  .56 ,\t13"},
        {"340, -20,", "340;\xc2\xa0\xe2\x88\x92"
                      "20;"},
        {"350", "350.0000000000"},
        {"wedge: 82\n", "  Wedge = 82   # south\r\n\r"},
        {"1.2, 3\n", "1.2, 3"},
    };
    struct workunit_source clean = {.parameter_path = scratch_write(*state, "clean", classic)};
    for (size_t i = 0; i < COUNT_OF(edits); i++)
        assert_same_workunit(clean, edited_parameters(*state, classic, edits[i][0], edits[i][1]));
}

static void the_weight_tells_the_model_unless_a_flag_does(void **state)
{
    static const struct {
        const char *weight, *flag;
        enum model_variant variant;
        int free_count;
    } cases[] = {
        {"weight: -0.5\n", NULL, MODEL_CLASSIC, 5},
        {"weight: 1.5\n", NULL, MODEL_CLASSIC, 5},
        {"weight: 1\n", NULL, MODEL_THICK_DISK, 5},
        {"weight: 0\n" WEIGHT_LINES, NULL, MODEL_THICK_DISK, 6},
        {"weight: 0.5\n", "classic", MODEL_CLASSIC, 5},
        {"weight: 0\n", "thick-disk", MODEL_THICK_DISK, 5},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct workunit_source source =
            edited_parameters(*state, classic, "weight: 0.0\n", cases[i].weight);
        source.model_name = cases[i].flag;
        struct loaded loaded;
        load(&loaded, source);
        assert_int_equal(loaded.workunit.problem.model.variant, cases[i].variant);
        assert_int_equal(loaded.workunit.bundle.free_count, cases[i].free_count);
        workunit_free(&loaded.workunit);
    }
}

static void aux_values_take_their_turn_in_a_set_whether_or_not_they_count(void **state)
{
    struct edited seven =
        edit(classic, SHAPE_LINES,
             "background_parameters[7]: 1, 0.5, 13, 1, 100, 50, 25\n"
             "background_step[7]: 1 1 1 1 1 1 1\nbackground_min[7]: 0 0 0 0 0 0 0\n"
             "background_max[7]: 9 9 9 9 9 9 9\n"
             "optimize_parameter[7]: 1 0 0 1 1 0 1\n");
    for (int on = 0; on <= 1; on++) {
        struct loaded loaded;
        load(&loaded,
             edited_parameters(*state, seven.text, "profile: 0", on ? "profile: 1" : "profile: 0"));
        assert_int_equal(loaded.workunit.problem.model.aux_term, on);
        assert_same_number(loaded.workunit.bundle.start.background.aux_b, 50);
        assert_free_names(&loaded.workunit,
                          "background.innerPower background.outerPower background.a background.c "
                          "streams[1].epsilon streams[1].mu streams[1].sigma");
        workunit_free(&loaded.workunit);
    }
}

static void no_streams_and_nothing_free_is_still_one_set(void **state)
{
    struct edited bare = edit(classic, "1, 5\n" STREAM_LINES, "0, 5\n");
    struct workunit_source source = edited_parameters(*state, bare.text, "0, 1, 1, 0", "0 0 0 0");
    struct loaded loaded;
    load(&loaded, source);
    assert_true(loaded.workunit.bundle.free_count == 0 && loaded.workunit.bundle.set_count == 1);
    union parameters values = bundle_parameters(&loaded.workunit.bundle, 0);
    assert_same_number(values.background.q, 0.56);
    workunit_free(&loaded.workunit);

    source.values = (const double[]){0.5};
    source.value_count = 1;
    assert_fails(source, STARSIFT_BAD_CALL, "each set for this parameter file has 0");
}

static void faults_are_named_with_their_line(void **state)
{
    static const struct bad_edit edits[] = {
        {"weight: 0.0\n", "weight: 1.5\n" WEIGHT_LINES, "p:3: background_weight is 1.5; in the"},
        {"[4]: 1.5, 0.56,", ": 0.56,", "p:4: background_parameters needs 4 or 7 values, but has 3"},
        {"0.56", "nan", "p:4: value 2 of background_parameters is \"nan\", not a finite"},
        {"0.56", "1e999", "p:4: value 2 of background_parameters is \"1e999\""},
        {"0.56", "", "p:4: value 2 of background_parameters is empty"},
        {"0, 1, 1, 0", "0, 2, 1, 0", "p:8: optimize_parameter is 2"},
        {"streams: 1, 5", "streams: 33, 5", "p:9: number_streams is 33; it must be a whole number"},
        {"streams: 1, 5", "streams: 1, 6", "p:9: the second value of number_streams is 6"},
        {"streams: 1, 5", "streams: 0, 5", "more streams than number_streams says"},
        {"streams: 1, 5", "streams: 2, 5", "fewer streams than number_streams says"},
        {"weight: -1.5", "weight: -1,5",
         "p:10: stream_weight needs 1 value, but has 2 (a decimal comma"},
        {"0.04", "0,04", "p:1: parameters_version needs 1 value, but has 2 (a decimal comma"},
        {"1.5, 0.56,", "1,5; 0,56;",
         "p:4: background_parameters[4] has 6 values on its line (a decimal comma"},
        {"[4]: 1.5,", ": 1,5;", "needs 4 or 7 values, but has 5 (a decimal comma"},
        {"1.25, -2", "1.2\n5, -2", "p:15: stream_parameters[5] has 3 values on its line"},
        {"-2, 3\n", "-2, 3.1\n25\n", "was the line above broken in two?"},
        {"convolve: 5", "convolv: 5", "p:20: expected convolve, but found \"convolv: 5\""},
        {"convolve: 5", "convolve: 0", "p:20: convolve is 0"},
        {"convolve: 5", "convolve: 1025", "p:20: convolve is 1025"},
        {"profile: 0", "profile: 1", "p:22: aux_bg_profile is 1, which needs 7"},
        {"wedge: 82", "wedge: 1e30", "p:23: wedge is 1e+30"},
        {"16, 22.5, 7", "16, 45, 7", "p:24: r runs from 16 to 45; it must stay within 0 to 40"},
        {"22.5, 7", "22.5, 7.5", "p:24: the number of steps in r is 7.5"},
        {"22.5, 7", "22.5, 32769", "p:24: the number of steps in r is 32769"},
        {"311, 416", "311, 56", "p:25: mu runs from 311 to 56; min must be less than max"},
        {"311, 416", "11, 416", "more than a full turn"},
        {"-1.25, 1.25", "-91, 1.25", "p:26: nu runs from -91 to 1.25"},
        {"cuts: 1", "cuts: 0", "p:28: number_cuts is 0, so the file should end before \"r_cut"},
        {"cuts: 1", "cuts: 2", "p:30: the file ends where r_cut should follow"},
        {"cuts: 1", "cuts: 64", "p:27: number_cuts is 64"},
        {"7\nmu[min,max,steps]: 311, 416, 9\nnu[min,max,steps]: -1.25, 1.25, 4",
         "3e4\nmu: 311, 416, 3e4\nnu: -1, 1, 3e4", "p: the grids have 2.7e+13 cells"},
    };
    assert_edits_refused(*state, classic, edits, COUNT_OF(edits));
    assert_refused(parameters(*state, ""), "p: is not a parameter file");
    assert_refused(parameters(*state, "1\n10 20 30\n"), "p: is not a parameter file");
}

static void a_file_cut_short_anywhere_is_refused(void **state)
{
    const char *path = scratch_path(*state, "short");
    for (size_t size = 0; size < strlen(classic) - 1; size += 3) {
        scratch_write_bytes(*state, "short", classic, size);
        assert_refused((struct workunit_source){.parameter_path = path}, "short:");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_value_lands_in_its_place),
        scratch_test(untidy_files_mean_the_same),
        scratch_test(the_weight_tells_the_model_unless_a_flag_does),
        scratch_test(aux_values_take_their_turn_in_a_set_whether_or_not_they_count),
        scratch_test(no_streams_and_nothing_free_is_still_one_set),
        scratch_test(faults_are_named_with_their_line),
        scratch_test(a_file_cut_short_anywhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
