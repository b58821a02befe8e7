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
    bool is_doubtful; // they follow a label that does not speak of columns
};

// A title or a comment, which might be a header of unknown names.
struct prose {
    struct place place;
    int field_count;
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
    struct prose last_title, last_comment;
    bool numbers_an_index; // the last title is pandas' ",0,1,2"
    struct span units_line;
    bool is_ipac;     // a row of types has been seen
    int ecsv_columns; // described so far; -1 outside that list
};

// heading_names.c
void heading_split_names(struct fields *names, struct span line, char separator);
bool heading_is_header(struct table *table, struct span line);
bool heading_take_header(struct heading *heading, struct span line);
void heading_note_comment(struct heading *heading, struct span comment);
void heading_note_prose(struct heading *heading, struct span prose);
bool heading_split_under(struct table *table, const struct candidate *header, struct span row,
                         int count);
const struct candidate *heading_header_of(const struct heading *heading, struct span row);

// heading_columns.c
void heading_settle(const struct heading *heading, struct span first_row);

// heading_units.c
bool heading_take_units(struct heading *heading, struct span line, bool is_comment);
bool heading_take_ecsv(struct heading *heading, struct span comment);
void heading_settle_units(const struct heading *heading, char separator);

#endif
