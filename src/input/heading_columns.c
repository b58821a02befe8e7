// How the cells of a table's rows fall under its header, as the first row shows.
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "input/heading.h"

static void shift_spans(struct span *spans, int count, int shift)
{
    int from = (shift < 0), to = (shift > 0);
    memmove(spans + to, spans + from, (size_t)(count - from) * sizeof *spans);
    if (shift > 0)
        spans[0] = span_of("");
}

static void assign_roles(struct table *table)
{
    table->column_count = table->header.count;
    for (int i = 0; i < table->header.count; i++)
        table->roles[i] = table->kind->role_of(table->kind->context, table->header.items[i]);
}

// Drops the header's first column (-1), or puts a nameless one before it (1).
static void shift_header(struct table *table, int shift)
{
    shift_spans(table->header.items, table->header.count, shift);
    shift_spans(table->units, table->header.count, shift);
    table->header.count += shift;
    assign_roles(table);
}

static void take_names(struct table *table, const struct candidate *header)
{
    heading_split_names(&table->header, header->names, header->separator);
    assign_roles(table);
}

static int known_count(const struct table *table)
{
    int known = 0;
    for (int i = 0; i < table->header.count; i++)
        known += table->roles[i] != NO_COLUMN;
    return known;
}

// Whether two or more names are known, and each has a cell right under it.
static bool lines_up(struct table *table, const struct candidate *header, struct span row)
{
    alignment_measure(&table->alignment, &table->header, header->names);
    alignment_cut(&table->alignment, row, &table->row);
    for (int i = 0; i < table->header.count; i++)
        if (table->roles[i] != NO_COLUMN && !alignment_cell_is_whole(table->row.items[i]))
            return false;
    return known_count(table) >= 2;
}

// Whether counting the row's words finds the same cells.
static bool words_are_in_line(struct table *table, const struct candidate *header, struct span row)
{
    struct fields aligned;
    alignment_cut(&table->alignment, row, &aligned);
    if (!heading_split_under(table, header, row, table->header.count))
        return false;
    for (int i = 0; i < table->header.count; i++)
        if (table->roles[i] != NO_COLUMN && aligned.items[i].start != table->row.items[i].start)
            return false;
    return true;
}

// Joins names such as "log g", and says whether the row then lines up. It could do so by chance if
// the names are not padded, or if joining leaves too few that are known.
static bool take_aligned_names(struct table *table, const struct candidate *header, struct span row)
{
    const int enough_known = 3;
    if (header->separator != ' ' || !span_has_text(header->names, "  ") ||
        span_has(header->names, '\t'))
        return false;
    int known_apart = known_count(table);
    bool holds_apart = lines_up(table, header, row) && words_are_in_line(table, header, row);
    alignment_join_names(&table->header, header->names, row);
    assign_roles(table);
    int known = known_count(table);
    bool holds = known >= MIN(known_apart, enough_known) && lines_up(table, header, row);
    if (holds && (!holds_apart || known != known_apart))
        return true;
    take_names(table, header);
    return holds_apart;
}

// Whether the row has the header's cells after so many others, with numbers under the known names.
static bool gives_numbers(struct table *table, const struct candidate *header, struct span row,
                          int others)
{
    if (!heading_split_under(table, header, row, others + table->header.count))
        return false;
    for (int i = 0; i < table->header.count; i++)
        if (table->roles[i] != NO_COLUMN && !field_is_number(table->row.items[others + i]))
            return false;
    return true;
}

// Two tabs between names were taken for padding. If that does not suit the row, they may hold a
// spreadsheet's blank column.
static void try_blank_columns(struct table *table, struct candidate *header, struct span row)
{
    if (header->separator != ' ' || !span_has(header->names, '\t') ||
        gives_numbers(table, header, row, 0))
        return;
    fields_split(&table->header, header->names, '\t');
    bool suits = fields_split_into(&table->row, row, '\t', table->header.count);
    for (int i = 1; suits && i < table->header.count; i++)
        suits = !span_is_empty(table->header.items[i]) || span_is_empty(table->row.items[i]);
    if (suits)
        header->separator = '\t';
    take_names(table, header);
}

// What the first few rows say of an index, where the very first may have one or not.
struct index_signs {
    bool is_needed;   // some row has too many cells without it
    bool counts_rows; // the first cells are whole numbers that vary, or start from 0
};

