// Star tables as people save them: what is read, what is refused, and what earns a warning.
#include <math.h>

#include "tests/unit/test_input_support.h"

static const struct star two_stars[] = {{214.5, 33.75, 22.125}, {214.25, -33.5, 7}};

static void assert_gives_two_stars(struct workunit_source source, const char *form)
{
    struct loaded loaded;
    load(&loaded, source);
    if (loaded.workunit.problem.star_count != 2)
        fail_msg("%zu stars in: %s", loaded.workunit.problem.star_count, form);
    assert_memory_equal(loaded.workunit.problem.stars, two_stars, sizeof two_stars);
    workunit_free(&loaded.workunit);
}

static void assert_all_give_two_stars(struct scratch *scratch, const char *const *forms,
                                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_gives_two_stars(with_stars(scratch, forms[i]), forms[i]);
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
        "# 2 stars, b,l,r,tag\n33.75 214.5 22.125 0\n-33.5 214.25 7 1\n",
        "# 1 stars in l b r\n214.5 33.75 22.125\n214.25 -33.5 7\n",
        "# 2 of 5000 stars, from 9000 objects\n214.5 33.75 22.125\n214.25 -33.5 7\n",
        "# Stripe 19 stars\n214.5 33.75 22.125\n214.25 -33.5 7\n",
        "# Stripe 19: id b l r\n1 33.75 214.5 22.125\n2 -33.5 214.25 7\n",
        "l,b,r (pc)\n214.5,33.75,22125\n214.25,-33.5,7000\n",
        "l\tb\tr\ndeg\tdeg\tpc\n214.5\t33.75\t22125\n214.25\t-33.5\t7000\n",
        "# deg deg pc\n214.5 33.75 22125\n214.25 -33.5 7000\n",
        "|l|b|r|\n|real|real|real|\n| | |pc|\n 214.5 33.75 22125\n 214.25 -33.5 7000\n",
        "l b r dist\ndeg deg mag kpc\n214.5 33.75 20 22.125\n214.25 -33.5 18 7\n",
        "# equinox B1950\nl b r\n214.5 33.75 22.125\n214.25 -33.5 7\n",
        "ra,dec,l,b,r\n1,2,214.5,33.75,22.125\n3,4,214.25,-33.5,7\n",
    };
    assert_all_give_two_stars(*state, forms, COUNT_OF(forms));
}

static void empty_cells_and_spaces_in_other_columns_shift_nothing(void **state)
{
    static const char *const forms[] = {
        "b l r z\n33.75 214.5 22.125 \"\"\n-33.5 214.25 7 1\n",
        "# b l r z\n33.75 214.5 22.125 \"\"\n-33.5 214.25 7 \"\"\n",
        "b x l r z\n33.75  214.5 22.125 \n-33.5 1 214.25 7 \n",
        " b x l r\n0 33.75  214.5 22.125\n1 -33.5 5 214.25 7\n",
        "kind,b,l,r,z\n0,star,33.75,214.5,22.125,\n1,star,-33.5,214.25,7,1\n",
        "id,b,l,r,z,\n1,33.75,214.5,22.125,5,\n2,-33.5,214.25,7,5,\n",
        "\"b\" \"l\" \"r\"\n\"s1\" 33.75 214.5 22.125\n\"s2\" -33.5 214.25 7\n",
        "b\tl\t\tr\tnote\n33.75\t214.5\t\t22.125\t\n-33.5\t214.25\t\t7\tx y\n",
        "id l b r x y\n1 214.5 33.75 22.125 1 2 \n2 214.25 -33.5 7 1 2 \n",
        "x,b,l,r,z\n0,1,33.75,214.5,22.125,\n1,1,-33.5,214.25,7,1\n",
        "    l     b      r feh\n214.5 33.75 22.125 1\n214.25 -33.5 7 1\n",
        "    l     b  r feh\n214.5 33.75 22.125 1\n214.25 -33.5 7 1\n",
        "id\tname\tb\tl\tr\tz\n1\ta b\t33.75\t214.5\t22.125\t1\n2\tc d\t-33.5\t214.25\t7\t1\n",
        ("       b       l    dist  r err\n"
         "0  33.75  214.50  22.125    4.5\n"
         "1 -33.50  214.25   7.000    NaN\n"),
        "type name   l     b      r\nF5 HD 214.500 33.75 22.125\nF5 longer 214.25 -33.5 7\n",
        ",0,1,2\n0,214.5,33.75,22.125\n1,214.25,-33.5,7\n",
        "| 214.5 | 33.75 | 22.125 |\n| 214.25 | -33.5 | 7 |\n",

        "       b       l       r  log g\n"
        "0  33.75  214.50  22.125    4.5\n"
        "1 -33.50  214.25   7.000    NaN\n",

        " id      b      l      r       when\n"
        "  0  33.75 214.50 22.125 1 May 2005\n"
        "  1 -33.50 214.25  7.000           \n",

        u8"          b       l       r\n"
        u8"star                       \n"
        u8"\u03b1 A   33.75  214.50  22.125\n"
        u8"B    -33.50  214.25   7.000\n",

        "| name    | b      | l      | r      |\n"
        "| char    | double | double | double |\n"
        "  SDSS J1   33.75    214.5    22.125  \n"
        "            -33.5    214.25   7       \n",

        "      b      l      r\n"
        "  33.75 214.50 22.125\n"
        "-33.5 214.25 7\n",
    };
    assert_all_give_two_stars(*state, forms, COUNT_OF(forms));
}

