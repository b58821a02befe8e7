// Which star file is read, and whether its stars suit the workunit.
#include "base/random.h"
#include "model/coordinates.h"
#include "tests/unit/test_input_support.h"

// 100 stars that lie in a box of the given stripe.
static struct workunit_source stars_in(struct scratch *scratch, const char *script, int wedge,
                                       struct axis mu, struct axis r)
{
    struct stripe_frame frame = stripe_frame(&(struct model){.wedge = wedge});
    struct random random = {3};
    char text[8192] = "";
    for (int i = 0; i < 100; i++) {
        double along = random_between(&random, mu.min, mu.max);
        struct vector direction = stripe_direction(&frame, along, random_between(&random, -1, 1));
        struct star star = star_at(direction, random_between(&random, r.min, r.max));
        size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, "%f %f %f\n", star.l, star.b, star.r);
    }
    struct workunit_source source = with_stars(scratch, text);
    source.parameter_path = scratch_write(scratch, "p", script);
    return source;
}

static void assert_warning(struct workunit_source source, const char *warning)
{
    struct loaded loaded;
    load(&loaded, source);
    if (warning)
        assert_contains(loaded.warnings, warning);
    else
        assert_string_equal(loaded.warnings, "");
    workunit_free(&loaded.workunit);
}

static void stars_of_another_survey_are_refused(void **state)
{
    const struct axis mu = {135, 230, 1}, r = {3, 45, 1}, south = {310, 400, 1};
    const char *script = LUA_WORKUNIT;
    assert_warning(stars_in(*state, script, 19, (struct axis){132, 230, 1}, r), NULL);
    assert_refused(stars_in(*state, script, 21, mu, r), "those of SDSS stripe 21");
    assert_refused(stars_in(*state, script, 82, south, r), "those of SDSS stripe 82");
    assert_warning(stars_in(*state, script, 19, (struct axis){180, 250, 1}, r), "limits in mu");
    assert_refused(stars_in(*state, script, 19, (struct axis){215, 270, 1}, r), "limits in mu");
    assert_refused(stars_in(*state, script, 19, mu, (struct axis){3e3, 4e4, 1}), "in kpc?");
}

static void magnitudes_are_not_taken_for_distances(void **state)
{
    const struct axis mu = {135, 230, 1}, magnitudes = {13.5, 22, 1}, moduli = {12, 18, 1};
    assert_refused(stars_in(*state, LUA_WORKUNIT, 19, mu, moduli), "between 11 and 19");
    struct workunit_source source = stars_in(*state, LUA_WORKUNIT, 19, mu, magnitudes);
    assert_refused(source, "between 14 and 25, as magnitudes would");
    source.columns = "l,b,r";
    assert_refused(source, "between 14 and 25, as magnitudes would");
    source.columns = "l,b,r:kpc";
    assert_warning(source, NULL);

    const char *shallow = LUA_WORKUNIT "area[1].r_min, area[1].r_max = 20, 21";
    assert_warning(stars_in(*state, shallow, 19, mu, (struct axis){14.5, 22.9, 1}), NULL);
    assert_refused(stars_in(*state, shallow, 19, mu, (struct axis){20, 21, 1}), "as magnitudes");
}

static void every_star_counts_on_request(void **state)
{
    struct workunit_source source =
        stars_in(*state, LUA_WORKUNIT, 21, (struct axis){135, 230, 1}, (struct axis){3, 45, 1});
    source.star_choice = STARS_ALL;
    assert_warning(source, NULL);
}

static void southern_stripes_and_their_cuts_wrap(void **state)
{
    static const char south[] =
        LUA_WORKUNIT "wedge, area[1].mu_min, area[1].mu_max = 82, 310, 419\n"
                     "area[2] = {} for key, value in pairs(area[1]) do area[2][key] = value end\n"
                     "area[2].mu_min, area[2].mu_max = 40, 50";
    const struct axis r = {3, 45, 1};
    assert_warning(stars_in(*state, south, 82, (struct axis){310, 399, 1}, r), NULL);
    assert_refused(stars_in(*state, south, 82, (struct axis){395, 410, 1}, r), "inside its cuts");
}

static size_t star_count_of(struct workunit_source source)
{
    struct loaded loaded;
    load(&loaded, source);
    size_t count = loaded.workunit.problem.star_count;
    workunit_free(&loaded.workunit);
    return count;
}

static void the_flag_wins_then_the_file_then_the_default(void **state)
{
    struct workunit_source source = parameters(*state, LUA_WORKUNIT);
    assert_int_equal(star_count_of(source), 0);
    source.needs_stars = true;
    assert_fails(source, STARSIFT_BAD_CALL, "no star file is given");
    source.default_star_path = scratch_write(*state, "one", "1 2 3\n");
    assert_int_equal(star_count_of(source), 1);

    scratch_write(*state, "p", LUA_WORKUNIT "stars = 'two'");
    assert_refused(source, "two: cannot read");
    source.needs_stars = false;
    assert_int_equal(star_count_of(source), 0);
    scratch_write(*state, "two", "1 2 3\n1 2 3\n");
    assert_int_equal(star_count_of(source), 2);

    source.star_path = scratch_write(*state, "three", "1 2 3\n1 2 3\n1 2 3\n");
    assert_int_equal(star_count_of(source), 3);
    source.skips_stars = true;
    assert_int_equal(star_count_of(source), 0);
}

static bool resolve_one_name(void *context, const char **name, struct starsift_error *error)
{
    if (strcmp(*name, "job/logical") != 0)
        return fail(error, STARSIFT_BAD_CALL, "no such name as %s", *name);
    *name = scratch_write(context, "two", "1 2 3\n1 2 3\n");
    return true;
}

static void a_host_resolves_whichever_name_wins(void **state)
{
    struct workunit_source source = parameters(*state, LUA_WORKUNIT "stars = 'logical'");
    source.star_resolver = (struct star_resolver){resolve_one_name, *state, "job/workunit"};
    source.default_star_path = "default";
    assert_int_equal(star_count_of(source), 2);
    scratch_write(*state, "p", LUA_WORKUNIT);
    assert_fails(source, STARSIFT_BAD_CALL, "no such name as default");
    source.star_path = "flag";
    assert_fails(source, STARSIFT_BAD_CALL, "no such name as flag");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(stars_of_another_survey_are_refused),
        scratch_test(magnitudes_are_not_taken_for_distances),
        scratch_test(every_star_counts_on_request),
        scratch_test(southern_stripes_and_their_cuts_wrap),
        scratch_test(the_flag_wins_then_the_file_then_the_default),
        scratch_test(a_host_resolves_whichever_name_wins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
