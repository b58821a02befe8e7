#include <math.h>

#include "tests/unit/test_input_support.h"

#define STREAM_NAMES                                                                               \
    "streams[1].epsilon streams[1].mu streams[1].r streams[1].theta streams[1].phi "               \
    "streams[1].sigma"

static const double one_set[] = {0.75, 0.5, -1, 190, 25, 1, 2, 4};

// The standard workunit with more from line 6 on.
static struct workunit_source with(struct scratch *scratch, const char *more)
{
    char text[2048];
    snprintf(text, sizeof text, "%s%s", LUA_WORKUNIT, more);
    return parameters(scratch, text);
}

static struct workunit_source given_one_set(struct workunit_source source)
{
    source.values = one_set;
    source.value_count = COUNT_OF(one_set);
    return source;
}

static void epsilon_means_thick_disk_and_the_rest_has_defaults(void **state)
{
    struct loaded loaded;
    load(&loaded, with(*state, ""));
    const struct workunit *workunit = &loaded.workunit;
    const struct model *model = &workunit->problem.model;
    assert_true(model->variant == MODEL_THICK_DISK && model->wedge == 19 && model->convolve == 120);
    assert_false(model->modfit || model->broken_power_law || model->aux_term);
    const double start[] = {0.99, 1, 0.56, 12, 1, 0, 0, 0, -1.5, 180, 20, 1.25, -2, 3};
    assert_memory_equal(workunit->bundle.start.values, start, sizeof start);
    assert_free_names(workunit, "background.epsilon background.q " STREAM_NAMES);
    const struct area *area = workunit->problem.areas;
    assert_true(area->magnitude.max == 22.5 && area->mu.steps == 9 && area->nu.min == -1.25);
    assert_true(isnan(workunit->bundle.min.background.q) &&
                isnan(workunit->bundle.max.streams[0].mu));
    assert_string_equal(loaded.warnings, "");
    workunit_free(&loaded.workunit);
}

static void one_file_can_describe_the_whole_workunit(void **state)
{
    struct loaded loaded;
    load(&loaded, with(*state, "background = {q = '0.5', r0 = 9, epsilon = 2, innerPower = 2,\n"
                               "  outerPower = 3, b = 4}\n"
                               "model = 'classic'; convolve = 30; streams = {}\n"
                               "modfit, broken_power_law, sgr_coordinates = true, 0, 1\n"
                               "area[2] = {} for k, v in pairs(area[1]) do area[2][k] = v end\n"
                               "area[2].nu_max = 0"));
    const struct model *model = &loaded.workunit.problem.model;
    assert_true(model->variant == MODEL_CLASSIC && model->convolve == 30 && model->aux_term);
    assert_true(model->modfit && !model->broken_power_law && model->sgr_coordinates);
    const double start[] = {2, 2, 0.5, 9, 3, 0, 4, 0};
    assert_memory_equal(loaded.workunit.bundle.start.values, start, sizeof start);
    assert_free_names(&loaded.workunit, "background.q background.r0");
    assert_int_equal(loaded.workunit.problem.area_count, 2);
    workunit_free(&loaded.workunit);
}

static void flags_win_over_the_file(void **state)
{
    struct workunit_source source = with(*state, "model = 'classic'; modfit = false");
    source.model_name = "thick-disk";
    source.modfit = source.broken_power_law = true;
    struct loaded loaded;
    load(&loaded, source);
    const struct model *model = &loaded.workunit.problem.model;
    assert_true(model->variant == MODEL_THICK_DISK && model->modfit && model->broken_power_law);
    workunit_free(&loaded.workunit);

    source.model_name = "thin-disk";
    assert_fails(source, STARSIFT_BAD_CALL, "unknown model thin-disk");
}

static void a_file_for_fitting_has_start_and_bounds(void **state)
{
    struct loaded loaded;
    load(&loaded, with(*state, "start = {background = background, streams = streams}\n"
                               "background, streams = nil\n"
                               "min = {background = {q = 0.3}}\n"
                               "max = {streams = {{sigma = 25}}}\n"
                               "step = {background = {q = 0.001}}"));
    const struct workunit *workunit = &loaded.workunit;
    assert_true(workunit->bundle.start.background.q == 0.56 &&
                workunit->bundle.start.streams[0].sigma == 3);
    assert_true(workunit->bundle.min.background.q == 0.3 &&
                workunit->bundle.max.streams[0].sigma == 25);
    assert_true(isnan(workunit->bundle.max.background.q) &&
                isnan(workunit->bundle.max.streams[0].mu));
    workunit_free(&loaded.workunit);
}