static struct index_signs index_signs(struct table *table, const struct candidate *header,
                                      struct span row)
{
    const int most_rows = 8;
    int count = table->header.count;
    bool is_needed = false, are_whole = true;
    double first = NAN, value = NAN;
    struct text ahead = table->text;
    for (int i = 0; i < most_rows && (i == 0 || text_next_line(&ahead, &row)); i++) {
        if (table_line_is_empty(row) || line_is_comment(row))
            continue;
        bool suits_without = heading_split_under(table, header, row, count);
        is_needed |= !suits_without && heading_split_under(table, header, row, count + 1);
        are_whole &= span_has_only(table->row.items[0], DIGITS) &&
                     span_number(table->row.items[0], '.', i == 0 ? &first : &value);
    }
    return (struct index_signs){is_needed, are_whole && (first == 0 || fabs(value - first) > 0)};
}

// pandas and R may leave their index out of the header. Where a cell is empty, or a row just ends
// in a separator, it can suit the header with or without one.
static bool has_index(struct table *table, const struct candidate *header, struct span row)
{
    int count = table->header.count;
    if (count >= MAX_COLUMNS || !heading_split_under(table, header, row, count + 1))
        return false;
    bool is_quoted = *row.start == '"' && *header->names.start == '"';
    bool is_numbered = span_has_only(table->row.items[0], DIGITS);
    if (!heading_split_under(table, header, row, count))
        return is_numbered || is_quoted;
    if (!is_numbered || table->header.cell_count > count || !gives_numbers(table, header, row, 1))
        return false;
    if (!gives_numbers(table, header, row, 0))
        return true;
    bool is_rounded = table->roles[0] != NO_COLUMN && span_has_only(table->row.items[1], DIGITS);
    bool may_be_pandas = !is_rounded && (table->separator != ' ' || *header->names.start == ' ');
    struct index_signs signs = index_signs(table, header, row);
    if (signs.is_needed || (may_be_pandas && signs.counts_rows && table->roles[0] != NO_COLUMN))
        return true;
    if (may_be_pandas && signs.counts_rows)
        warn_at(table->warnings, header->place,
                "the rows' first cells are taken for %.*s, though they could be an index that "
                "has no name; if so, give it one",
                QUOTED(table->header.items[0]));
    return false;
}

static bool has_usual_order(const struct table *table)
{
    for (int i = 0; i < table->header.count; i++)
        if (table->roles[i] != i)
            return false;
    return true;
}

static void settle_header(const struct heading *heading, struct candidate header, struct span row)
{
    struct table *table = heading->table;
    bool is_comment = heading->header.count == 0;
    table->header_place = header.place;
    table->is_single_spaced = !is_comment && header.separator == ' ' &&
                              !span_has_text(header.names, "  ") && !span_has(header.names, '\t');
    take_names(table, &header);
    try_blank_columns(table, &header, row);
    bool may_line_up = !is_comment && take_aligned_names(table, &header, row);
    heading_settle_units(heading, header.separator);
    if (*header.names.start == '|' && !span_has(row, '|')) { // IPAC has bars in its header alone
        shift_header(table, -1);
        may_line_up = !is_comment;
    }
    bool is_indexed = has_index(table, &header, row);
    if (is_indexed)
        shift_header(table, 1);
    (void)heading_split_under(table, &header, row, table->header.count); // to set the separator

    table->is_aligned = may_line_up && !span_has(row, '\t') && lines_up(table, &header, row);
    table->words_mislead = table->is_aligned && !words_are_in_line(table, &header, row);
    if (is_indexed && !table->is_aligned)
        warn_at(table->warnings, header.place,
                "the rows have one more cell, so their first is taken for an index");
    if (header.is_doubtful && table->column_count == table->kind->unnamed_role_count &&
        !has_usual_order(table))
        warn_at(table->warnings, header.place, "this comment is taken to name the columns");
}

static void settle_without_header(const struct heading *heading, struct span row)
{
    const int longest_remark = 8; // words; a comment that matches more columns does so by design
    struct table *table = heading->table;
    table->separator = fields_separator(row);
    table->skips_first_cell = heading->numbers_an_index || *row.start == '|';
    (void)table_split_row(table, row);
    table->column_count = table->row.count;

    struct place doubt = heading->mentions.doubt_place;
    struct prose title = heading->last_title, comment = heading->last_comment;
    if (doubt.line > 0)
        warn_at(table->warnings, doubt,
                "this line is no header, which has one name for each column, so the columns "
                "are taken as %s",
                table->kind->unnamed_order);
    else if (title.field_count == table->column_count + table->skips_first_cell)
        warn_at(table->warnings, title.place,
                "this line names no known columns, so it is taken for a title");
    else if (comment.field_count == table->column_count && comment.field_count > longest_remark)
        warn_at(table->warnings, comment.place,
                "this line names no known columns, so they are taken as %s",
                table->kind->unnamed_order);
}

void heading_settle(const struct heading *heading, struct span first_row)
{
    const struct candidate *header = heading_header_of(heading, first_row);
    if (header)
        settle_header(heading, *header, first_row);
    else
        settle_without_header(heading, first_row);
}
