// Users' text is taken as UTF-8, but may hold any bytes.
#ifndef STARSIFT_BASE_UTF8_H
#define STARSIFT_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { REPLACEMENT_CHARACTER = 0xfffd };

static inline bool is_utf8_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

// Writes at most three bytes for every two, and moves `out` on. False at a lone surrogate.
bool utf8_from_utf16(const char *bytes, size_t size, bool is_little_endian, char **out);

// Steps over the character that `text` starts with, which is not its NUL. A byte that starts no
// well-formed character is one REPLACEMENT_CHARACTER.
uint32_t utf8_next(const char **text);

#endif