static void default_arg_mapping_follows_the_model(void **state)
{
    static const struct {
        const char *script, *flag;
        enum model_variant variant;
    } cases[] = {
        {LUA_AREA "defaultArgMapping({...})", "classic", MODEL_CLASSIC},
        {LUA_AREA "defaultArgMapping({...})", "thick-disk", MODEL_THICK_DISK},
        {LUA_AREA "model = 'thick-disk'; defaultArgMapping{...}", NULL, MODEL_THICK_DISK},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct workunit_source source = given_one_set(parameters(*state, cases[i].script));
        source.model_name = cases[i].flag;
        struct loaded loaded;
        load(&loaded, source);
        assert_int_equal(loaded.workunit.problem.model.variant, cases[i].variant);
        assert_true(loaded.workunit.bundle.set_count == 1 &&
                    loaded.workunit.bundle.free_count == 8);
        assert_memory_equal(loaded.workunit.bundle.sets, one_set, sizeof one_set);
        workunit_free(&loaded.workunit);
    }
    assert_refused(parameters(*state, cases[0].script), "p:4: defaultArgMapping needs one set");

    const char *upstreams = LUA_AREA "defaultArgMapping{0.56, 0.997}";
    assert_same_workunit(
        parameters(*state, upstreams),
        (struct workunit_source){
            .parameter_path = scratch_write(
                *state, "q", LUA_WORKUNIT "background.epsilon = 0.997; streams = {}")});
    assert_same_workunit(
        parameters(*state, LUA_AREA "defaultArgMapping{0.56, 13}"),
        (struct workunit_source){
            .parameter_path = scratch_write(
                *state, "q", LUA_AREA "background = {q = 0.56, r0 = 13}; streams = {}")});
}

static void a_script_that_reads_its_values_decides_what_they_mean(void **state)
{
    struct loaded loaded;
    load(&loaded, given_one_set(with(*state, "background.q = ...")));
    assert_true(loaded.workunit.bundle.sets[0] == 0.99 && loaded.workunit.bundle.sets[1] == 0.75);
    workunit_free(&loaded.workunit);

    load(&loaded, given_one_set(with(*state, "function unused(...) return '...' end -- ...")));
    assert_memory_equal(loaded.workunit.bundle.sets, one_set, sizeof one_set);
    workunit_free(&loaded.workunit);
}

static void a_free_aux_value_counts_although_it_starts_at_zero(void **state)
{
    struct loaded loaded;
    load(&loaded, with(*state, "optimize = {background = {c = 1}}"));
    assert_true(loaded.workunit.problem.model.aux_term);
    workunit_free(&loaded.workunit);

    load(&loaded, with(*state, "optimize = {background = {q = 1, c = 0}, streams = {{mu = 1}}}"));
    assert_false(loaded.workunit.problem.model.aux_term);
    workunit_free(&loaded.workunit);
}

static void what_lua_passes_over_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"convolv = 30", "p:6: convolv is no setting; was convolve meant?"},
        {"optimise = {}", "p:6: optimise is no setting; was optimize meant?"},
        {"newbg = true", "p:6: newbg is no setting, and the script never reads it; write broken_"},
        {"cuts = {}\ncuts[#area] = {}\ncuts[1].r_min = 16", "cuts follow the stripe in area"},
        {"modfit, powerlaw = true, true", "powerlaw is no setting"},
        {"powerlaw, modfit = true, true", "powerlaw is no setting"},
        {"optimize = true", "p:6: optimize must be a table"},
        {"modfit = True", "p:6: True is never given a value"},
        {"modfit = True; aux_term = True", "p:6: True is never given a value"},
        {"if wedge > 0 then modfit = yes end", "p:6: yes is never given a value"},
        {"background.innerPower = alpha", "p:6: alpha is never given a value"},
        {"background = {q = 1, r0 = 9, innerPower = alpha}", "p:6: alpha is never given a value"},
        {"streams = {streams[1], second}", "p:6: second is never given a value"},
        {"local convolve = 30", "p:6: convolve is local, so it would have no effect"},
        {"modfit = background.modfit", "p:6: modfit ends up with no value"},
        {"min = {background = {q = 0.3,\nq = 0.4}}", "p:7: q is given twice in one table"},
        {"min = {background = {q = 0.3, ['q'] = 0.4}}", "p:6: q is given twice in one table"},
        {"sun_r0 = 8.2", "p:6: sun_r0 cannot be changed from 8.5 kpc"},
        {"background.r0 = 20", "p:4: background has both the thick-disk model's epsilon and"},
        {"background = {epsilon = 0, q = 1, r0 = 12}", "the classic model's r0; remove one"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(with(*state, cases[i][0]), cases[i][1]);
}