static void prose_and_like_names_are_not_taken_for_our_columns(void **state)
{
    static const char *const forms[] = {
        "# converted from: ra, dec, g\n214.5 33.75 22.125\n214.25 -33.5 7\n",
        "# each row has the columns: b l r\n33.75 214.5 22.125\n-33.5 214.25 7\n",
        "#  p.ra, p.dec, p.g\n214.5 33.75 22.125\n214.25 -33.5 7\n",
        "# cuts: g, r, i\n214.5 33.75 22.125\n214.25 -33.5 7\n",
        "# b l r\n# my sort: l b r\n33.75 214.5 22.125\n-33.5 214.25 7\n",
        "Stars selected in g and r\n# b l r\n33.75 214.5 22.125\n-33.5 214.25 7\n",
        "19 March 2018,,\n,,\nb,l,r\n33.75,214.5,22.125\n-33.5,214.25,7\n",
        "2MASS matches\n2\n214.5 33.75 22.125\n214.25 -33.5 7\n",
        u8"l (\u00b0),b,r,\u03c3_g,\u0394l\n214.5,33.75,22.125,1,1\n214.25,-33.5,7,1,1\n",
        "_r,l,b,|b|,dist\n1,214.5,33.75,33.75,22.125\n1,214.25,-33.5,33.5,7\n",
        "coord.b coord.l r err.g\n33.75 214.5 22.125 1\n-33.5 214.25 7 1\n",
        "pm.l pm.b l b r\n1 1 214.5 33.75 22.125\n1 1 214.25 -33.5 7\n",
    };
    assert_all_give_two_stars(*state, forms, COUNT_OF(forms));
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
    const struct star *star = loaded.workunit.problem.stars;
    assert_true(fabs(remainder(star->l, 360)) < 1e-4 && fabs(star->b) < 1e-4);
    assert_true(fabs(star->r - 10) < 1e-12);
    assert_contains(loaded.warnings, "column g, taken as a dereddened g magnitude");
    workunit_free(&loaded.workunit);

    load(&loaded, with_stars(*state, "# l b g (mag)\n10 20 14.2\n"));
    assert_same_number(loaded.workunit.problem.stars->r, 1);
    workunit_free(&loaded.workunit);

    load(&loaded, with_stars(*state, "l b g dered_g\n10 20 19.5 14.2\n"));
    assert_same_number(loaded.workunit.problem.stars->r, 1);
    workunit_free(&loaded.workunit);
}

