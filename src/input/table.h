// Rows of numbers as people save them. Star files and sets files are both read through this.
#ifndef STARSIFT_INPUT_TABLE_H
#define STARSIFT_INPUT_TABLE_H

#include "input/alignment.h"
#include "input/text.h"

enum { MAX_TABLE_BYTES = 1 << 30, MAX_ROW_BYTES = 1 << 20, NO_COLUMN = -1 };

// What a reader knows about its kind of table.
struct table_kind {
    // What a column's name means to the reader, as a number of its own choosing below
    // MAX_COLUMNS, or NO_COLUMN.
    int (*role_of)(const void *context, struct span name);
    const void *context;
    const char *(*unit_of)(int role); // NULL if any will do
    int sure_role_count;              // higher roles have names that prose could hold by chance

    // Without a header, columns have roles below this, in rising order.
    int unnamed_role_count;
    const char *unnamed_order; // that order, in words

    const char *row_name; // in the plural
    int max_rows;
    bool counted; // whether the number of rows may stand above them
};

struct table {
    const struct table_kind *kind;
    const struct warnings *warnings;
    struct text text;                       // its place is that of the row last read
    struct place header_place, count_place; // line 0 where there is no such line
    double stated_count;
    struct fields header;               // no fields without a header
    int roles[MAX_COLUMNS + 1];         // of the header's fields
    struct span units[MAX_COLUMNS + 1]; // likewise, where they stand apart from the names
    int column_count;

    // How a row is cut into cells.
    char separator;
    bool is_single_spaced; // the header is, so two spaces in a row may hold an empty cell
    bool skips_first_cell; // without a header: an index, or the nothing before a bar
    bool is_aligned;       // cells stand under their names
    bool words_mislead;    // and counting words would find others
    struct alignment alignment;

    char point; // the decimal mark; 0 until a number has shown it
    bool has_warned_of_row;
    struct fields row;
    double plain_row[MAX_COLUMNS];
};

// Reads all that stands above the rows. Returns NULL, with the error filled, on failure. The
// warnings must outlive the table.
struct table *table_open(const char *path, struct span bytes, const struct table_kind *kind,
                         const struct warnings *warnings, struct starsift_error *error);
void table_close(struct table *table);

// Finds the column that has a role, or NO_COLUMN. Fails if two have it, or its unit is wrong.
// A name that starts with a mark, as VizieR's _r and |b| do, gives way to one that does not.
bool table_find(const struct table *table, int role, int *column, struct starsift_error *error);

// Moves to the next row; false at the end of the file.
bool table_has_row(struct table *table);

static inline struct place table_next_place(const struct table *table)
{
    return (struct place){table->text.place.path, table->text.place.line + 1};
}

// Reads that row's numbers in the given columns. The other columns may hold anything.
bool table_read_row(struct table *table, const int *columns, int count, double *values,
                    struct starsift_error *error);

// The reader's parts share these.
bool table_read_heading(struct table *table, struct starsift_error *error);
bool table_split_into(struct table *table, struct span line, int count);
bool table_split_row(struct table *table, struct span line);
bool table_check_row_count(struct table *table, struct starsift_error *error);
bool table_check_length(const struct table *table, struct span row, struct starsift_error *error);
bool table_line_is_empty(struct span line);

#endif
