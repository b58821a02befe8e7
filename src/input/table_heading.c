// What stands above a table's rows: comments, titles, a count and a header, in any order.
#include <stdlib.h>

#include "input/number.h"
#include "input/table.h"

enum { MAX_HEADING_BYTES = 1 << 20 };

struct heading {
    struct table *table;
    const struct table_kind *kind;
    char header_separator;
    bool header_is_comment, count_is_comment;
    struct place title_place; // of the last title
    int title_field_count;
};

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

// Bad numbers count too: a first row that holds them must be refused, not taken for a title.
static bool looks_numeric(struct span field)
{
    double value;
    const char *end = number_scan(field.start, '.', &value);
    if (end) // unless it is a date or a time
        return span_has(field, '.') || (*end != '-' && *end != '/' && *end != ':');
    (void)(span_take(&field, "-") || span_take(&field, "+"));
    return span_is(field, "nan") || span_is(field, "inf") || span_is(field, "null");
}

struct census {
    int numbers, words;
};

static struct census census_of(const struct fields *fields)
{
    struct census census = {0, 0};
    for (int i = 0; i < fields->count; i++) {
        if (span_is_empty(fields->items[i]))
            continue;
        if (looks_numeric(fields->items[i]))
            census.numbers++;
        else
            census.words++;
    }
    return census;
}

static bool is_bracketed(struct span field)
{
    return span_length(field) > 2 && ((*field.start == '(' && field.end[-1] == ')') ||
                                      (*field.start == '[' && field.end[-1] == ']'));
}

// Where blanks part the names, "g (mag)" is still one.
static void join_units(struct fields *names)
{
    int count = 0;
    for (int i = 0; i < names->count; i++) {
        if (count > 0 && is_bracketed(names->items[i]))
            names->items[count - 1].end = names->items[i].end;
        else
            names->items[count++] = names->items[i];
    }
    names->count = count;
}

// A header has two names that the reader knows, or just the one, and no numbers.
static bool take_header(struct heading *heading, struct span line, bool is_comment)
{
    struct table *table = heading->table;
    struct fields *fields = &table->row;
    char separator = fields_separator(line);
    fields_split(fields, line, separator);
    for (int i = 1; separator == '\t' && i < fields->count; i++)
        if (span_is_empty(fields->items[i])) // so the tabs only line things up
            fields_split(fields, line, separator = ' ');
    if (separator == ' ')
        join_units(fields);

    int known = 0;
    for (int i = 0; i < fields->count; i++)
        known += role_of(heading->kind, fields->items[i]) != NO_COLUMN;
    if (known < (fields->count == 1 ? 1 : 2) || census_of(fields).numbers > 0)
        return false;
    table->header = *fields;
    table->header_place = table->text.place;
    heading->header_separator = separator;
    heading->header_is_comment = is_comment;
    return true;
}

// A bare count wins over one in a comment.
static bool take_count(struct heading *heading, struct span line, bool is_comment)
{
    struct table *table = heading->table;
    bool is_first = table->count_place.line == 0 || (heading->count_is_comment && !is_comment);
    fields_split_loosely(&table->row, line, fields_separator(line));
    double count;
    if (!heading->kind->counted || !is_first || table->row.count != 1 ||
        !span_number(table->row.items[0], '.', &count) ||
        (is_comment && !span_has_only(table->row.items[0], "0123456789")))
        return false;
    table->stated_count = count;
    table->count_place = table->text.place;
    heading->count_is_comment = is_comment;
    return true;
}

static void read_comment(struct heading *heading, struct span line)
{
    line = span_trimmed(line);
    while (span_take(&line, "#"))
        continue;
    if (take_count(heading, line, true) ||
        (heading->table->header.count > 0 && !heading->header_is_comment))
        return;
    if (span_has(line, ':')) // "# Columns: l b r"
        line.start = span_find(line, ':') + 1;
    (void)take_header(heading, span_trimmed(line), true);
}

// Under a header everything is a row; elsewhere, whatever is mostly numbers.
static bool take_title(struct heading *heading, struct span line)
{
    struct table *table = heading->table;
    fields_split_loosely(&table->row, line, fields_separator(line));
    struct census census = census_of(&table->row);
    bool under_header = table->header.count > 0 &&
                        (!heading->header_is_comment || table->row.count == table->header.count);
    bool starts_with_number = census.numbers > 0 && looks_numeric(table->row.items[0]);
    if (under_header || census.numbers + starts_with_number > census.words)
        return false;
    heading->title_place = table->text.place;
    heading->title_field_count = table->row.count;
    return true;
}

// The first row settles the separator, and whether a comment above it really named the columns.
static void settle_layout(const struct heading *heading, struct span first_row,
                          const struct warnings *warnings)
{
    struct table *table = heading->table;
    char separator = heading->header_separator;
    if (table->header.count == 0 || separator == ' ' || !span_has(first_row, separator))
        separator = fields_separator(first_row);
    table->separator = separator;
    table->column_count = table->header.count;
    table_split_row(table, first_row);
    if (table->header.count > 0 &&
        (!heading->header_is_comment || table->row.count == table->header.count)) {
        for (int i = 0; i < table->header.count; i++)
            table->roles[i] = role_of(heading->kind, table->header.items[i]);
        return;
    }
    table->header.count = 0;
    table->separator = fields_separator(first_row);
    table_split_row(table, first_row);
    table->column_count = table->row.count;
    if (heading->title_field_count == table->column_count)
        warn(warnings, "%s:%zu: this line names no known columns, so it is taken for a title",
             heading->title_place.path, heading->title_place.line);
}

static bool read_heading(struct heading *heading, const struct warnings *warnings,
                         struct starsift_error *error)
{
    struct table *table = heading->table;
    struct span line;
    for (struct text before = table->text; text_next_line(&table->text, &line);
         before = table->text) {
        if (line.start - table->text.bytes > MAX_HEADING_BYTES)
            return fail_at(error, table->text.place, "no row of numbers in the first %d bytes",
                           MAX_HEADING_BYTES);
        if (span_has_only(line, EMPTY_ROW_CHARACTERS "-=+:")) // or a ruled line
            continue;
        if (line_is_comment(line)) {
            read_comment(heading, line);
        } else if (!take_header(heading, line, false) && !take_count(heading, line, false) &&
                   !take_title(heading, line)) {
            settle_layout(heading, line, warnings);
            table->text = before;
            break;
        }
    }
    return table->column_count <= MAX_COLUMNS ||
           fail_at(error, table_next_place(table), "more than %d columns, which is the limit",
                   MAX_COLUMNS);
}

struct table *table_open(const char *path, const struct table_kind *kind,
                         const struct warnings *warnings, struct starsift_error *error)
{
    struct table *table = allocate(1, sizeof *table, error);
    if (!table)
        return NULL;
    if (text_load(&table->text, path, MAX_TABLE_BYTES, error)) {
        text_simplify(&table->text);
        if (read_heading(&(struct heading){.table = table, .kind = kind}, warnings, error))
            return table;
    }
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