static void what_is_wrong_or_unclear_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"", "stars: holds no stars"},
        {"l,b,r\n", "stars: holds no stars"},
        {"3\n1 2 3\n1 2 3\n", "stars:1: the count is 3, but the file holds 2 stars"},
        {"\n#1\n1 2 3\n1 2 3\n", "stars:2: the count is 1, but the file holds 2 stars"},
        {"20000001\n1 2 3\n", "stars:1: the count is 20000001, but"},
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
        {"l,b,r (lyr)\n1,2,3\n", "stars:1: the header needs a column r (distance) or g"},
        {"# l b r (mag)\n1 2 3\n", "stars:1: the header needs a column r (distance) or g"},
        {"l\tb\tr\ndeg\tdeg\tMpc\n1\t2\t3\n", "stars:1: column 3 is in Mpc, where kpc or pc"},
        {"ra;dec;r\ndeg;deg;mag\n1;2;3\n", "stars:1: column 3 is in mag, where kpc or pc"},
        {"# id l b r\n# rad rad kpc\n0 1 2 3\n", "has not a unit for each column"},
        {"# datatype:\n# - {unit: hourangle, name: ra}\nra dec r\n1 2 3\n", "is in hourangle"},
        {"l,b,dist_kpc,g\n1,2,3,17\n", "both dist_kpc and g could give the distances; choose with "
                                       "--columns \"l,b,r=dist_kpc\" or \"l,b,g=g\""},
        {"GLON,GLAT,Dist,gmag\n1,2,3,17\n", "both Dist and gmag could give"},
        {"ra,dec,r_kpc,g0\n1,2,17,17\n", "both r_kpc and g0 could give"},
        {"ra,dec,g,extinction_g\n1,2,17,0.1\n", "stars:1: the table gives the extinction"},
        {"l,b,g,SFD_EBV\n1,2,17,0.1\n", "stars:1: the table gives the extinction"},
        {"l,b,g,EXTINCTION\n1,2,17,0.1\n", "stars:1: the table gives the extinction"},
        {"l,b,r,dist\n1,2,17,17\n", "both dist and r could give"},
        {"l,b,r,g\n1,2,3,17\n", "stars:1: r is too far from g to be a magnitude"},
        {"# Stripe 19: r b l\n3 2 1\n", "stars:1: this line may or may not name the columns"},
        {"40 stars in ra dec g\n3 2 1\n", "stars:1: this line may or may not name the columns"},
        {"id,l,b,r,z\n0,1,2,3,4,\n", "stars:1: the rows have a separator more"},
        {" b x l r\n0 2  1 3\n", "stars:1: the rows have a separator more"},
        {"# 5000 stars in l b r\n1 2 3\n", "stars:1: this line promises 5000 stars, but the file"},
        {"Stripe 19, 5,000 turnoff stars\nl,b,r\n1,2,3\n", "stars:1: this line promises 5000"},
        {"# N = 12\n1 2 3\n", "stars:1: this line promises 12"},
        {"# meta:\n#   coord: {frame: fk4}\ncoord.ra coord.dec r\n1 2 3\n",
         "stars:2: fk4 suggests"},
        {"#   equinox: !astropy.time.Time {format: jyear_str, jd1: 2442414.0}\n#   frame: fk5\n"
         "ra dec r\n1 2 3\n",
         "stars:1: 2442414.0 suggests that ra and dec are not J2000"},
        {"#   frame: gcrs\nra dec r\n1 2 3\n", "stars:1: gcrs suggests"},
        {"\\EQUINOX = 'B1950'\n|ra|dec|r|\n 1 2 3\n", "stars:1: B1950 suggests"},
        {"l,b,r\nn/a,n/a,n/a\n1,2,3\n", "stars:2: column 1 holds \"n/a\""},
        {"\\N\t2\t3\n1\t2\t3\n", "stars:1: column 1 holds \"\\N\""},
        {"l b r\n1.5 2 3 4\n", "stars:2: expected 3 columns, as the header has, but found 4"},
        {"name  l  b  r\nA 1   1  2  3\nB 2   1     3\n", "stars:3: a value is missing"},
        {"1.5 2 x\n1 2 3\n", "stars:1: column 3 holds \"x\""},
        {"1 2 3\nl b r\n1 2 3\n", "stars:2: column 1 holds \"l\""},
        {"l,dec,r\n1,2,3\n", "stars:1: the header needs columns l and b, or ra and dec"},
        {"l,b,r,R\n1,2,3,4\n", "stars:1: columns 3 (r) and 4 (R) mean the same"},
        {"\x1f\x8b\x08", "stars: is a gzip file that was cut short"},
        {"SIMPLE  =   T", "stars: is a FITS file that was cut short"},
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

