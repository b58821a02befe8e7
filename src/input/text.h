// A text file, however it was saved, as lines of UTF-8; and messages that name a place in it.
#ifndef STARSIFT_INPUT_TEXT_H
#define STARSIFT_INPUT_TEXT_H

#include "input/span.h"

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
void text_free(struct text *text);

// Replaces the minus signs, spaces and quotes of word processors by ASCII's. Call before reading.
void text_simplify(struct text *text);

// The next line without its line end; false at the end of the file.
bool text_next_line(struct text *text, struct span *line);

// The same, trimmed, passing over blank lines and comments.
bool text_next_content(struct text *text, struct span *line);

bool line_is_comment(struct span line);

#endif
