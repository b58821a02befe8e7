#include "input/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Empty cells, a ruled line or a fence of Markdown's.
bool table_line_is_empty(struct span line)
{
    return span_has_only(line, " \t,;|\"-=+:`");
}

bool table_check_length(const struct table *table, struct span row, struct starsift_error *error)
{
    return span_length(row) <= MAX_ROW_BYTES ||
           fail_at(error, table->text.place, "the line is longer than the limit of %d bytes",
                   MAX_ROW_BYTES);
}

bool table_split_into(struct table *table, struct span line, int count)
{
    struct fields *cells = &table->row;
    if (fields_split_into(cells, line, table->separator, count))
        return true;
    if (!table->is_single_spaced || table->separator != ' ')
        return false;
    fields_split(cells, line, ONE_SPACE);
    if (cells->cell_count != count)
        return fields_split_into(cells, line, ' ', count); // for its count of words
    cells->count = count;
    return true;
}

// By its separators. Returns whether it has as many cells as the table has columns.
bool table_split_row(struct table *table, struct span line)
{
    struct fields *cells = &table->row;
    if (table->header.count > 0)
        return table_split_into(table, line, table->column_count);
    fields_split_loosely(cells, line, table->separator);
    if (table->skips_first_cell && cells->count > 0) {
        table->first_cell = cells->items[0];
        cells->count--;
        memmove(cells->items, cells->items + 1, (size_t)cells->count * sizeof *cells->items);
    }
    return cells->count == table->column_count;
}

// Whether a comment may be a row whose first cell, which is not used, starts with #.
static bool may_be_row(struct table *table, struct span comment)
{
    if (table->header.count == 0 || table->roles[0] != NO_COLUMN ||
        !table_split_row(table, comment))
        return false;
    for (int i = 0; i < table->column_count; i++)
        if (table->roles[i] != NO_COLUMN && !field_is_number(table->row.items[i]))
            return false;
    return true;
}

bool table_has_row(struct table *table)
{
    if (is_digit(*table->text.unread.start))
        return true;
    struct span line;
    for (struct text before = table->text; text_next_line(&table->text, &line);
         before = table->text) {
        if (!table_line_is_empty(line) && !line_is_comment(line)) {
            table->text = before;
            return true;
        }
        if (!table->has_warned_of_row && line_is_comment(line) && may_be_row(table, line)) {
            warn_at(table->warnings, table->text.place,
                    "this row starts with #, so it is passed over, as is any other");
            table->has_warned_of_row = true;
        }
    }
    return false;
}

