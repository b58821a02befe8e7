// What stands above a table's rows: comments, titles, a count, a header and units.
#include "input/heading.h"

#include "input/number.h"

enum { MAX_HEADING_BYTES = 1 << 20 };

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

static bool is_mostly_numbers(const struct fields *fields)
{
    int lead = fields->count > 0 && looks_numeric(fields->items[0]); // which breaks a tie
    for (int i = 0; i < fields->count; i++)
        if (!span_is_empty(fields->items[i]))
            lead += looks_numeric(fields->items[i]) ? 1 : -1;
    return lead > 0;
}

// pandas heads columns that have no names "0,1,2". Two such values could well be a set.
static bool numbers_the_columns(const struct fields *fields)
{
    for (int i = 0; i < fields->count; i++) {
        double value;
        if (!span_has_only(fields->items[i], DIGITS) ||
            !span_number(fields->items[i], '.', &value) || value != i)
            return false;
    }
    return fields->count > 2;
}

// A bare count wins over one in a comment.
static bool take_count(struct heading *heading, struct span line, bool is_comment)
{
    struct table *table = heading->table;
    bool is_first = table->count_place.line == 0 || (heading->count_is_comment && !is_comment);
    fields_split_loosely(&table->row, line, fields_separator(line));
    double count;
    if (!table->kind->counted || !is_first || table->row.count != 1 ||
        !span_number(table->row.items[0], '.', &count) ||
        (is_comment && !span_has_only(table->row.items[0], DIGITS)))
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
    if (!take_count(heading, line, true) && !heading_take_ecsv(heading, line) &&
        !heading_take_units(heading, line, true))
        heading_note_comment(heading, span_trimmed(line));
}

// Under a header everything is a row; elsewhere, whatever is mostly numbers.
static bool take_title(struct heading *heading, struct span line)
{
    struct table *table = heading->table;
    if (heading_names_row(heading, line))
        return false;
    fields_split_loosely(&table->row, line, fields_separator(line));
    bool is_counted = table->count_place.line > 0; // then the count shows whether it is a row
    if (is_mostly_numbers(&table->row) && (is_counted || !numbers_the_columns(&table->row)))
        return false;
    heading->title_place = table->text.place;
    heading->title_field_count = table->row.count;
    heading_note_prose(heading, line);
    return true;
}

static bool take_line(struct heading *heading, struct span line)
{
    if (line_is_comment(line)) {
        read_comment(heading, line);
        return true;
    }
    return table_line_is_empty(line) || heading_take_header(heading, line) ||
           take_count(heading, line, false) || heading_take_units(heading, line, false) ||
           take_title(heading, line);
}

static bool check_columns(const struct table *table, struct starsift_error *error)
{
    struct span cell = table->row.items[0];
    double value;
    if (table->header.count == 0 && table->column_count == 1 && !span_number(cell, '.', &value) &&
        !span_number(cell, ',', &value))
        return fail_at(error, table_next_place(table),
                       "\"%.*s\" is not a finite number, and no blank, comma, semicolon or | parts "
                       "it into columns",
                       QUOTED(cell));
    return table->column_count <= MAX_COLUMNS ||
           fail_at(error, table_next_place(table), "more than %d columns, which is the limit",
                   MAX_COLUMNS);
}

bool table_read_heading(struct table *table, const struct warnings *warnings,
                        struct starsift_error *error)
{
    struct heading heading = {.table = table, .ecsv_columns = -1};
    struct span line;
    for (struct text before = table->text; text_next_line(&table->text, &line);
         before = table->text) {
        if (line.start - table->text.bytes > MAX_HEADING_BYTES)
            return fail_at(error, table->text.place, "no row of numbers in the first %d bytes",
                           MAX_HEADING_BYTES);
        if (!table_check_length(table, line, error))
            return false;
        if (!take_line(&heading, line)) {
            heading_settle(&heading, line, warnings);
            table->text = before;
            break;
        }
    }
    return check_columns(table, error);
}
