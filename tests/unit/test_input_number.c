#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/random.h"
#include "input/text.h"
#include "tests/support/testing.h"

static void assert_as_strtod(const char *text)
{
    char *expected_end;
    double expected = strtod(text, &expected_end), value = NAN;
    const char *end = number_scan(text, '.', &value);
    if (isinf(expected)) {
        assert_null(end);
    } else if (end != expected_end || value != expected || !signbit(value) != !signbit(expected)) {
        fail_msg("%s gave %a, not %a", text, value, expected);
    }
}

static int random_below(struct random *random, int limit)
{
    return (int)(random_bits(random) % (uint64_t)limit);
}

static void random_decimals_round_as_strtod_does(void **state)
{
    (void)state;
    struct random random = {1};
    for (int trial = 0; trial < 300000; trial++) {
        char text[64] = "-";
        int length = random_below(&random, 2), digits = 1 + random_below(&random, 24);
        int point_at = random_below(&random, digits + 2);
        for (int i = 0; i < digits; i++) {
            if (i == point_at)
                text[length++] = '.';
            text[length++] = (char)('0' + random_below(&random, 10));
        }
        int reach = trial % 8 == 0 ? 340 : 12;
        if (trial % 4 == 0)
            snprintf(text + length, 8, "e%d", random_below(&random, 2 * reach) - reach);
        assert_as_strtod(text);
    }
}

// Halfway between two doubles, and one unit of the last digit to either side.
static void ties_go_to_even_and_near_ties_do_not(void **state)
{
    (void)state;
    struct random random = {2};
    for (int trial = 0; trial < 20000; trial++) {
        uint64_t eighths = random_bits(&random) >> 10 | UINT64_C(1) << 53 | 1;
        for (uint64_t thousandths = 125 * eighths - 1; thousandths <= 125 * eighths + 1;
             thousandths++) {
            char text[32];
            snprintf(text, sizeof text, "%" PRIu64 ".%03" PRIu64, thousandths / 1000,
                     thousandths % 1000);
            assert_as_strtod(text);
        }
    }
}

static void a_far_digit_breaks_a_tie(void **state)
{
    (void)state;
    char text[2048];
    snprintf(text, sizeof text, "9007199254740993.%01500d", 0);
    assert_as_strtod(text);
    snprintf(text, sizeof text, "9007199254740993.%01500d", 1);
    assert_as_strtod(text);
    snprintf(text, sizeof text, "0.%01500de1500", 25);
    assert_as_strtod(text);
}

static void edges_agree_with_strtod(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "0",
        "-0.0",
        "+1.",
        ".064",
        "1e",
        "1e+",
        "1.5.2",
        "0e999",
        "1e-999",
        "1e309",
        "4.9e-324",
        "1.7976931348623157e308",
        "1e99999999999999999999",
        "1e-99999999999999999999",
        "9999999999999999999",
        "18446744073709551616",
        "0.29999999999999998890",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_as_strtod(texts[i]);
}

static void only_finite_decimals_are_numbers(void **state)
{
    (void)state;
    static const char *const texts[] = {"", "-", ".", "e5", "nan", "inf", " 1", "--1", "0x10"};
    double value;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(span_number(span_of(texts[i]), '.', &value));
}

static void decimal_commas_and_fortran_exponents(void **state)
{
    (void)state;
    double value;
    assert_true(span_number(span_of("-12,5"), ',', &value) && value == -12.5);
    assert_true(span_number(span_of("0,50000000000000000000000"), ',', &value) && value == 0.5);
    assert_true(span_number(span_of("1.25D+02"), '.', &value) && value == 125);
    assert_false(span_number(span_of("12,5"), '.', &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_decimals_round_as_strtod_does),
        cmocka_unit_test(ties_go_to_even_and_near_ties_do_not),
        cmocka_unit_test(a_far_digit_breaks_a_tie),
        cmocka_unit_test(edges_agree_with_strtod),
        cmocka_unit_test(only_finite_decimals_are_numbers),
        cmocka_unit_test(decimal_commas_and_fortran_exponents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
