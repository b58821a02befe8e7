// A text file, however it was saved, as lines of UTF-8; pieces of it, and the numbers that they
// spell; and messages that name a place in it. Letters and blanks are ASCII's in every locale.
#ifndef STARSIFT_INPUT_TEXT_H
#define STARSIFT_INPUT_TEXT_H

#include <string.h>

#include "base/file.h"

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

struct place {
    const char *path;
    size_t line; // from 1; 0 if unknown
};

void error_set_at(struct starsift_error *error, struct place place, const char *format, ...)
    PRINTF_LIKE(3, 4);

// Like fail(), for bad input: "FILE:LINE: cause".
#define fail_at(...) (error_set_at(__VA_ARGS__), false)

void warn_at(const struct warnings *warnings, struct place place, const char *format, ...)
    PRINTF_LIKE(3, 4);

struct text {
    char *bytes;        // lines end in '\n', and the only NUL follows the last byte
    struct span unread; // what follows the line last read
    struct place place; // of the line last read
};

// Takes UTF-8 or any other superset of ASCII, and UTF-16, with any line ends. Given `bytes`, it
// copies them and opens no file. The path must outlive the text.
#define FROM_FILE ((struct span){NULL, NULL})
bool text_load(struct text *text, const char *path, struct span bytes, size_t max_size,
               struct starsift_error *error);

// Its two steps. The second takes the content over, even if it fails.
bool content_load(struct file_content *content, const char *path, struct span bytes,
                  size_t max_size, struct starsift_error *error);
bool text_take(struct text *text, const char *path, struct file_content content,
               struct starsift_error *error);
void text_free(struct text *text);

// Replaces the minus signs, spaces and quotes of word processors by ASCII's. Call before reading.
void text_simplify(struct text *text);

// Steps over one byte, or over such a character, and returns what stands for it.
char span_take_simplified(struct span *rest);

// The next line without its line end; false at the end of the file.
bool text_next_line(struct text *text, struct span *line);

// The same, trimmed, passing over blank lines and comments.
bool text_next_content(struct text *text, struct span *line);

static inline bool content_starts_with(const struct file_content *content, const char *prefix)
{
    return strncmp(content->bytes, prefix, strlen(prefix)) == 0;
}

bool line_is_comment(struct span line);

#endif