static void upstreams_globals_are_there(void **state)
{
    struct loaded loaded;
    load(&loaded, with(*state, "convolve = convolve / sqr(2); streams[1].r = 2 * sun_r0\n"
                               "streams[1].theta, streams[1].phi = sin(pi / 2), d2r(180)"));
    const union parameters *start = &loaded.workunit.bundle.start;
    assert_true(loaded.workunit.problem.model.convolve == 30 && start->streams[0].r == 17);
    assert_true(start->streams[0].theta == 1 && start->streams[0].phi == M_PI);
    workunit_free(&loaded.workunit);
}

static void deliberate_lua_earns_no_warning(void **state)
{
    static const char *const scripts[] = {
        "local x = {q = 1, inner = {q = 2}, f = function() q = 3; q = 4 end}",
        "local x = {q = 1, 'q = 2, \\' q = 3', [=[ ]], q = 4 ]=], --[[\nq = 5]] -- q = 6\n}",
        "min = 16; area[1].r_min = min; max = math.max",
        "local a = 1; function f(b) return {a, b, c or 1, nil, true, math} end",
        "_G['made' .. 1] = 2; x = {made1}",
        "--[[\nnumber_parameters: 4\n]]",
        "number_parameters = 4; convolve = 10 * number_parameters",
        "step = {}; sun_r0 = 8.5; modfit = nil; background.r0 = 12",
        "background.r0 = 20; model = 'thick-disk'",
        "if wedge == 82 then modfit = true end",
        "local stars = 30; convolve = stars",
        "local a, b = 1, 2; for i, v in ipairs{a, b} do background.c = v; background.b = i end",
        "local function f(a, b) return {q = a, r0 = b} end background = f(1, 9)",
        "cuts = {}; for _, cut in ipairs(cuts) do area[#area + 1] = cut end",
        "starts = {16}; area[1].r_min = starts[1]",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        struct loaded loaded;
        load(&loaded, with(*state, scripts[i]));
        assert_string_equal(loaded.warnings, "");
        workunit_free(&loaded.workunit);
    }
}

static const char repeats_its_keys[] =
    "#!/usr/bin/env lua's\n"
    "wedge = 19 --[==[ a comment, with a { and ]]\n"
    "]==] local low = {mu = 135,\n"
    "                  r = 2}\n"
    "start = {background = {epsilon = 0.99,\n" // line 5
    "                       q = 0.56}, streams = {\n"
    "  {epsilon = -1, mu = 180, r = 20, theta = 1, phi = 2, sigma = 3};\n"
    "  {epsilon = math.max(-2, -3), mu = 190,\n"
    "   r = 30, theta = 1, phi = 2, sigma = 4}}}\n"
    "min = {background = {q = 0.3}, streams = {low, low}}\n" // line 10
    "area = {{r_min = 16, r_max = 22.5, r_steps = 7, mu_min = 135, mu_max = 230, mu_steps = 9,\n"
    "         nu_min = -1.25, nu_max = 1.25, nu_steps = 4},\n"
    "        {r_min = 16, r_max = 23, mu_min = 140,\n"
    "         r_steps = 5, mu_max = 150, mu_steps = 2,\n"
    "         nu_min = -1, nu_max = 1, nu_steps = 2}}\n" // line 15
    "-- more";

static void a_key_is_found_among_its_namesakes(void **state)
{
    static const struct bad_edit edits[] = {
        {"r = 30", "r = 0/0", "p:9: start.streams[2].r is not a finite number"},
        {"r = 20", "r = 0/0", "p:7: start.streams[1].r is not a finite number"},
        {"r = 2}", "r = 0/0}", "p:4: min.streams[1].r is not a finite number"},
        {"mu = 190,", "mu = 190, q = 1,", "p:8: start.streams[2] has an unknown key q"},
        {"0.56", "\n'flat'", "p:6: start.background.q is a string"},
        {"0.56", "0,56", "p:6: start.background has a value without a name"},
        {"0.99", "1.5", "p:5: start.background.epsilon is 1.5"},
        {", sigma = 4", "", "p:8: start.streams[2].sigma is missing"},
        {"r_steps = 5", "r_steps = 70000", "p:14: area[2].r_steps is 70000"},
        {"r_steps = 5,", "", "p:13: area[2].r_steps is missing"},
        {"nu_max = 1,", "nu_max = -2,", "p:15: area[2].nu runs from -1 to -2"},
        {"mu_max = 150", "mu_max = 15", "p:13: area[2].mu runs from 140 to 15"},
        {"-- more", "low.sigam = 1", "p:16: min.streams[1] has an unknown key sigam"},
    };
    assert_edits_refused(*state, repeats_its_keys, edits, COUNT_OF(edits));
}

