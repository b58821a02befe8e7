#include "input/table.h"

#include <stdlib.h>

#include "input/number.h"

struct table_key table_key(struct span name)
{
    struct table_key key = {{0}};
    size_t length = 0;
    for (; name.start < name.end && length + 1 < sizeof key.text; name.start++)
        if (is_alphanumeric(*name.start))
            key.text[length++] = lower_case(*name.start);
    return key;
}

static int role_of(const struct table_kind *kind, struct span name)
{
    struct table_key key = table_key(name);
    return kind->role_of(span_of(key.text));
}

static bool is_empty_row(struct span line)
{
    return span_has_only(line, " \t,;|\"");
}

// Bad numbers count too: a first row that holds them must be refused, not taken for a title.
static bool looks_numeric(struct span field)
{
    double value;
    if (span_is_empty(field) || number_scan(field.start, '.', &value))
        return true;
    (void)(span_take(&field, "-") || span_take(&field, "+"));
    return span_is(field, "nan") || span_is(field, "inf") || span_is(field, "null");
}

static int count_numeric(const struct fields *fields)
{
    int count = 0;
    for (int i = 0; i < fields->count; i++)
        count += looks_numeric(fields->items[i]);
    return count;
}

static bool is_header(const struct fields *fields, const struct table_kind *kind)
{
    int known = 0;
    for (int i = 0; i < fields->count; i++)
        known += role_of(kind, fields->items[i]) != NO_COLUMN;
    return known >= 2 || (known == 1 && fields->count == 1);
}

static bool is_count(const struct fields *fields, double *count)
{
    return fields->count == 1 && span_number(fields->items[0], '.', count);
}

// Between named columns a tab is one separator, so that cells may be empty or hold spaces.
// Elsewhere tabs only line things up.
static void split_loosely(struct fields *fields, struct span line, char separator)
{
    const char *comment = span_find(line, '#');
    if (comment > line.start && is_blank(comment[-1]))
        line.end = comment;
    fields_split(fields, line, (char)(separator == '\t' ? ' ' : separator));
}

static void split_header(struct fields *fields, struct span line)
{
    char separator = fields_separator(line);
    fields_split(fields, line, separator);
    for (int i = 1; separator == '\t' && i < fields->count; i++)
        if (span_is_empty(fields->items[i]))
            fields_split(fields, line, ' ');
}

static void split_row(struct table *table, struct span line)
{
    struct fields *row = &table->row;
    if (table->header.count > 0) {
        fields_split(row, line, table->separator);
        if (row->count == table->column_count)
            return;
        // Cells at the end may be empty, if their separators are there.
        int cells = 1;
        for (const char *at = line.start; at < line.end; at++)
            cells += *at == table->separator;
        if (table->separator != ' ' && row->count < table->column_count &&
            cells >= table->column_count) {
            while (row->count < table->column_count)
                row->items[row->count++] = (struct span){line.end, line.end};
            return;
        }
    }
    split_loosely(row, line, table->separator);
}

// The lines above the first row.
struct preamble {
    bool header_is_comment, count_is_comment;
    struct place title_place;
    int title_words; // of the last title, if it holds no number
};

static void read_comment(struct table *table, const struct table_kind *kind, struct span line,
                         struct preamble *preamble)
{
    line = span_trimmed(line);
    while (span_take(&line, "#"))
        continue;
    split_header(&table->row, span_trimmed(line));
    double count;
    if (kind->counted && !table->count_place.line && is_count(&table->row, &count) &&
        span_has_only(table->row.items[0], "0123456789")) {
        table->stated_count = count;
        table->count_place = table->text.place;
        preamble->count_is_comment = true;
    } else if (is_header(&table->row, kind) &&
               (table->header.count == 0 || preamble->header_is_comment)) {
        table->header = table->row;
        table->header_place = table->text.place;
        preamble->header_is_comment = true;
    }
}

