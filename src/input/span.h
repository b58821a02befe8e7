// A piece of a longer text, and the number that it spells.
// Letters and blanks are ASCII's, whatever the locale.
#ifndef STARSIFT_INPUT_SPAN_H
#define STARSIFT_INPUT_SPAN_H

#include "base/error.h"

#define DIGITS "0123456789"

struct span {
    const char *start, *end;
};

// For quoting a span in a message, cut to a readable length: printf("%.*s", QUOTED(span)).
#define QUOTED(span) (int)(span_length(span) < 60 ? span_length(span) : 60), (span).start

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline char lower_case(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool is_alphanumeric(char c)
{
    return is_digit(c) || (lower_case(c) >= 'a' && lower_case(c) <= 'z');
}

static inline size_t span_length(struct span span)
{
    return (size_t)(span.end - span.start);
}

static inline bool span_is_empty(struct span span)
{
    return span.start == span.end;
}

struct span span_of(const char *string);
struct span span_trimmed(struct span span);

// The first `c`, or the span's end.
const char *span_find(struct span span, char c);
bool span_has(struct span span, char c);
bool span_has_text(struct span span, const char *text);
bool span_has_only(struct span span, const char *characters);

// These ignore letter case. span_take also steps over the prefix that it finds.
bool span_take(struct span *span, const char *prefix);
bool spans_match(struct span one, struct span other);
bool span_is(struct span span, const char *word);

// The next run of letters and digits. A comma or a point between digits is part of it.
struct span span_take_word(struct span *rest);

// A name in lower case, with only its letters and digits: "RA (deg)" becomes "radeg". Greek letters
// stay, as σ_g is not g.
struct bare_name {
    char text[32];
};

struct bare_name bare_name(struct span name);

// Reads the number that `text` starts with, `point` being its decimal mark, and returns where it
// ends. Returns NULL if there is none or it overflows, so `value` is always finite.
const char *number_scan(const char *text, char point, double *value);

// Whether the whole span is one finite number. The text must end in a NUL somewhere after it.
bool span_number(struct span span, char point, double *value);

// A string for the caller to free, or NULL with the error filled.
char *span_copy(struct span span, struct starsift_error *error);

#endif
