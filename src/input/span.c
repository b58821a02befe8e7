#include "input/span.h"

#include <string.h>

#include "input/number.h"

struct span span_of(const char *string)
{
    return (struct span){string, string + strlen(string)};
}

struct span span_trimmed(struct span span)
{
    while (span.start < span.end && is_blank(*span.start))
        span.start++;
    while (span.start < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

const char *span_find(struct span span, char c)
{
    const char *found = memchr(span.start, c, span_length(span));
    return found ? found : span.end;
}

bool span_has(struct span span, char c)
{
    return span_find(span, c) != span.end;
}

bool span_has_text(struct span span, const char *text)
{
    return memmem(span.start, span_length(span), text, strlen(text)) != NULL;
}

bool span_has_only(struct span span, const char *characters)
{
    while (span.start < span.end && strchr(characters, *span.start))
        span.start++;
    return span_is_empty(span);
}

bool span_take(struct span *span, const char *prefix)
{
    const char *at = span->start;
    for (; *prefix; prefix++, at++)
        if (at == span->end || lower_case(*at) != lower_case(*prefix))
            return false;
    span->start = at;
    return true;
}

bool span_is(struct span span, const char *word)
{
    return span_take(&span, word) && span_is_empty(span);
}

// By their first bytes in UTF-8, with the signs for micro and increment that stand in for two.
static bool starts_with_greek(struct span text)
{
    return span_take(&text, "\xce") || span_take(&text, "\xcf") || span_take(&text, "\xc2\xb5") ||
           span_take(&text, "\xe2\x88\x86");
}

struct bare_name bare_name(struct span name)
{
    struct bare_name key = {{0}};
    size_t length = 0;
    for (; name.start != name.end && length + 1 < sizeof key.text; name.start++)
        if (is_alphanumeric(*name.start) || starts_with_greek(name))
            key.text[length++] = lower_case(*name.start);
    return key;
}

bool span_number(struct span span, char point, double *value)
{
    return !span_is_empty(span) && number_scan(span.start, point, value) == span.end;
}

char *span_copy(struct span span, struct starsift_error *error)
{
    char *copy = allocate(span_length(span) + 1, 1, error);
    if (copy)
        memcpy(copy, span.start, span_length(span));
    return copy;
}
