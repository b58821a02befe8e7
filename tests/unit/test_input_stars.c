#include <math.h>

#include "base/random.h"
#include "model/coordinates.h"
#include "tests/unit/test_input_support.h"

static const struct star two_stars[] = {{214.5, 33.75, 22.125}, {214.25, -33.5, 7}};

static struct workunit_source with_stars(struct scratch *scratch, const char *text)
{
    struct workunit_source source = parameters(scratch, LUA_WORKUNIT);
    source.star_path = scratch_write(scratch, "stars", text);
    return source;
}

static void assert_gives_two_stars(struct workunit_source source, const char *form)
{
    struct loaded loaded;
    load(&loaded, source);
    if (loaded.workunit.star_count != 2)
        fail_msg("%zu stars in: %s", loaded.workunit.star_count, form);
    assert_memory_equal(loaded.workunit.stars, two_stars, sizeof two_stars);
    workunit_free(&loaded.workunit);
}

static void every_ordinary_form_gives_the_same_stars(void **state)
{
    static const char *const forms[] = {
        "2\n214.5 33.75 22.125\n214.25 -33.5 7\n",
        "#2\r\n  214.5\t33.75\t\t22.125 \r\n\t214.25 -33.5  7",
        u8"\ufeff214.5 33.75 22.125\r214.25 \u221233.5\u00a07\r\x1a",
        "Stripe 19\nSaved 2024-01-31 12:00\n\n2\n214.5 33.75 22.125\n214.25 -33.5 7\n",
        "# l and b in degrees\n2.145e2 +33.75 22.125 # bright, blue\n\n# more\n214.25 -33.5 7.\n",
        "214.5,33.75,22.125\n214.25, -33.5, 7,\n,,\n",
        "2;;\n214,5;33,75;22,125\n214,25;-33,5;7\n",
        "214,5\t33,75\t22,125\n214,25\t-33,5\t7\n",
        "\"l\",\"b\",\"r\"\n\"214,5\",\"33,75\",\"22,125\"\n\"214,25\",\"-33,5\",\"7\"\n",
        "sep=;\nMy stars;;\nR (kpc);B;L [deg]\n22.125;33.75;214.5\n7;-33.5;214.25\n",
        ",name,GLON,GLAT,dist\n0,\"a, \"\"b\"\"\nc\",214.5,33.75,22.125\n1,5\",214.25,-33.5,7\n",
        "l,b,r,note\n214.5,33.75,22.125,x;y\n214.25,-33.5,7,\n",
        "l\tname\tb\tflag\tr\n214.5\tstar one\t33.75\t\t22.125\n214.25\t\t-33.5\tx\t7\n",
        "l\t\tb\t\tr\n214.5\t33.75\t22.125\n214.25\t-33.5\t7\n",
        "# id b l r\nA 33.75 214.5 22.125\n'B 2' -33.5 214.25 7\n",
        "l (deg) b (deg) r (kpc)\n214.5 33.75 22.125\n214.25 -33.5 7\n",
        "# r [kpc]  b [deg]  l\n22.125 33.75 214.5\n7 -33.5 214.25\n",
        "# Columns: r, l, b\n22.125 214.5 33.75\n7 214.25 -33.5\n",
        "| l | b | r |\n|---|---|---|\n| 214.5 | 33.75 | 22.125 |\n| 214.25 | -33.5 | 7 |\n",
        "214,5 33,75 22,125\n214,25 -33,5 7\n",
        "name b l r\nA 33,75 214,5 22,125\nB -33,5 214,25 7\n",
        "2MASS,b,l,r\nA,33.75,214.5,22.125\nB,-33.5,214.25,7\n",
        "```csv\nl,b,r\n214.5,33.75,22.125\n214.25,-33.5,7\n```\n",
        "=== === ===\nl b r\n=== === ===\n214.5 33.75 22.125\n214.25 -33.5 7\n=== === ===\n",
        "# b l r\n# l and b in degrees\n# deg deg kpc\n33.75 214.5 22.125\n-33.5 214.25 7\n",
        "# b l r\n# r in kpc\n# ra dec dropped\n33.75 214.5 22.125\n-33.5 214.25 7\n",
        "# columns b l r\n33.75 214.5 22.125\n-33.5 214.25 7\n",
        "# b, l, r (note: degrees and kpc)\n33.75 214.5 22.125\n-33.5 214.25 7\n",
        "# Columns: b l r (degrees and kpc)\n33.75 214.5 22.125\n-33.5 214.25 7\n",
        "# b l r time:utc\n33.75 214.5 22.125 12:00\n-33.5 214.25 7 13:00\n",
        "ra,dec,l,b,r\n1,2,214.5,33.75,22.125\n3,4,214.25,-33.5,7\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_gives_two_stars(with_stars(*state, forms[i]), forms[i]);
}

static void utf16_in_either_order_with_or_without_a_mark(void **state)
{
    // The comment holds a star, U+1F31F, as a surrogate pair.
    static const uint16_t text[] =
        u"\ufeff# \U0001f31f\r\n214.5\t33.75\t22.125\r\n214.25\t\u221233.5\t7\r\n";
    struct workunit_source source = with_stars(*state, "");
    for (size_t form = 0; form < 4; form++) {
        unsigned char bytes[sizeof text];
        size_t big_endian = form % 2, skipped = form / 2 * 2;
        for (size_t i = 0; i < COUNT_OF(text); i++) {
            bytes[2 * i + big_endian] = (unsigned char)text[i];
            bytes[2 * i + 1 - big_endian] = (unsigned char)(text[i] >> 8);
        }
        scratch_write_bytes(*state, "stars", bytes + skipped, sizeof text - 2 - skipped);
        assert_gives_two_stars(source, "UTF-16");
    }
}

static void sdss_tables_give_ra_dec_and_g(void **state)
{
    // The Galactic centre, at the magnitude of a star 10 kpc away.
    struct loaded loaded;
    load(&loaded, with_stars(*state, "objid,ra,dec,g,r\n1237,266.404996,-28.936172,19.2,18.9\n"));
    const struct star *star = loaded.workunit.stars;
    assert_true(fabs(remainder(star->l, 360)) < 1e-4 && fabs(star->b) < 1e-4);
    assert_true(fabs(star->r - 10) < 1e-12);
    assert_contains(loaded.warnings, "column g, taken as a dereddened g magnitude");
    workunit_free(&loaded.workunit);

    load(&loaded, with_stars(*state, "# l b g (mag)\n10 20 14.2\n"));
    assert_same_number(loaded.workunit.stars->r, 1);
    workunit_free(&loaded.workunit);

    load(&loaded, with_stars(*state, "l b g dered_g\n10 20 19.5 14.2\n"));
    assert_same_number(loaded.workunit.stars->r, 1);
    workunit_free(&loaded.workunit);
}

static void what_is_wrong_or_unclear_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"", "stars: holds no stars"},
        {"l,b,r\n", "stars: holds no stars"},
        {"3\n1 2 3\n1 2 3\n", "stars:1: the count is 3, but the file holds 2 stars"},
        {"\n#1\n1 2 3\n1 2 3\n", "stars:2: the count is 1, but the file holds 2 stars"},
        {"20000001\n1 2 3\n", "stars:1: the count of stars is 20000001"},
        {"1.5 2 3\n1.5 2 3\n1.5 2\n", "stars:3: expected 3 columns"},
        {"1.5 2 3\n1.5 2 3 4\n", "stars:2: expected 3 columns"},
        {"1.5 2 3\n1.5 2-3\n", "stars:2: expected 3 columns"},
        {"1 1.5 2 3\n", "stars:1: expected 3 columns (l, b, r) or a header"},
        {"1.5:2:3\n", "stars:1: \"1.5:2:3\" is not a finite number, and no blank, comma"},
        {"1.5,,3\n", "stars:1: column 2 is empty"},
        {"l,b,r\n1.5,2,\n", "stars:2: column 3 is empty"},
        {"NaN NaN 3\n1 2 3\n", "stars:1: column 1 holds \"NaN\", not a finite number"},
        {"1.5 2 3\n1.5 2 3kpc\n", "stars:2: column 3 holds \"3kpc\""},
        {"1.5,2,3\n#N/A,2,3\n", "stars:2: column 1 holds \"#N/A\""},
        {"1,5;2;3\n1,5;2;1.234\n", "stars:2: column 3 holds \"1.234\", but the decimal mark"},
        {"1.5 2 3\n1.5 2 0\n", "stars:2: r is 0; it must be above 0"},
        {"1 91 3\n", "stars:1: b is 91"},
        {"ra dec r\n1000 1 3\n", "stars:2: ra is 1000"},
        {"l b g\n1 2 -9999\n", "stars:2: g is -9999"},
        {"l,b,r (pc)\n1,2,3\n", "stars:1: the header needs a column r (distance in kpc) or g"},
        {"# l b r (pc)\n1 2 3\n", "stars:1: the header needs a column r (distance in kpc) or g"},
        {"l\tb\tr\ndeg\tdeg\tpc\n1\t2\t3\n", "stars:1: column r is in pc; it must be in kpc"},
        {"ra;dec;r\ndeg;deg;mag\n1;2;3\n", "stars:1: column r is in mag; it must be in kpc"},
        {"# l b r\n# rad rad kpc\n1 2 3\n", "stars:1: column l is in rad; it must be in deg"},
        {"|l|b|r|\n|real|real|real|\n| | |pc|\n 1 2 3\n", "stars:1: column r is in pc"},
        {"# datatype:\n# - {name: l}\n# - {name: b}\n# - {name: r, unit: pc, datatype: int8}\n"
         "l b r\n1 2 3\n",
         "stars:5: column r is in pc"},
        {"# datatype:\n# - name: l\n#   unit: rad\nl b r\n1 2 3\n", "stars:4: column l is in rad"},
        {"l,b,r\nn/a,n/a,n/a\n1,2,3\n", "stars:2: column 1 holds \"n/a\""},
        {"\\N\t2\t3\n1\t2\t3\n", "stars:1: column 1 holds \"\\N\""},
        {"l b r\n1.5 2 3 4\n", "stars:2: expected 3 columns, as the header has, but found 4"},
        {"l,dec,r\n1,2,3\n", "stars:1: the header needs columns l and b, or ra and dec"},
        {"l,b,r,R\n1,2,3,4\n", "stars:1: columns 3 (r) and 4 (R) mean the same"},
        {"\x1f\x8b\x08", "stars: is compressed with gzip; unpack it"},
        {"SIMPLE  =   T", "stars: is a FITS file; save its table as CSV"},
        {"{\"l\":{\"0\":1.5}}", "stars: is JSON"},
        {"{\\rtf1\\ansi 1 2 3}", "stars: is rich text"},
        {"PK\x03\x04", "stars: is a zip archive or a spreadsheet"},
        {"<?xml version='1.0'?>\n<VOTABLE>", "if it is a VOTable, save it as CSV"},
        {"<soft_link>../../projects/a/b</soft_link>\n", "stars: is BOINC's link to the file"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(with_stars(*state, cases[i][0]), cases[i][1]);

    struct workunit_source source = with_stars(*state, "");
    scratch_write_bytes(*state, "stars", "1 2 3\n\0\0\0", 9);
    assert_refused(source, "stars: holds zero bytes");

    char wide[2 * 1025 + 1] = "";
    for (size_t i = 0; i + 1 < sizeof wide; i++)
        wide[i] = i % 2 ? ' ' : '1';
    assert_refused(with_stars(*state, wide), "stars:1: more than 1024 columns");
}

