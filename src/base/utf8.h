// Users' text is taken as UTF-8, but may hold any bytes.
#ifndef STARSIFT_BASE_UTF8_H
#define STARSIFT_BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

enum { REPLACEMENT_CHARACTER = 0xfffd };

// One call of iconv, which moves `in` and `out` on. Returns 0, or the errno that stopped it.
int convert_text(const char *from, const char *to, char **in, size_t size, char **out, size_t room);

// Steps over the character that `text` starts with, which is not its NUL. A byte that starts no
// well-formed character is one REPLACEMENT_CHARACTER.
uint32_t utf8_next(const char **text);

#endif
