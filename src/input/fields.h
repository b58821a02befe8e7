// Cutting one line of a table into its fields, by separators or by alignment.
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

// As the unit is in "r (kpc)".
bool field_is_bracketed(struct span field);

// Letter case and punctuation aside. The words end with NULL.
bool field_is_among(struct span field, const char *const *words);
int fields_count_words(const struct fields *fields, const char *const *words);

// Where cells stand under their names, as pandas prints them and as IPAC has them, a cell may be
// empty or hold spaces, so counting a row's words does not find its columns.

// Where a cell's words end, in characters from the start of the line: past `after`, and by `last`.
struct reach {
    int after, last;
};

struct alignment {
    int count;
    struct reach reaches[MAX_COLUMNS + 1];
};

// Makes one name of words such as "log g", if only the last has a cell of the row under it.
void alignment_join_names(struct fields *names, struct span header, struct span row);

// A cell ends where its name ends, or anywhere between its bars if the header starts with one.
void alignment_measure(struct alignment *alignment, const struct fields *names, struct span header);

void alignment_cut(const struct alignment *alignment, struct span row, struct fields *cells);

// Whether a cell so cut is one word with no separator attached, as a number would be.
bool alignment_cell_is_whole(struct span cell);

#endif