static void a_line_in_doubt_is_left_out(void **state)
{
    static const struct bad_edit edits[] = {
        {"-- more", "start.streams[2].r = 0/0", "p: start.streams[2].r is not"},
        {"-- more", "low.r, low.mu = 0/0, 1", "p: min.streams[1].r is not"},
        {"-- more", "function low.r() end", "p: min.streams[1].r is a function"},
        {"-- more", "low['r'] = 0/0", "p: min.streams[1].r is not"},
        {"-- more", "min.streams[1] = {r = 0/0}", "p: min.streams[1].r is not"},
        {"-- more", "table.insert(min.streams, 1, {r = 0/0})", "p: min.streams[1].r is not"},
        {"-- more", "_G['wed' .. 'ge'] = -1", "p: wedge is -1"},
        {"-- more", "if true then wedge = -1 end", "p: wedge is -1"},
        {"{low, low}", "{low, low} and {{r = 0/0}}", "p: min.streams[1].r is not"},
        {"q = 0.3", "\n['q'] = 0/0", "p: min.background.q is not"},
        {"-- more", "defaultArgMapping{0/0, 1}; start = nil", "p: background.q is not"},
        {"min = {background = {q = 0.3}, streams = {low, low}}",
         "for _, low in ipairs{{r = 0/0}} do min = {streams = {low}} end",
         "p: min.streams[1].r is not"},
    };
    assert_edits_refused(*state, repeats_its_keys, edits, COUNT_OF(edits));
}

static void a_script_too_long_to_check_is_refused(void **state)
{
    static char script[65536] = LUA_WORKUNIT "convolve = 0";
    memset(script + strlen(script), ';', sizeof script / 2);
    assert_refused(parameters(*state, script), "p:6: the script has more than 16384 words");
}

static void faults_are_named(void **state)
{
    static const struct bad_edit edits[] = {
        {"sigma", "sigam", "p:5: streams[1] has an unknown key sigam; expected sigma"},
        {"sigma", "width", "unknown key width; expected one of epsilon, mu, r, theta, phi, sigma"},
        {", sigma = 3", "", "p:5: streams[1].sigma is missing"},
        {"sigma = 3", "sigma = 0/0", "p:5: streams[1].sigma is not a finite number"},
        {"sigma = 3", "sigma = 'wide'", "p:5: streams[1].sigma is a string; it must be a number"},
        {"sigma = 3", "sigma = 3-", "p:5: unexpected symbol near '}'"},
        {"sigma = 3",
         "sigma =\xc2\xa0"
         "3",
         "p:5: unexpected symbol near '<\\194>' (a character"},
        {"q = 0.56", "q = 0,56", "p:4: background has a value without a name"},
        {"epsilon = 0.99, ", "", "p:4: background.r0 is missing; the classic model needs it"},
        {"0.99", "1.01", "p:4: background.epsilon is 1.01"},
        {"wedge = 19", "", "p: wedge is missing"},
        {"wedge = 19", "wedge = 19.5", "p:1: wedge is 19.5; it must be a whole number"},
        {"wedge =", "Wedge =", "p:1: Wedge is no setting; was wedge meant?"},
        {"area =", "areas =", "p:2: areas is no setting; was area meant?"},
        {"streams =", "stream =", "p:5: stream is no setting; was streams meant?"},
        {"r_steps = 7, ", "", "p:2: area[1].r_steps is missing"},
        {"mu_max = 230", "mu_max = 135", "p:2: area[1].mu runs from 135 to 135"},
    };
    assert_edits_refused(*state, LUA_WORKUNIT, edits, COUNT_OF(edits));

    static const char *const additions[][2] = {
        {"streams = streams[1]", "streams must be a list of tables"},
        {"streams[3] = streams[1]", "streams must be a list of tables"},
        {"for i = 2, 33 do streams[i] = streams[1] end", "streams has 33 entries; the limit is 32"},
        {"area = {}", "area is empty"},
        {"model = 'thick'", "p:6: model must be \"classic\" or \"thick-disk\""},
        {"modfit = 'no'", "p:6: modfit is a string; it must be true or false"},
        {"stars = 5", "p:6: stars is a number"},
        {"start = {}", "p:6: background and streams belong either in start or outside it"},
        {"min = {streams = {{}, {}}}", "p:6: min.streams has 2 entries, but there are 1 streams"},
        {"max = {backgrund = {}}", "p:6: max has an unknown key backgrund; expected background"},
        {"\nx = nil + 1", "p:7: attempt to perform arithmetic on a nil value"},
        {"error({})", "p:6: the script stopped with an error that is not a message"},
    };
    for (size_t i = 0; i < COUNT_OF(additions); i++)
        assert_refused(with(*state, additions[i][0]), additions[i][1]);
}

