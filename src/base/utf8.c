#include "base/utf8.h"

#include <stdbool.h>

uint32_t utf8_next(const char **text)
{
    static const uint32_t least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000}; // by length
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return REPLACEMENT_CHARACTER;

    int length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return REPLACEMENT_CHARACTER;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < least_code[length] || code > 0x10ffff || is_surrogate)
        return REPLACEMENT_CHARACTER;
    *text += length - 1;
    return code;
}
