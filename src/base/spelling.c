#include "base/spelling.h"

#include <string.h>

// Any two shorter words are one slip apart.
enum { SHORTEST_TELLING_WORD = 3 };

// In ASCII, whatever the locale.
static bool is_same_letter(char a, char b)
{
    const int case_bit = 'a' - 'A';
    bool is_letter = (a | case_bit) >= 'a' && (a | case_bit) <= 'z';
    return a == b || (is_letter && (a ^ b) == case_bit);
}

static size_t shared_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && is_same_letter(a[length], b[length]))
        length++;
    return length;
}

static bool is_same_word(const char *a, const char *b)
{
    size_t length = shared_length(a, b);
    return !a[length] && !b[length];
}

static bool is_slip_for(const char *word, const char *name)
{
    if (strlen(name) < SHORTEST_TELLING_WORD)
        return is_same_word(word, name);
    size_t shared = shared_length(word, name);
    const char *a = word + shared, *b = name + shared;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= 1;
    bool swapped = a[0] == b[1] && a[1] == b[0] && is_same_word(a + 2, b + 2);
    return swapped || is_same_word(a + 1, b + 1) || is_same_word(a + 1, b) ||
           is_same_word(a, b + 1);
}

bool is_slip_or_short_for(const char *word, const char *name)
{
    size_t length = strlen(word);
    return is_slip_for(word, name) ||
           (length >= SHORTEST_TELLING_WORD && shared_length(word, name) == length);
}

const char *likely_meant(const char *word, const char *const *names)
{
    for (; *names; names++)
        if (is_slip_for(word, *names))
            return *names;
    return NULL;
}
