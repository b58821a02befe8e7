#include "base/utf8.h"

// RFC 3629 and RFC 2781.
enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, AFTER_SURROGATES = 0xe000 };
static const uint32_t least_code[] = {0, 0x80, 0x800, 0x10000}; // by count of continuation bytes
static const uint32_t lead_mark[] = {0, 0xc0, 0xe0, 0xf0};

static bool is_character(uint32_t code)
{
    return code < HIGH_SURROGATE || (code >= AFTER_SURROGATES && code <= 0x10ffff);
}

bool utf8_from_utf16(const char *bytes, size_t size, bool is_little_endian, char **out)
{
    uint32_t high = 0;
    for (const unsigned char *in = (const unsigned char *)bytes; size >= 2; in += 2, size -= 2) {
        uint32_t code = in[is_little_endian] * 256U + in[!is_little_endian];
        bool is_low = code >= LOW_SURROGATE && code < AFTER_SURROGATES;
        if (is_low != (high != 0))
            return false;
        if (is_low)
            code = 0x10000 + ((high - HIGH_SURROGATE) << 10) + (code - LOW_SURROGATE);
        high = is_character(code) ? 0 : code;
        if (high)
            continue;
        int more = (code >= least_code[1]) + (code >= least_code[2]) + (code >= least_code[3]);
        *(*out)++ = (char)(lead_mark[more] | code >> 6 * more);
        while (more-- > 0)
            *(*out)++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    return !high;
}

uint32_t utf8_next(const char **text)
{
    uint32_t lead = (unsigned char)*(*text)++;
    int more = (lead >= lead_mark[1]) + (lead >= lead_mark[2]) + (lead >= lead_mark[3]), found = 0;
    uint32_t code = lead - lead_mark[more];
    while (found < more && is_utf8_continuation((*text)[found]))
        code = code << 6 | ((unsigned char)(*text)[found++] & 0x3fU);
    if (is_utf8_continuation((char)lead) || found < more || code < least_code[more] ||
        !is_character(code))
        return REPLACEMENT_CHARACTER;
    *text += more;
    return code;
}
