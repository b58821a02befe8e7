#include <string.h>

#include "input/span.h"
#include "input/table.h"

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
        cells->count--;
        memmove(cells->items, cells->items + 1, (size_t)cells->count * sizeof *cells->items);
    }
    return cells->count == table->column_count;
}

// Why a line that is passed over may have been meant as a row, or NULL.
static const char *doubt_about(struct table *table, struct span line)
{
    if (!line_is_comment(line)) {
        bool is_rule = span_has_text(line, "---") || span_has_text(line, "===") ||
                       (span_has(line, '|') && span_has(line, '-'));
        bool has_cells =
            table->separator == ' ' ? span_has(line, '"') : span_has(line, table->separator);
        return has_cells && !is_rule ? "has only empty cells" : NULL;
    }
    if (table->header.count == 0 || table->roles[0] != NO_COLUMN || !table_split_row(table, line))
        return NULL;
    for (int i = 0; i < table->column_count; i++)
        if (table->roles[i] != NO_COLUMN && !field_is_number(table->row.items[i]))
            return NULL;
    return "starts with #";
}

// Spreadsheets end in empty rows, so only those before another row earn the warning.
bool table_has_row(struct table *table)
{
    if (is_digit(*table->text.unread.start))
        return true;
    const char *doubt = NULL;
    struct place place = {0};
    struct span line;
    for (struct text before = table->text; text_next_line(&table->text, &line);
         before = table->text) {
        if (!table_line_is_empty(line) && !line_is_comment(line)) {
            table->text = before;
            if (doubt)
                warn_at(table->warnings, place,
                        "this row %s, so it is passed over, as is any other", doubt);
            table->has_warned_of_row |= doubt != NULL;
            return true;
        }
        if (!doubt && !table->has_warned_of_row) {
            doubt = doubt_about(table, line);
            place = table->text.place;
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
        table->skips_first_cell)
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
bool table_check_row_count(struct table *table, struct starsift_error *error)
{
    const struct table_kind *kind = table->kind;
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

static bool cut_by_alignment(struct table *table, struct span line, const int *columns, int count)
{
    alignment_cut(&table->alignment, line, &table->row);
    for (int i = 0; i < count; i++)
        if (!alignment_cell_is_whole(table->row.items[columns[i]]))
            return false;
    return true;
}

static bool cut_row(struct table *table, struct span line, const int *columns, int count,
                    struct starsift_error *error)
{
    if (table->is_aligned && cut_by_alignment(table, line, columns, count))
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
    if (read_plain_row(table)) {
        for (int i = 0; i < count; i++)
            values[i] = table->plain_row[columns[i]];
        return true;
    }
    struct span line = take_row(table);
    if (!table_check_length(table, line, error) || !cut_row(table, line, columns, count, error))
        return false;
    for (int i = 0; i < count; i++)
        if (!read_cell(table, columns[i], &values[i], error))
            return false;
    return true;
}
