#include "input/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/plain_locale.h"
#include "base/utf8.h"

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

PRINTF_LIKE(3, 0)
static void format_at(struct starsift_error *error, struct place place, const char *format,
                      va_list values)
{
    char cause[sizeof error->message];
    (void)vsnprintf(cause, sizeof cause, format, values);
    if (place.line > 0)
        error_set(error, STARSIFT_BAD_INPUT, "%s:%zu: %s", place.path, place.line, cause);
    else
        error_set(error, STARSIFT_BAD_INPUT, "%s: %s", place.path, cause);
}

void error_set_at(struct starsift_error *error, struct place place, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    format_at(error, place, format, values);
    va_end(values);
}

void warn_at(const struct warnings *warnings, struct place place, const char *format, ...)
{
    struct starsift_error warning;
    va_list values;
    va_start(values, format);
    format_at(&warning, place, format, values);
    va_end(values);
    warn(warnings, "%s", warning.message);
}

// What people hand over by mistake, known by its first bytes, and what to do; otherwise NULL.
static const char *foreign_format(const struct file_content *content)
{
    static const struct {
        const char *signature, *advice;
    } formats[] = {
        {"\x1f\x8b", "compressed with gzip; unpack it with gunzip"},
        {"\3757zXZ", "compressed with xz; unpack it with unxz"},
        {"BZh", "compressed with bzip2; unpack it with bunzip2"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it with unzstd"},
        {"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save the sheet as CSV"},
        {"\xd0\xcf\x11\xe0", "an Office document; save its table as CSV"},
        {"SIMPLE  =", "a FITS file; save its table as CSV, with TOPCAT or astropy"},
        {"<?xml", "XML; if it is a VOTable, save it as CSV, with TOPCAT or astropy"},
        {"<VOTABLE", "a VOTable; save it as CSV, with TOPCAT or astropy"},
        {"<html", "a web page; download the file itself, or its table as CSV"},
        {"<!DOCTYPE", "a web page; download the file itself, or its table as CSV"},
        {"{\"", "JSON, which starsift does not read; save a table as CSV"},
        {"[{\"", "JSON, which starsift does not read; save a table as CSV"},
        {"{\\rtf", "rich text; save it as plain text"},
        {"\x89HDF", "an HDF5 file; save its table as CSV"},
        {"PAR1\x15", "a Parquet file; save its table as CSV"},
        {"\x93NUMPY", "a NumPy array; write it with numpy.savetxt"},
        {"\x1bLua", "compiled Lua; give its source"},
        {"<soft_link>", "BOINC's link to the file that it names; give that file"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (content_starts_with(content, formats[i].signature))
            return formats[i].advice;
    return NULL;
}

// Without a byte-order mark, UTF-16 shows by the zero half of its first character.
static bool decode(struct file_content *content, struct place place, struct starsift_error *error)
{
    if (content->size < 2 || content->size % 2 != 0)
        return true;
    bool is_little = content_starts_with(content, "\xff\xfe") || content->bytes[1] == '\0';
    if (!is_little && !content_starts_with(content, "\xfe\xff") && content->bytes[0] != '\0')
        return true;
    char *decoded = allocate(content->size / 2 * 3 + 1, 1, error), *end = decoded;
    if (!decoded)
        return false;
    bool is_whole = utf8_from_utf16(content->bytes, content->size, is_little, &end);
    free(content->bytes);
    *content = (struct file_content){decoded, (size_t)(end - decoded)};
    return is_whole ||
           fail_at(error, place, "cannot be read as UTF-16 (half a character); save it as UTF-8");
}

static void unify_line_ends(struct file_content *content)
{
    char *out = strchr(content->bytes, '\r');
    if (!out)
        return;
    for (const char *in = out; *in; in++)
        if (*in != '\r')
            *out++ = *in;
        else if (in[1] != '\n')
            *out++ = '\n';
    *out = '\0';
    content->size = (size_t)(out - content->bytes);
}

static bool make_plain(struct file_content *content, struct place place,
                       struct starsift_error *error)
{
    const char *format = foreign_format(content);
    if (format)
        return fail_at(error, place, "is %s", format);
    if (!decode(content, place, error))
        return false;
    if (strlen(content->bytes) != content->size)
        return fail_at(error, place, "holds zero bytes, so it is damaged or is not text");
    unify_line_ends(content);
    if (content->size > 0 && content->bytes[content->size - 1] == '\x1a') // DOS's end of file
        content->bytes[--content->size] = '\0';
    return true;
}

bool content_load(struct file_content *content, const char *path, struct span bytes,
                  size_t max_size, struct starsift_error *error)
{
    if (!bytes.start)
        return file_read(path, max_size, content, error);
    if (span_length(bytes) > max_size)
        return fail_at(error, (struct place){path, 0}, "is longer than the limit of %zu bytes",
                       max_size);
    *content = (struct file_content){span_copy(bytes, error), span_length(bytes)};
    return content->bytes != NULL;
}

bool text_take(struct text *text, const char *path, struct file_content content,
               struct starsift_error *error)
{
    struct place place = {path, 0};
    if (!make_plain(&content, place, error)) {
        free(content.bytes);
        return false;
    }
    *text = (struct text){content.bytes, {content.bytes, content.bytes + content.size}, place};
    while (span_take(&text->unread, "\xef\xbb\xbf")) // byte-order marks
        continue;
    return true;
}

bool text_load(struct text *text, const char *path, struct span bytes, size_t max_size,
               struct starsift_error *error)
{
    struct file_content content;
    return content_load(&content, path, bytes, max_size, error) &&
           text_take(text, path, content, error);
}

void text_free(struct text *text)
{
    free(text->bytes);
    *text = (struct text){0};
}

// Eight bytes at a time, as every star file passes through here.
static bool is_ascii(struct span span)
{
    uint64_t seen = 0, word;
    for (; span_length(span) >= sizeof word; span.start += sizeof word) {
        memcpy(&word, span.start, sizeof word);
        seen |= word;
    }
    for (; span.start < span.end; span.start++)
        seen |= (unsigned char)*span.start;
    return (seen & 0x8080808080808080U) == 0;
}

char span_take_simplified(struct span *rest)
{
    static const struct {
        const char *fancy;
        char plain;
    } replacements[] = {
        {"\xe2\x88\x92", '-'}, // minus sign
        {"\xe2\x80\x93", '-'}, // en dash
        {"\xc2\xa0", ' '},     // no-break space
        {"\xe2\x80\xaf", ' '}, // narrow no-break space
        {"\xe2\x80\x9c", '"'}, // opening quote
        {"\xe2\x80\x9d", '"'}, // closing quote
    };
    if ((unsigned char)*rest->start >= 0x80)
        for (size_t i = 0; i < COUNT_OF(replacements); i++)
            if (span_take(rest, replacements[i].fancy))
                return replacements[i].plain;
    return *rest->start++;
}

void text_simplify(struct text *text)
{
    if (is_ascii(text->unread))
        return;
    char *out = text->bytes;
    while (!span_is_empty(text->unread))
        *out++ = span_take_simplified(&text->unread);
    *out = '\0';
    text->unread = (struct span){text->bytes, out};
}

bool text_next_line(struct text *text, struct span *line)
{
    if (span_is_empty(text->unread))
        return false;
    *line = (struct span){text->unread.start, span_find(text->unread, '\n')};
    text->unread.start = line->end + (line->end < text->unread.end);
    text->place.line++;
    return true;
}

bool text_next_content(struct text *text, struct span *line)
{
    while (text_next_line(text, line)) {
        *line = span_trimmed(*line);
        if (!span_is_empty(*line) && !line_is_comment(*line))
            return true;
    }
    return false;
}

bool line_is_comment(struct span line)
{
    // A row that starts with a spreadsheet's error is a bad row, and must not just vanish.
    static const char *const cell_errors[] = {"N/A", "VALUE!", "NUM!", "DIV/0!", "REF!", "NAME?"};
    line = span_trimmed(line);
    if (!span_take(&line, "#"))
        return false;
    for (size_t i = 0; i < COUNT_OF(cell_errors); i++)
        if (span_take(&line, cell_errors[i]))
            return false;
    return true;
}
