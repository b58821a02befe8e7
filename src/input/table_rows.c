#include "input/number.h"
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
    if (!table->point || table->point == table->separator)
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

bool table_read_row(struct table *table, const int *columns, int count, double *values,
                    struct starsift_error *error)
{
    if (read_plain_row(table)) {
        for (int i = 0; i < count; i++)
            values[i] = table->plain_row[columns[i]];
        return true;
    }
    struct span line = take_row(table);
    if (!table_check_length(table, line, error))
        return false;
    if (table->header.count > 0)
        (void)fields_split_into(&table->row, line, table->separator, table->column_count);
    else
        fields_split_loosely(&table->row, line, table->separator);
    if (table->row.count != table->column_count)
        return fail_at(error, table->text.place,
                       "expected %d columns, as %s has, but found %d: %.*s", table->column_count,
                       table->header.count ? "the header" : "the first row", table->row.count,
                       QUOTED(line));
    for (int i = 0; i < count; i++)
        if (!read_cell(table, columns[i], &values[i], error))
            return false;
    return true;
}