static void a_guess_is_never_silent(void **state)
{
    static const char *const cases[][2] = {
        {"0,1,2\n1,2,3\n", "stars:1: this line is taken to number the columns"},
        {"Stripe 19\n0;1;2\n1;2;3\n", "stars:2: this line is taken to number the columns"},
        {"l b r\n0 1 2 3\n", "stars:1: the rows have one more cell"},
        {"name,l,b,r\n#1,4,5,6\nx,1,2,3\n", "stars:2: this row starts with #"},
    };
    struct loaded loaded;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        load(&loaded, with_stars(*state, cases[i][0]));
        assert_contains(loaded.warnings, cases[i][1]);
        assert_memory_equal(loaded.workunit.problem.stars, &((struct star){1, 2, 3}),
                            sizeof(struct star));
        workunit_free(&loaded.workunit);
    }
}

static void what_is_not_in_doubt_earns_no_warning(void **state)
{
    static const char *const forms[] = {
        "# l and b in degrees, l first; r comes from g\n214 33.75 9\n",
        "# Galactic coordinates: l b r\n214 33.75 9\n",
        "# SELECT s.ra, s.dec\n214 33.75 9\n",
        "l,b,r\n---,---,---\n#4,5,6\n\n214,33.75,9\n,,\n",
        "| l | b | r |\n|:-:|:-:|:-:|\n| 214 | 33.75 | 9 |\n",
        "l,b,r,error\n214.0,33.75,9,0.5,\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct loaded loaded;
        load(&loaded, with_stars(*state, forms[i]));
        assert_string_equal(loaded.warnings, "");
        assert_memory_equal(loaded.workunit.problem.stars, &((struct star){214, 33.75, 9}),
                            sizeof(struct star));
        workunit_free(&loaded.workunit);
    }
}

static struct workunit_source with_columns(struct scratch *scratch, const char *columns,
                                           const char *text)
{
    struct workunit_source source = with_stars(scratch, text);
    source.columns = columns;
    return source;
}

