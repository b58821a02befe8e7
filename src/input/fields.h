// Cutting one line of a table into its fields.
#ifndef STARSIFT_INPUT_FIELDS_H
#define STARSIFT_INPUT_FIELDS_H

#include "input/span.h"

enum { MAX_COLUMNS = 1024 };

struct fields {
    int count;      // up to the last that is not empty; MAX_COLUMNS + 1 stands for any more
    int cell_count; // with the empty ones after it
    struct span items[MAX_COLUMNS + 1]; // without their quotes and surrounding blanks
};

// As a separator, exactly one space: two in a row hold an empty cell.
enum { ONE_SPACE = 1 };

// One of ; | , and tab, or a space, which stands for any run of blanks.
char fields_separator(struct span line);

// Whether each stands between two digits.
bool commas_may_be_decimal(struct span line);

// Where the row that `text` starts with ends: at the first line end outside a quoted field.
const char *fields_row_end(struct span text, char separator);

void fields_split(struct fields *fields, struct span line, char separator);

// The same where tabs only line things up, and a comment may follow.
void fields_split_loosely(struct fields *fields, struct span line, char separator);

// Tries for `count` fields: first with a tab as one separator, so that cells may be empty or hold
// spaces, then loosely.
bool fields_split_into(struct fields *fields, struct span line, char separator, int count);

// With either decimal mark.
bool field_is_number(struct span field);
bool fields_have_number(const struct fields *fields);

// Letter case and punctuation aside. The words end with NULL.
bool field_is_among(struct span field, const char *const *words);
int fields_count_words(const struct fields *fields, const char *const *words);

#endif