static const char *skip_spaces(const char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

// The short cut that nearly every row takes: bare numbers, read in one pass. If the row is anything
// else, this returns false and has consumed nothing.
static bool read_plain_row(struct table *table)
{
    if (!table->point || table->point == table->separator || table->words_mislead ||
        table->skips_first_cell || table->kind->is_copied)
        return false;
    const char *at = table->text.unread.start;
    for (int column = 0; column < table->column_count; column++) {
        if (column > 0 && *at++ != table->separator)
            return false;
        at = number_scan(skip_spaces(at), table->point, &table->plain_row[column]);
        if (!at)
            return false;
    }
    at = skip_spaces(at);
    if (*at != '\n' || at - table->text.unread.start > MAX_ROW_BYTES)
        return false;
    table->text.unread.start = at + 1;
    table->text.place.line++;
    return true;
}

// Under a header a quoted cell may hold line ends.
static struct span take_row(struct table *table)
{
    struct span row = table->text.unread, line;
    row.end =
        table->header.count > 0 ? fields_row_end(row, table->separator) : span_find(row, '\n');
    while (text_next_line(&table->text, &line) && line.end < row.end)
        continue;
    return row;
}

// Before any memory is spent on the rows. Each takes two bytes, so most files need no counting.
static bool check_row_count(struct table *table, struct starsift_error *error)
{
    const struct table_kind *kind = table->kind;
    if (!table_has_row(table))
        return fail_at(error, (struct place){table->text.place.path, 0}, "holds no %s",
                       kind->row_name);
    if (span_length(table->text.unread) / 2 < (size_t)kind->max_rows)
        return true;
    struct text first = table->text;
    for (int count = 0; table_has_row(table); count++) {
        if (count == kind->max_rows)
            return fail_at(error, table_next_place(table), "more than %d %s, which is the limit",
                           kind->max_rows, kind->row_name);
        (void)take_row(table);
    }
    table->text = first;
    return true;
}

static bool read_cell(struct table *table, int column, double *value, struct starsift_error *error)
{
    struct span cell = table->row.items[column];
    if (span_is_empty(cell))
        return fail_at(error, table->text.place, "column %d is empty", column + 1);
    char point = span_has(cell, ',') ? ',' : '.';
    if (!span_number(cell, point, value))
        return fail_at(error, table->text.place, "column %d holds \"%.*s\", not a finite number",
                       column + 1, QUOTED(cell));
    if (!span_has(cell, point))
        return true;
    if (table->point && table->point != point)
        return fail_at(error, table->text.place,
                       "column %d holds \"%.*s\", but the decimal mark so far was \"%c\"",
                       column + 1, QUOTED(cell), table->point);
    table->point = point;
    return true;
}

static bool cut_row(struct table *table, struct span line, const int *columns, int count,
                    struct starsift_error *error)
{
    if (table->is_aligned && table_cut_aligned(table, line, columns, count))
        return true;
    if (table->words_mislead)
        return fail_at(error, table->text.place,
                       "a value is missing, or not under its name as in the first row: %.*s",
                       QUOTED(line));
    return table_split_row(table, line) ||
           fail_at(error, table->text.place, "expected %d columns, as %s has, but found %d: %.*s",
                   table->column_count, table->header.count ? "the header" : "the first row",
                   table->row.count, QUOTED(line));
}

bool table_read_row(struct table *table, const int *columns, int count, double *values,
                    struct starsift_error *error)
{
    table->row_is_plain = read_plain_row(table);
    if (table->row_is_plain) {
        for (int i = 0; i < count; i++)
            values[i] = table->plain_row[columns[i]];
        return true;
    }
    struct span line = table->row_text = take_row(table);
    if (!table_check_length(table, line, error) || !cut_row(table, line, columns, count, error))
        return false;
    for (int i = 0; i < count; i++)
        if (!read_cell(table, columns[i], &values[i], error))
            return false;
    return true;
}

double table_number(const struct table *table, int column)
{
    double value;
    if (table->row_is_plain)
        return table->plain_row[column];
    struct span cell = table->row.items[column];
    return span_number(cell, span_has(cell, ',') ? ',' : '.', &value) ? value : NAN;
}

static bool find_among(const struct table *table, int role, bool marked, int *column,
                       struct starsift_error *error)
{
    const struct span *names = table->header.items;
    *column = NO_COLUMN;
    for (int i = 0; i < table->header.count; i++) {
        if (table->roles[i] != role || is_alphanumeric(*names[i].start) == marked)
            continue;
        if (*column != NO_COLUMN)
            return fail_at(error, table->header_place,
                           "columns %d (%.*s) and %d (%.*s) mean the same; rename one%s",
                           *column + 1, QUOTED(names[*column]), i + 1, QUOTED(names[i]),
                           table->kind->other_mend);
        *column = i;
    }
    return true;
}

bool table_find(const struct table *table, int role, int *column, struct starsift_error *error)
{
    return find_among(table, role, false, column, error) &&
           (*column != NO_COLUMN || find_among(table, role, true, column, error));
}

// A count in words often tells of a part of the rows, so it is only a lower limit.
bool table_check_count(const struct table *table, size_t row_count, struct starsift_error *error)
{
    const char *name = table->kind->row_name;
    struct stated_count bare = table->count, worded = table->count_in_words;
    if (bare.place.line > 0)
        return bare.value == (double)row_count ||
               fail_at(error, bare.place, "the count is %.15g, but the file holds %zu %s",
                       bare.value, row_count, name);
    return worded.value <= (double)row_count ||
           fail_at(error, worded.place,
                   "this line promises %.15g %s, but the file holds %zu; copy the file again if it "
                   "was cut short, or correct the line",
                   worded.value, name, row_count);
}

bool table_load(struct file_content *content, const char *path, struct span bytes,
                struct starsift_error *error)
{
    if (!content_load(content, path, bytes, MAX_TABLE_BYTES, error))
        return false;
#ifdef WITH_ZLIB
    if (content_starts_with(content, "\x1f\x8b") && !gzip_unpack(content, path, error)) {
        free(content->bytes);
        return false;
    }
#endif
    return true;
}

static bool simplify(struct table *table, struct starsift_error *error)
{
    struct text *written = &table->written;
    if (table->kind->is_copied) {
        struct span whole = {table->text.bytes, table->text.unread.end};
        written->bytes = span_copy(whole, error);
        if (!written->bytes)
            return false;
        written->unread = (struct span){written->bytes, written->bytes + span_length(whole)};
    }
    text_simplify(&table->text);
    return true;
}

struct table *table_open(const char *path, struct file_content content,
                         const struct table_kind *kind, const struct warnings *warnings,
                         struct starsift_error *error)
{
    struct table *table = allocate(1, sizeof *table, error);
    if (!table) {
        free(content.bytes);
        return NULL;
    }
    table->kind = kind;
    table->warnings = warnings;
    if (text_take(&table->text, path, content, error) && simplify(table, error) &&
        table_read_heading(table, error) && check_row_count(table, error))
        return table;
    table_close(table);
    return NULL;
}

struct table *table_of_columns(const char *path, const struct starsift_table *columns,
                               const struct table_kind *kind, struct starsift_error *error)
{
    struct place place = {path, 0};
    if (columns->column_count == 0 || columns->column_count > MAX_COLUMNS) {
        error_set_at(error, place, "has %zu columns; the limit is 1 to %d", columns->column_count,
                     MAX_COLUMNS);
        return NULL;
    }
    struct table *table = allocate(1, sizeof *table, error);
    if (!table)
        return NULL;
    table->kind = kind;
    table->is_binary = true;
    table->text.place = table->header_place = place;
    table->heading = (struct text){.unread = span_of(columns->heading ? columns->heading : "")};
    table->column_count = (int)columns->column_count;
    for (int i = 0; i < table->column_count; i++) {
        const struct starsift_column *column = &columns->columns[i];
        table->header.items[i] = span_of(column->name);
        if (*column->name)
            table->header.count = table->column_count;
        table->units[i] = span_of(column->unit ? column->unit : "");
        table->roles[i] = kind->role_of(kind->context, table->header.items[i]);
    }
    return table;
}

void table_close(struct table *table)
{
    if (table) {
        text_free(&table->text);
        text_free(&table->written);
    }
    free(table);
}