static void scripts_have_what_they_need_and_repeat_themselves(void **state)
{
    struct loaded loaded;
    load(&loaded,
         with(*state, "local keys = {}\n"
                      "for key in pairs({d = 1, b = 1, 7, c = 1, a = 1}) do\n"
                      "  table.insert(keys, key)\n"
                      "end\n"
                      "assert(table.concat(keys) == '1abcd' and table.remove(keys) == 'd')\n"
                      "assert(tostring({}) == 'table' and tostring(false) == 'false')\n"
                      "assert(('%s %02d %s'):format({}, 7, nil) == 'table 07 nil')\n"
                      "print('unseen')\n"
                      "convolve = math.pow(2, table.getn(keys)) + math.log10(unpack({100}))"));
    assert_int_equal(loaded.workunit.problem.model.convolve, 18);
    workunit_free(&loaded.workunit);
}

static void what_reaches_out_or_cannot_be_bounded_is_absent(void **state)
{
    static const char *const names[] = {
        "io",        "os",           "debug",        "package",        "require",
        "load",      "loadfile",     "dofile",       "coroutine",      "pcall",
        "xpcall",    "setmetatable", "getmetatable", "collectgarbage", "warn",
        "next",      "math.random",  "table.move",   "table.sort",     "string.dump",
        "('').rep",  "('').find",    "('').match",   "('').gmatch",    "('').gsub",
        "('').pack",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char script[64];
        snprintf(script, sizeof script, "error(type(%s))", names[i]);
        assert_refused(with(*state, script), "p:6: nil");
    }
    assert_refused(with(*state, "x = ('%p'):format('')"), "p:6: %p is not available");
    assert_refused(parameters(*state, "\x1bLuaT{"), "p: is compiled Lua");
}

static void runaway_scripts_are_stopped(void **state)
{
    static const char *const scripts[][2] = {
        {"while true do end", "p:6: the script runs too long; the limit is 1000000 instructions"},
        {"local s = 'x' while true do s = s .. s end", "too much memory; the limit is 16 MB"},
        {"local function f() return 1 + f() end f()", "too much memory"},
        {"t = {} for i = 40, 0, -1 do t[1 << i] = 1 end table.insert(t, 1, 0)",
         "p:6: the list is too long"},
        {"local s = '\\0' for i = 1, 19 do s = s .. s end while s <= s do end",
         "p:6: the script runs too long; the limit is 2 seconds"},
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        assert_refused(with(*state, scripts[i][0]), scripts[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(epsilon_means_thick_disk_and_the_rest_has_defaults),
        scratch_test(one_file_can_describe_the_whole_workunit),
        scratch_test(flags_win_over_the_file),
        scratch_test(a_file_for_fitting_has_start_and_bounds),
        scratch_test(default_arg_mapping_follows_the_model),
        scratch_test(a_script_that_reads_its_values_decides_what_they_mean),
        scratch_test(a_free_aux_value_counts_although_it_starts_at_zero),
        scratch_test(upstreams_globals_are_there),
        scratch_test(what_lua_passes_over_is_refused),
        scratch_test(deliberate_lua_earns_no_warning),
        scratch_test(a_key_is_found_among_its_namesakes),
        scratch_test(a_line_in_doubt_is_left_out),
        scratch_test(a_script_too_long_to_check_is_refused),
        scratch_test(faults_are_named),
        scratch_test(scripts_have_what_they_need_and_repeat_themselves),
        scratch_test(what_reaches_out_or_cannot_be_bounded_is_absent),
        scratch_test(runaway_scripts_are_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
