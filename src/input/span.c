#include "input/span.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/plain_locale.h"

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
    return spans_match(span, span_of(word));
}

bool spans_match(struct span one, struct span other)
{
    for (; !span_is_empty(one) && !span_is_empty(other); one.start++, other.start++)
        if (lower_case(*one.start) != lower_case(*other.start))
            return false;
    return span_is_empty(one) && span_is_empty(other);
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

struct span span_take_word(struct span *rest)
{
    while (!span_is_empty(*rest) && !is_alphanumeric(*rest->start))
        rest->start++;
    const char *start = rest->start, *at = start;
    while (at < rest->end &&
           (is_alphanumeric(*at) || (strchr(",.", *at) && is_digit(at[-1]) && is_digit(at[1]))))
        at++;
    rest->start = at;
    return (struct span){start, at};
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

enum { WORD_DIGITS = 19 }; // so many always fit in 64 bits

static const int64_t exponent_ceiling = 10000000000; // more than any file has digits

// Each is exact, as a double and as a 64-bit integer.
static const double powers_of_ten[WORD_DIGITS + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
};

// Wraps round past WORD_DIGITS digits, where the caller has no use for it.
static const char *scan_digits(const char *text, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; is_digit(*text); text++)
        sum = 10 * sum + (uint64_t)(*text - '0');
    *digits = sum;
    return text;
}

// Fortran writes its exponents with a D.
static const char *scan_exponent(const char *text, int64_t *exponent)
{
    if (*text != 'e' && *text != 'E' && *text != 'd' && *text != 'D')
        return text;
    bool negative = text[1] == '-';
    const char *at = text + 1 + (negative || text[1] == '+');
    if (!is_digit(*at))
        return text;
    int64_t size = 0;
    for (; is_digit(*at); at++)
        if (size < exponent_ceiling)
            size = 10 * size + (*at - '0');
    *exponent = negative ? -size : size;
    return at;
}

// digits / divisor, rounded once, where `digits` is too long for a double. The quotient is taken to
// 63 or 64 bits, and its last bit records whether anything remained.
static double long_quotient(uint64_t digits, uint64_t divisor)
{
    __extension__ typedef unsigned __int128 uint128;
    int digit_shift = __builtin_clzll(digits), divisor_shift = __builtin_clzll(divisor);
    uint128 dividend = (uint128)(digits << digit_shift) << 63;
    divisor <<= divisor_shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (uint128)quotient * divisor != dividend;
    return ldexp((double)quotient, divisor_shift - digit_shift - 63);
}

// strtod knows neither decimal commas nor Fortran's D.
static double any_decimal(struct span text)
{
    char *plain = strndup(text.start, span_length(text));
    if (!plain)
        return NAN;
    for (char *mark = plain; (mark = strpbrk(mark, ",dD"));)
        *mark = *mark == ',' ? '.' : 'e';
    locale_t callers = plain_locale_begin();
    double value = strtod(plain, NULL);
    plain_locale_end(callers);
    free(plain);
    return value;
}

// strtod would take several times as long over a star file, so up to 19 digits are converted here.
const char *number_scan(const char *text, char point, double *value)
{
    bool negative = *text == '-';
    const char *start = text + (negative || *text == '+');
    uint64_t digits = 0;
    const char *digits_end = scan_digits(start, &digits);
    int64_t whole_count = digits_end - start, decimals = 0, exponent = 0;
    if (*digits_end == point) {
        const char *fraction = digits_end + 1;
        digits_end = scan_digits(fraction, &digits);
        decimals = digits_end - fraction;
    }
    int64_t digit_count = whole_count + decimals;
    if (digit_count == 0)
        return NULL;
    const char *end = scan_exponent(digits_end, &exponent);
    decimals -= exponent;

    double size;
    if (digit_count > WORD_DIGITS || decimals < 0 || decimals > WORD_DIGITS)
        size = any_decimal((struct span){start, end});
    else if (digits <= UINT64_C(1) << 53) // both are exact, so one rounding (Clinger 1990)
        size = (double)digits / powers_of_ten[decimals];
    else
        size = long_quotient(digits, (uint64_t)powers_of_ten[decimals]);
    *value = negative ? -size : size;
    return isfinite(size) ? end : NULL;
}
