// Against the C library's iconv, which not every system has.
#include <iconv.h>
#include <string.h>

#include "base/error.h"
#include "base/utf8.h"
#include "tests/support/testing.h"

// Converts as much as is well formed and fits. Returns the bytes read; `room` loses those written.
static size_t convert(iconv_t converter, char *in, size_t size, char *out, size_t *room)
{
    size_t left = size;
    (void)iconv(converter, &in, &left, &out, room);
    return size - left;
}

static void every_lead_byte_is_read_as_iconv_does(void **state)
{
    (void)state;
    const unsigned char tails[] = {0, 'a', 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0};
    const size_t count = COUNT_OF(tails);
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    for (size_t i = 0; i < 255 * count * count * count; i++) {
        size_t rest = i / 255;
        char text[5] = {(char)(1 + i % 255), (char)tails[rest % count],
                        (char)tails[rest / count % count], (char)tails[rest / count / count]};
        uint32_t code = REPLACEMENT_CHARACTER;
        size_t length = convert(converter, text, 4, (char *)&code, &(size_t){sizeof code});
        const char *after = text;
        assert_int_equal(utf8_next(&after), code);
        assert_int_equal(after - text, length ? length : 1);
    }
    iconv_close(converter);
}

static void pairs_of_utf16_units_convert_as_in_iconv(void **state)
{
    (void)state;
    const uint16_t units[] = {1,      0x7f,   0x80,   0x7ff,  0x800,  0xd7ff,
                              0xd800, 0xdbff, 0xdc00, 0xdfff, 0xe000, 0xffff};
    for (int is_little = 0; is_little < 2; is_little++) {
        iconv_t converter = iconv_open("UTF-8", is_little ? "UTF-16LE" : "UTF-16BE");
        for (size_t i = 0; i < COUNT_OF(units) * COUNT_OF(units); i++) {
            uint16_t pair[] = {units[i / COUNT_OF(units)], units[i % COUNT_OF(units)]};
            char bytes[4], expected[7] = "", found[7] = "", *end = found;
            for (int k = 0; k < 4; k++)
                bytes[k ^ is_little] = (char)(pair[k / 2] >> (k % 2 ? 0 : 8));
            bool is_whole = convert(converter, bytes, 4, expected, &(size_t){6}) == 4;
            assert_int_equal(utf8_from_utf16(bytes, 4, is_little, &end), is_whole);
            assert_string_equal(found, expected);
        }
        iconv_close(converter);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_lead_byte_is_read_as_iconv_does),
        cmocka_unit_test(pairs_of_utf16_units_convert_as_in_iconv),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
