// What stands above a table's rows: comments, titles, a count, a header and units.
#include "input/heading.h"

#include "input/span.h"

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
static bool numbers_the_columns(const struct fields *fields, int first)
{
    for (int i = first; i < fields->count; i++) {
        double value;
        if (!span_has_only(fields->items[i], DIGITS) ||
            !span_number(fields->items[i], '.', &value) || value != i - first)
            return false;
    }
    return fields->count - first > 2;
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

static struct span without_hashes(struct span line)
{
    line = span_trimmed(line);
    while (span_take(&line, "#"))
        continue;
    return line;
}

static struct prose split_prose(struct table *table, struct span line)
{
    fields_split_loosely(&table->row, line, fields_separator(line));
    return (struct prose){table->text.place, table->row.count};
}

static void read_comment(struct heading *heading, struct span line)
{
    line = without_hashes(line);
    if (take_count(heading, line, true) || heading_take_ecsv(heading, line) ||
        heading_take_units(heading, line, true))
        return;
    struct prose comment = split_prose(heading->table, line);
    if (!fields_have_number(&heading->table->row))
        heading->last_comment = comment;
    heading_note_comment(heading, span_trimmed(line));
}

static bool is_all_numbers(const struct fields *fields)
{
    for (int i = 0; i < fields->count; i++)
        if (!span_is_empty(fields->items[i]) && !field_is_number(fields->items[i]))
            return false;
    return true;
}

// Whether a header or a count stands in the next few lines, above any row.
static bool heading_goes_on(struct table *table)
{
    const int most_lines = 8;
    struct text ahead = table->text;
    struct span line;
    for (int i = 0; i < most_lines && text_next_line(&ahead, &line); i++) {
        if (heading_is_header(table, without_hashes(line)))
            return true;
        int count = split_prose(table, line).field_count;
        if (count > 0 && is_all_numbers(&table->row))
            return count == 1 && table->kind->counted;
    }
    return false;
}

// A row is mostly numbers. So is "Stripe 19 2018", which only what follows shows to be a title.
static bool take_title(struct heading *heading, struct span line)
{
    struct table *table = heading->table;
    if (heading_header_of(heading, line))
        return false;
    struct prose title = split_prose(table, line);
    const struct fields *fields = &table->row;
    bool is_counted = table->count_place.line > 0; // then the count shows whether it is a row
    int index_cells = span_is_empty(fields->items[0]);
    bool numbers_them = !is_counted && numbers_the_columns(fields, index_cells);
    if (!numbers_them && is_mostly_numbers(fields) &&
        (is_all_numbers(fields) || !heading_goes_on(table)))
        return false;
    heading->last_title = title;
    heading->numbers_an_index = numbers_them && index_cells > 0;
    heading_note_prose(heading, line);
    return true;
}

// pandas prints the name of its index on a line of its own, to the left of all the header's.
static bool names_the_index(const struct heading *heading, struct span line)
{
    struct span header = heading->header.names, name = span_trimmed(line);
    return heading->header.count > 0 && !is_digit(*name.start) &&
           name.end - line.start < span_trimmed(header).start - header.start;
}

static bool take_line(struct heading *heading, struct span line)
{
    if (line_is_comment(line)) {
        read_comment(heading, line);
        return true;
    }
    return table_line_is_empty(line) || heading_take_header(heading, line) ||
           take_count(heading, line, false) || heading_take_units(heading, line, false) ||
           names_the_index(heading, line) || take_title(heading, line);
}

static bool check_columns(const struct table *table, struct starsift_error *error)
{
    struct span cell = table->row.items[0];
    if (table->header.count == 0 && table->column_count == 1 && !field_is_number(cell))
        return fail_at(error, table->text.place,
                       "\"%.*s\" is not a finite number, and no blank, comma, semicolon or | parts "
                       "it into columns",
                       QUOTED(cell));
    return table->column_count <= MAX_COLUMNS ||
           fail_at(error, table->text.place, "more than %d columns, which is the limit",
                   MAX_COLUMNS);
}

// Comments and empty lines at its end are left unread, as they may have been meant for rows.
bool table_read_heading(struct table *table, struct starsift_error *error)
{
    struct heading heading = {.table = table, .ecsv_columns = -1};
    struct text end = table->text;
    struct span line;
    while (text_next_line(&table->text, &line)) {
        if (line.start - table->text.bytes > MAX_HEADING_BYTES)
            return fail_at(error, table->text.place, "no row of numbers in the first %d bytes",
                           MAX_HEADING_BYTES);
        if (!table_check_length(table, line, error))
            return false;
        if (!take_line(&heading, line)) {
            heading_settle(&heading, line);
            if (!check_columns(table, error))
                return false;
            table->text = end;
            return true;
        }
        if (!line_is_comment(line) && !table_line_is_empty(line))
            end = table->text;
    }
    return true;
}