static void a_guess_at_the_columns_is_never_silent(void **state)
{
    static const char *const cases[][2] = {
        {"x y z\n1 2 3\n", "stars:1: this line names no known columns"},
        {"0,1,2\n1,2,3\n", "stars:1: this line names no known columns"},
        {"Stripe 19\n0;1;2\n1;2;3\n", "stars:2: this line names no known columns"},
        {"# Galactic b and l, then r\n1 2 3\n", "stars:1: this line is no header"},
        {"# 1 b\n# 2 l\n# 3 r\n1 2 3\n", "so the columns are taken as l, b, r"},
        {"Stripe 19: ra, dec and distance\n1 2 3\n", "stars:1: this line is no header"},
        {"l b r\n0 1 2 3\n", "stars:1: the rows have one more cell"},
    };
    struct loaded loaded;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        load(&loaded, with_stars(*state, cases[i][0]));
        assert_contains(loaded.warnings, cases[i][1]);
        assert_memory_equal(loaded.workunit.stars, &((struct star){1, 2, 3}), sizeof(struct star));
        workunit_free(&loaded.workunit);
    }
    load(&loaded, with_stars(*state, "# l and b in degrees, l first; r comes from g\n1 2 3\n"));
    assert_null(strstr(loaded.warnings, "header"));
    workunit_free(&loaded.workunit);
}

