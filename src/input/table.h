// Rows of numbers as people save them. Star files and sets files are both read through this.
#ifndef STARSIFT_INPUT_TABLE_H
#define STARSIFT_INPUT_TABLE_H

#include "input/catalogue.h"

// fields.c cuts one line into its fields.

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

// As in astropy's fixed_width and in Markdown.
static inline bool line_has_border(struct span line)
{
    line = span_trimmed(line);
    return span_length(line) > 1 && *line.start == '|' && line.end[-1] == '|';
}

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

enum { MAX_TABLE_BYTES = 1 << 30, MAX_ROW_BYTES = 1 << 20, NO_COLUMN = -1 };

// What a reader knows about its kind of table.
struct table_kind {
    // What a column's name means to the reader, as a number of its own choosing, or NO_COLUMN.
    int (*role_of)(const void *context, struct span name);
    const void *context;
    int sure_role_count; // higher roles have names that prose could hold by chance

    const char *row_name; // in the plural
    int max_rows;
    int usual_width;        // of a table without a header, above which a count may stand; or 0
    int numbered_column;    // one that the user says holds numbers, counted from 1; or 0
    const char *other_mend; // for unclear columns, besides editing the file: ", or ..."
    bool is_copied;         // into a catalogue
};

struct stated_count {
    double value;
    struct place place; // line 0 if none is stated
};

struct table {
    const struct table_kind *kind;
    const struct warnings *warnings;
    struct text text;    // its place is that of the row last read
    struct text heading; // all that stands above the rows
    struct stated_count count, count_in_words;
    struct place header_place;          // or that of the remark
    struct fields header;               // no fields without a header
    struct fields remark;               // then, a line above the rows with a word for each column
    int roles[MAX_COLUMNS + 1];         // of the header's fields
    struct span units[MAX_COLUMNS + 1]; // likewise, where they stand apart from the names
    struct span unit_row;
    int column_count;
    bool is_binary; // then it has no lines

    // How a row is cut into cells.
    char separator;
    bool is_single_spaced; // the header is, so two spaces in a row may hold an empty cell
    bool skips_first_cell; // without a header: an index, or the nothing before a bar
    bool is_aligned;       // cells stand under their names
    bool words_mislead;    // and counting words would find others
    struct reach reaches[MAX_COLUMNS + 1];
    bool is_continued[MAX_COLUMNS + 1]; // the name goes on in the next word
    bool has_loose_index;               // that no name stands over

    char point; // the decimal mark; 0 until a number has shown it
    bool has_warned_of_row;
    bool row_is_plain; // then it is in `plain_row`, not in `row`
    struct fields row;
    double plain_row[MAX_COLUMNS];

    // For a copy.
    struct span row_text, first_cell; // the latter if it is skipped, or a loose index
    bool has_border;       // a bar stands at each end of a line, so its first cell is none
    struct text written;   // before it was simplified
    size_t written_offset; // in `text`, of what is unread there
};

// A table's file, or a copy of `bytes` if those are given, unpacked if need be.
bool table_load(struct file_content *content, const char *path, struct span bytes,
                struct starsift_error *error);
bool gzip_unpack(struct file_content *content, const char *path, struct starsift_error *error);

// Takes the content over, and reads all that stands above the rows, of which there must be one.
// Returns NULL, with the error filled, on failure. The kind and the warnings must outlive the
// table.
struct table *table_open(const char *path, struct file_content content,
                         const struct table_kind *kind, const struct warnings *warnings,
                         struct starsift_error *error);

// The header of binary columns, whose values the caller reads. They must outlive the table.
struct table *table_of_columns(const char *path, const struct starsift_table *columns,
                               const struct table_kind *kind, struct starsift_error *error);
void table_close(struct table *table);

// Finds the column that has a role, or NO_COLUMN. Fails if two have it.
// A name that starts with a mark, as VizieR's _r and |b| do, gives way to one that does not.
bool table_find(const struct table *table, int role, int *column, struct starsift_error *error);

// Moves to the next row; false at the end of the file.
bool table_has_row(struct table *table);

static inline struct place table_next_place(const struct table *table)
{
    return (struct place){table->text.place.path,
                          table->is_binary ? 0 : table->text.place.line + 1};
}

// Reads that row's numbers in the given columns. The other columns may hold anything.
bool table_read_row(struct table *table, const int *columns, int count, double *values,
                    struct starsift_error *error);

// Another column of the row last read; NaN unless it holds a number.
double table_number(const struct table *table, int column);

// Each adds a row of cells. The first needs a header, and returns how many. The second is of the
// row last read, with any skipped first cell.
int table_copy_names(struct table *table, struct catalogue *catalogue);
void table_copy_row(struct table *table, struct catalogue *catalogue);

// Fails if the heading states another number of rows than were read.
bool table_check_count(const struct table *table, size_t row_count, struct starsift_error *error);

// For table.c and its parts: heading.c finds the header, and header.c lays the rows under it.

// A line that may name the columns. Only the first row can tell whether a comment does.
struct header_line {
    struct span names;
    struct place place;
    char separator;
    int count, known; // of its names
    bool is_comment;
    bool is_doubtful; // the names follow a label that does not speak of columns
};

bool table_read_heading(struct table *table, struct starsift_error *error);
bool table_split_into(struct table *table, struct span line, int count);
bool table_split_row(struct table *table, struct span line);
bool table_split_under(struct table *table, const struct header_line *header, struct span row,
                       int count);
void table_split_names(struct fields *names, struct span line, char separator);
bool table_take_header(struct table *table, struct header_line header, struct span first_row,
                       struct starsift_error *error);
bool table_cut_aligned(struct table *table, struct span row, const int *columns, int count);
void table_cut_wholly(struct table *table, struct span row); // an aligned one; no word is lost
bool table_take_units(struct table *table, char separator, struct starsift_error *error);
bool table_check_length(const struct table *table, struct span row, struct starsift_error *error);
bool table_line_is_empty(struct span line);

#endif