// Takes note of a count, a header or a title. Returns false for anything else, which is a row.
static bool read_heading(struct table *table, const struct table_kind *kind, struct span line,
                         struct preamble *preamble)
{
    struct fields *fields = &table->row;
    split_header(fields, line);
    if (is_header(fields, kind) && count_numeric(fields) <= fields->count / 2) {
        table->header = *fields;
        table->header_place = table->text.place;
        preamble->header_is_comment = false;
        return true;
    }
    split_loosely(fields, line, fields_separator(line));
    if (kind->counted && (!table->count_place.line || preamble->count_is_comment) &&
        is_count(fields, &table->stated_count)) {
        table->count_place = table->text.place;
        preamble->count_is_comment = false;
        return true;
    }
    int numeric = count_numeric(fields);
    bool under_header = table->header.count > 0 &&
                        (!preamble->header_is_comment || fields->count == table->header.count);
    if (under_header || numeric > fields->count / 2)
        return false;
    preamble->title_place = table->text.place;
    preamble->title_words = fields->count;
    return true;
}

// The first row settles the separator, and whether a comment above it really named the columns.
static void read_layout(struct table *table, struct span first_row, const struct preamble *preamble,
                        const struct warnings *warnings)
{
    table->separator = fields_separator(first_row);
    table->column_count = table->header.count;
    split_row(table, first_row);
    if (preamble->header_is_comment && table->row.count != table->header.count) {
        table->header.count = 0;
        split_row(table, first_row);
    }
    if (table->header.count > 0)
        return;
    table->column_count = table->row.count;
    if (preamble->title_words == table->column_count)
        warn(warnings, "%s:%zu: this line names no known columns, so it is taken for a title",
             preamble->title_place.path, preamble->title_place.line);
}

static void read_preamble(struct table *table, const struct table_kind *kind,
                          const struct warnings *warnings)
{
    struct preamble preamble = {0};
    struct span line;
    for (struct text before = table->text; text_next_line(&table->text, &line);
         before = table->text) {
        if (is_empty_row(line) || span_has_only(line, " \t,;|-=+:")) // blank, or a ruled line
            continue;
        if (line_is_comment(line)) {
            read_comment(table, kind, line, &preamble);
        } else if (!read_heading(table, kind, line, &preamble)) {
            read_layout(table, line, &preamble, warnings);
            table->text = before;
            return;
        }
    }
}

struct table *table_open(const char *path, const struct table_kind *kind,
                         const struct warnings *warnings, struct starsift_error *error)
{
    struct table *table = allocate(1, sizeof *table, error);
    if (!table || !text_load(&table->text, path, MAX_TABLE_BYTES, error)) {
        free(table);
        return NULL;
    }
    text_simplify(&table->text);
    read_preamble(table, kind, warnings);
    for (int i = 0; i < table->header.count; i++)
        table->roles[i] = role_of(kind, table->header.items[i]);
    if (table->column_count <= MAX_COLUMNS)
        return table;
    error_set_at(error, table_next_place(table), "more than %d columns, which is the limit",
                 MAX_COLUMNS);
    table_close(table);
    return NULL;
}

void table_close(struct table *table)
{
    text_free(&table->text);
    free(table);
}

bool table_find(const struct table *table, int role, int *column, struct starsift_error *error)
{
    const struct span *names = table->header.items;
    *column = NO_COLUMN;
    for (int i = 0; i < table->header.count; i++) {
        if (table->roles[i] != role)
            continue;
        if (*column != NO_COLUMN)
            return fail_at(error, table->header_place,
                           "columns %d (%.*s) and %d (%.*s) mean the same; remove or rename one",
                           *column + 1, QUOTED(names[*column]), i + 1, QUOTED(names[i]));
        *column = i;
    }
    return true;
}

bool table_has_row(struct table *table)
{
    if (is_digit(*table->text.unread.start))
        return true;
    struct span line;
    for (struct text before = table->text; text_next_line(&table->text, &line);
         before = table->text) {
        if (!is_empty_row(line) && !line_is_comment(line)) {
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
    if (*at != '\n')
        return false;
    table->text.unread.start = at + 1;
    table->text.place.line++;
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
    struct span line = table->text.unread;
    text_next_line(&table->text, &line);
    split_row(table, line);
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