// Loads 100 stars that lie in a box of the given stripe, and checks what is said of them.
static void assert_review(struct scratch *scratch, const char *script, int wedge, struct axis mu,
                          struct axis r, const char *warning)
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
    struct loaded loaded;
    load(&loaded, source);
    if (warning)
        assert_contains(loaded.warnings, warning);
    else
        assert_string_equal(loaded.warnings, "");
    workunit_free(&loaded.workunit);
}

static void stars_that_do_not_suit_the_area_earn_a_warning(void **state)
{
    const struct axis mu = {135, 230, 1}, r = {3, 45, 1};
    assert_review(*state, LUA_WORKUNIT, 19, (struct axis){132, 230, 1}, r, NULL);
    assert_review(*state, LUA_WORKUNIT, 21, mu, r, "They fit SDSS stripe 21");
    assert_review(*state, LUA_WORKUNIT, 82, (struct axis){310, 400, 1}, r, "SDSS stripe 82");
    assert_review(*state, LUA_WORKUNIT, 19, (struct axis){200, 260, 1}, r, "limits in mu");
    assert_review(*state, LUA_WORKUNIT, 19, mu, (struct axis){3e3, 4e4, 1}, "distances in kpc?");
    assert_review(*state, LUA_WORKUNIT, 19, mu, (struct axis){16, 22, 1}, "as magnitudes would be");
}

