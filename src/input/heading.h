// What is known of a table before its first row. Only the table's own reader includes this.
#ifndef STARSIFT_INPUT_HEADING_H
#define STARSIFT_INPUT_HEADING_H

#include "input/table.h"

enum { MAX_CANDIDATES = 8 };

// A line that may name the columns. Only the first row can tell whether a comment does.
struct candidate {
    struct span names;
    struct place place;
    char separator;
    int count, known; // of its names
};

// The known names in comments and titles, each at its first appearance.
struct mentions {
    bool has_role[MAX_COLUMNS];
    int count, last_role;
    bool are_unusual;         // for a table without a header
    struct place doubt_place; // line 0 until two or more are so
};

struct heading {
    struct table *table;
    struct candidate header;                   // one that is no comment; no names without it
    struct candidate comments[MAX_CANDIDATES]; // the latest first
    struct mentions mentions;
    bool count_is_comment;
    struct place title_place; // of the last title
    int title_field_count;
    struct span units_line;
    bool is_ipac;     // a row of types has been seen
    int ecsv_columns; // described so far; -1 outside that list
};

// heading_names.c
bool heading_take_header(struct heading *heading, struct span line);
void heading_note_comment(struct heading *heading, struct span comment);
void heading_note_prose(struct heading *heading, struct span prose);
bool heading_names_row(const struct heading *heading, struct span row);
void heading_settle(const struct heading *heading, struct span first_row,
                    const struct warnings *warnings);

// heading_units.c
bool heading_take_units(struct heading *heading, struct span line, bool is_comment);
bool heading_take_ecsv(struct heading *heading, struct span comment);
void heading_settle_units(const struct heading *heading, const struct candidate *header);

#endif