static void columns_can_be_named(void **state)
{
    static const char *const cases[][2] = {
        {"b,l,r", "33.75 214.5 22.125\n-33.5 214.25 7\n"},
        {"b, l, r:pc", "# Stripe 19: l b r\n33.75 214.5 22125\n-33.5 214.25 7000\n"},
        {"l,b,r", "b l r g\n33.75 214.5 22.125 1\n-33.5 214.25 7 1\n"},
        {"r=Dist,l,b", "GLON,GLAT,Dist,gmag\n214.5,33.75,22.125,1\n214.25,-33.5,7,1\n"},
        {"l=x,b=y,r=D (pc)", "D (pc),y,x\n22125,33.75,214.5\n7000,-33.5,214.25\n"},
        {"l,b,r=R", "l,b,r,R\n214.5,33.75,1,22.125\n214.25,-33.5,1,7\n"},
        {"l,b,r:kpc", "l b r\ndeg deg mag\n214.5 33.75 22.125\n214.25 -33.5 7\n"},
        {"l=5,b=6,r=7", "s t u v w x y\nA A A A 214.5 33.75 22.125\nB B B B 214.25 -33.5 7\n"},
        {"l=2,b=3,r=4", "id,l,b,r,z\n0,214.5,33.75,22.125,4,\n1,214.25,-33.5,7,4,\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_gives_two_stars(with_columns(*state, cases[i][0], cases[i][1]), cases[i][0]);

    struct workunit_source source = with_columns(*state, NULL, cases[0][1]);
    scratch_write(*state, "p", LUA_WORKUNIT "columns = 'b,l,r'");
    assert_gives_two_stars(source, "named by the script");
    scratch_write(*state, "p", LUA_WORKUNIT "columns = 'l,b,g'");
    source.columns = "b,l,r";
    assert_gives_two_stars(source, "the flag wins");
}

static void columns_that_the_table_lacks_are_refused(void **state)
{
    static const char *const cases[][3] = {
        {"l,b,g", "l b r\n1 2 3\n", "stars:1: the header has no column g"},
        {"l,b,r=d", "l b d d\n1 2 3 4\n", "stars:1: the header has more than one column d"},
        {"l,b,r", "1 2 3 4\n", "no header names these 4 columns"},
        {"l,b,r=d", "1 2 3\n", "no header names these 3 columns"},
        {"l,b,r=4", "1 2 3\n", "names column 4, but there are 3"},
        {"l,b,r=2", "1 2 3\n", "names column 2 twice"},
        {"l,b,r=g_mag", "l b g_mag\n1 2 3\n", "column 3 is in mag"},
        {"ra,dec,r", "# FK4\nra dec r\n1 2 3\n", "FK4 suggests"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(with_columns(*state, cases[i][0], cases[i][1]), cases[i][2]);
    static const char *const malformed[] = {"",      "l,b",       "l,b,r,g",   "l,dec,r", "l,l,r",
                                            "l,b,x", "l,b,r:mag", "l,b,r:lyr", "l,b,r=0", "l,b,r="};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_fails(with_columns(*state, malformed[i], "1 2 3\n"), STARSIFT_BAD_CALL,
                     "QUANTITY[=COLUMN][:UNIT]");
}

static void radians_are_converted_however_ecsv_is_laid_out(void **state)
{
    static const char *const headings[] = {
        "# datatype:\n# -\n#   name: l\n#   unit: rad\n# -\n#   name: b\n#   unit: rad\n",
        "# datatype:\n#   - unit: rad\n#     name: l\n#     meta:\n#     - a\n#   - {unit: rad}\n",
        ("# datatype:\n# - {name: l, datatype: float64,\n#   unit: 'rad'}\n# - {name: b, unit: "
         "rad}\n"),
    };
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        struct loaded loaded;
        load(&loaded, with_stars(*state, edit("@l b r\n3 0.5 9\n", "@", headings[i]).text));
        const struct star *star = loaded.workunit.problem.stars;
        assert_true(fabs(star->l - 171.88733853924697) < 1e-12);
        assert_true(fabs(star->b - 28.64788975654116) < 1e-12 && star->r == 9);
        workunit_free(&loaded.workunit);
    }
}

static void a_frame_that_is_j2000_changes_nothing(void **state)
{
    struct fingerprint plain = source_fingerprint(with_stars(*state, "ra dec r\n1 2 3\n"));
    static const char *const cases[][2] = {
        {NULL, "# equinox: !Time {jd1: 2451545.0, jd2: 0.0}\n# frame: fk5\nra dec r\n1 2 3\n"},
        {NULL, "#Coosys B1950: eq_FK4 B1950\n_RAJ2000 _DEJ2000 r\n1 2 3\n"},
        {"raj2000=ra,dej2000=dec,r", "# converted from FK4\nra dec r\n1 2 3\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fingerprint other =
            source_fingerprint(with_columns(*state, cases[i][0], cases[i][1]));
        assert_string_equal(other.hex, plain.hex);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_ordinary_form_gives_the_same_stars),
        scratch_test(empty_cells_and_spaces_in_other_columns_shift_nothing),
        scratch_test(prose_and_like_names_are_not_taken_for_our_columns),
        scratch_test(utf16_in_either_order_with_or_without_a_mark),
        scratch_test(sdss_tables_give_ra_dec_and_g),
        scratch_test(what_is_wrong_or_unclear_is_refused),
        scratch_test(columns_can_be_named),
        scratch_test(columns_that_the_table_lacks_are_refused),
        scratch_test(radians_are_converted_however_ecsv_is_laid_out),
        scratch_test(a_frame_that_is_j2000_changes_nothing),
        scratch_test(a_guess_is_never_silent),
        scratch_test(what_is_not_in_doubt_earns_no_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