static void southern_stripes_and_their_cuts_wrap(void **state)
{
    static const char south[] =
        LUA_WORKUNIT "wedge, area[1].mu_min, area[1].mu_max = 82, 310, 419\n"
                     "area[2] = {} for key, value in pairs(area[1]) do area[2][key] = value end\n"
                     "area[2].mu_min, area[2].mu_max = 40, 50";
    const struct axis r = {3, 45, 1};
    assert_review(*state, south, 82, (struct axis){310, 399, 1}, r, NULL);
    assert_review(*state, south, 82, (struct axis){395, 410, 1}, r, "mostly inside its cuts");
}

static size_t star_count_of(struct workunit_source source)
{
    struct loaded loaded;
    load(&loaded, source);
    size_t count = loaded.workunit.star_count;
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
        scratch_test(every_ordinary_form_gives_the_same_stars),
        scratch_test(utf16_in_either_order_with_or_without_a_mark),
        scratch_test(sdss_tables_give_ra_dec_and_g),
        scratch_test(what_is_wrong_or_unclear_is_refused),
        scratch_test(a_guess_at_the_columns_is_never_silent),
        scratch_test(stars_that_do_not_suit_the_area_earn_a_warning),
        scratch_test(southern_stripes_and_their_cuts_wrap),
        scratch_test(the_flag_wins_then_the_file_then_the_default),
        scratch_test(a_host_resolves_whichever_name_wins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
