// How the cells of a table's rows fall under its header's names.
#include <string.h>
#include <sys/param.h>

#include "input/table.h"

// Where blanks part the names, "g (mag)" is still one.
void table_split_names(struct fields *names, struct span line, char separator)
{
    fields_split(names, line, separator);
    if (separator != ' ')
        return;
    int count = 0;
    for (int i = 0; i < names->count; i++) {
        if (count > 0 && field_is_bracketed(names->items[i]))
            names->items[count - 1].end = names->items[i].end;
        else
            names->items[count++] = names->items[i];
    }
    names->count = count;
}

// Whether the row has `count` cells. Its separator, which need not be the header's, is left set.
bool table_split_under(struct table *table, const struct header_line *header, struct span row,
                       int count)
{
    char own = header->separator, likeliest = fields_separator(row);
    if (own == ' ' && likeliest == ',' && commas_may_be_decimal(row) &&
        fields_split_into(&table->row, row, own, count))
        likeliest = own;
    table->separator = (char)(own != ' ' && span_has(row, own) ? own : likeliest);
    return table_split_into(table, row, count);
}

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

static void take_names(struct table *table, const struct header_line *header)
{
    table_split_names(&table->header, header->names, header->separator);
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
static bool lines_up(struct table *table, const struct header_line *header, struct span row)
{
    alignment_measure(&table->alignment, &table->header, header->names);
    alignment_cut(&table->alignment, row, &table->row);
    for (int i = 0; i < table->header.count; i++)
        if (table->roles[i] != NO_COLUMN && !alignment_cell_is_whole(table->row.items[i]))
            return false;
    return known_count(table) >= 2;
}

// Whether counting the row's words finds the same cells.
static bool words_are_in_line(struct table *table, const struct header_line *header,
                              struct span row)
{
    struct fields aligned;
    alignment_cut(&table->alignment, row, &aligned);
    if (!table_split_under(table, header, row, table->header.count))
        return false;
    for (int i = 0; i < table->header.count; i++)
        if (table->roles[i] != NO_COLUMN && aligned.items[i].start != table->row.items[i].start)
            return false;
    return true;
}

// Joins names such as "log g", and says whether the row then lines up. It could do so by chance if
// the names are not padded, or if joining leaves too few that are known.
static bool take_aligned_names(struct table *table, const struct header_line *header,
                               struct span row)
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

// Two tabs between names are padding, unless the row has a spreadsheet's blank column there too.
static bool has_blank_columns(struct table *table, struct span names, struct span row)
{
    fields_split(&table->header, names, '\t');
    bool suits = fields_split_into(&table->row, row, '\t', table->header.count);
    for (int i = 1; suits && i < table->header.count; i++)
        suits = !span_is_empty(table->header.items[i]) || span_is_empty(table->row.items[i]);
    return suits;
}

enum row_index { INDEX_ABSENT, INDEX_PRESENT, INDEX_UNCLEAR };

// pandas and R may leave their index out of the header. Where a cell is empty, or every row ends in
// a separator, the rows may suit the header with an index or without.
static enum row_index find_index(struct table *table, const struct header_line *header,
                                 struct span row)
{
    const int most_rows = 1000;
    int count = table->header.count;
    if (count >= MAX_COLUMNS || !table_split_under(table, header, row, count + 1))
        return INDEX_ABSENT;
    bool is_quoted = *row.start == '"' && *header->names.start == '"', is_needed = false;
    bool suits_index = table->header.cell_count == count &&
                       (table->separator != ' ' || *header->names.start == ' ');
    struct text ahead = table->text;
    for (int i = 0; i < most_rows && (i == 0 || text_next_line(&ahead, &row)); i++) {
        if (table_line_is_empty(row) || line_is_comment(row) ||
            !table_split_under(table, header, row, count + 1))
            continue;
        if (!is_quoted && !span_has_only(table->row.items[0], DIGITS))
            return INDEX_ABSENT;
        for (int column = 0; column < count; column++)
            suits_index &=
                table->roles[column] == NO_COLUMN || !span_is_empty(table->row.items[column + 1]);
        is_needed |= !table_split_under(table, header, row, count);
    }
    return is_needed ? INDEX_PRESENT : suits_index && !is_quoted ? INDEX_UNCLEAR : INDEX_ABSENT;
}

bool table_take_header(struct table *table, struct header_line header, struct span row,
                       struct starsift_error *error)
{
    table->header_place = header.place;
    bool has_tabs = span_has(header.names, '\t');
    table->is_single_spaced = !header.is_comment && header.separator == ' ' && !has_tabs &&
                              !span_has_text(header.names, "  ");
    if (header.separator == ' ' && has_tabs && has_blank_columns(table, header.names, row))
        header.separator = '\t';
    take_names(table, &header);
    bool may_line_up = !header.is_comment && take_aligned_names(table, &header, row);
    if (!table_take_units(table, header.separator, error))
        return false;
    if (*header.names.start == '|' && !span_has(row, '|')) { // IPAC has bars in its header alone
        shift_header(table, -1);
        may_line_up = !header.is_comment;
    }
    enum row_index index = find_index(table, &header, row);
    if (index == INDEX_PRESENT)
        shift_header(table, 1);
    (void)table_split_under(table, &header, row, table->header.count); // to set the separator
    table->is_aligned = may_line_up && !span_has(row, '\t') && lines_up(table, &header, row);
    table->words_mislead = table->is_aligned && !words_are_in_line(table, &header, row);
    if (index == INDEX_PRESENT && !table->is_aligned)
        warn_at(table->warnings, header.place,
                "the rows have one more cell, so their first is taken for an index");
    return index != INDEX_UNCLEAR || table->is_aligned || table->kind->numbered_column ||
           fail_at(error, header.place,
                   "the rows have a separator more than the header, so their first cells may be "
                   "%.*s or an index; give the header one more name%s",
                   QUOTED(table->header.items[0]), table->kind->other_mend);
}
