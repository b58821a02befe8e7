// Users' text is taken as UTF-8, but may hold any bytes.
#ifndef STARSIFT_BASE_UTF8_H
#define STARSIFT_BASE_UTF8_H

#include <stdint.h>

enum { REPLACEMENT_CHARACTER = 0xfffd };

// Steps over the character that `text` starts with, which is not its NUL. A byte that starts no
// well-formed character is one REPLACEMENT_CHARACTER.
uint32_t utf8_next(const char **text);

#endif
