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

// Drops the header's first column (-1), or puts a nameless one before it (1).
static void shift_header(struct table *table, int shift)
{
    int from = (shift < 0), to = (shift > 0);
    struct span *names = table->header.items;
    size_t moved = (size_t)(table->header.count - from);
    memmove(names + to, names + from, moved * sizeof *names);
    memmove(table->units + to, table->units + from, moved * sizeof *table->units);
    memmove(table->roles + to, table->roles + from, moved * sizeof *table->roles);
    if (shift > 0) {
        names[0] = table->units[0] = span_of("");
        table->roles[0] = NO_COLUMN;
    }
    table->column_count = table->header.count += shift;
}

static int characters_in(struct span text)
{
    int count = 0;
    for (; text.start < text.end; text.start++)
        count += (*text.start & 0xc0) != 0x80; // not the tail of one in UTF-8
    return count;
}

// The one word that ends within reach, with no separator attached; otherwise empty.
static struct span aligned_cell(struct span row, struct reach reach)
{
    struct span cell = span_of("");
    for (int position = 0; !span_is_empty(row) && position <= reach.last; position++) {
        struct span word = {row.start, span_find(row, ' ')};
        position += characters_in(word);
        row.start = word.end + (word.end < row.end);
        if (span_is_empty(word) || position <= reach.after || position > reach.last)
            continue;
        if (!span_is_empty(cell) || strchr(",;|", word.end[-1]))
            return span_of("");
        cell = word;
    }
    return cell;
}

// Whether the known names have cells under them: ending where they end, or between their bars. One
// that is part of a longer name, as in "log g", then loses its role, if enough others remain.
static bool lines_up(struct table *table, struct span line, struct span row)
{
    const int enough_known = 3;
    const struct span *names = table->header.items;
    bool has_bars = *line.start == '|', is_continued = false;
    int roles[MAX_COLUMNS + 1], count = table->header.count, known = 0, kept = 0;
    for (int i = 0, last = 0; i < count; i++) {
        int previous = last;
        if (!span_is_empty(names[i])) {
            const char *end =
                has_bars ? span_find((struct span){names[i].end, line.end}, '|') : names[i].end;
            last += characters_in((struct span){line.start, end});
            line.start = end;
        }
        table->reaches[i] = (struct reach){has_bars ? previous : MAX(previous, last - 1), last};
        bool has_cell = !span_is_empty(aligned_cell(row, table->reaches[i])),
             is_part = is_continued;
        is_continued =
            !has_bars && !has_cell && i + 1 < count && names[i + 1].start == names[i].end + 1;
        table->is_continued[i] = is_continued;
        roles[i] = is_part || is_continued ? NO_COLUMN : table->roles[i];
        if (roles[i] != NO_COLUMN && !has_cell)
            return false;
        known += table->roles[i] != NO_COLUMN;
        kept += roles[i] != NO_COLUMN;
    }
    if (kept < 2 || kept < MIN(known, enough_known))
        return false;
    memcpy(table->roles, roles, (size_t)count * sizeof *roles);
    return true;
}

bool table_cut_aligned(struct table *table, struct span row, const int *columns, int count)
{
    for (int i = 0; i < table->column_count; i++)
        if (table->roles[i] != NO_COLUMN || table->kind->numbered_column)
            table->row.items[i] = aligned_cell(row, table->reaches[i]);
    for (int i = 0; i < count; i++)
        if (span_is_empty(table->row.items[columns[i]]))
            return false;
    return true;
}

static void cut_by_reach(struct table *table, struct span row)
{
    int position = 0;
    for (int i = 0; i < table->column_count; i++) {
        struct span cell = {row.start, row.start};
        while (!span_is_empty(row)) {
            struct span word = {row.start, span_find(row, ' ')};
            if (position + characters_in(word) > table->reaches[i].last &&
                i + 1 < table->column_count)
                break;
            position += characters_in(word) + 1;
            cell.end = word.end;
            row.start = word.end + (word.end < row.end);
        }
        table->row.items[i] = span_trimmed(cell);
    }
}

// pandas leaves two spaces after its index.
static struct span take_index(struct span *cell)
{
    struct span index = {cell->start, cell->start};
    while (index.end + 1 < cell->end && (index.end[0] != ' ' || index.end[1] != ' '))
        index.end++;
    if (index.end + 1 >= cell->end)
        return span_of("");
    *cell = span_trimmed((struct span){index.end, cell->end});
    return index;
}

// Words tell the cells better where some are not flush with their names, but only if they agree on
// the columns that are known.
void table_cut_wholly(struct table *table, struct span row)
{
    struct span *cells = table->row.items;
    bool words_hold = !table->words_mislead && table_split_row(table, row);
    for (int i = 0; words_hold && i < table->column_count; i++)
        words_hold = table->roles[i] == NO_COLUMN ||
                     aligned_cell(row, table->reaches[i]).start == cells[i].start;
    if (words_hold)
        return;
    cut_by_reach(table, row);
    if (table->has_loose_index)
        table->first_cell = take_index(&cells[0]);
    else if (span_is_empty(table->header.items[0]) && span_is_empty(cells[0]))
        cells[0] = take_index(&cells[1]);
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
        fields_split(&table->row, row, table->separator);
        if (table->separator == '\t' && table->row.cell_count == count)
            return INDEX_ABSENT; // it has a cell with a space
        (void)table_split_under(table, header, row, count + 1);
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
    table_split_names(&table->header, header.names, header.separator);
    table->column_count = table->header.count;
    for (int i = 0; i < table->header.count; i++)
        table->roles[i] = table->kind->role_of(table->kind->context, table->header.items[i]);
    if (!table_take_units(table, header.separator, error))
        return false;
    bool is_ipac = *header.names.start == '|' && !span_has(row, '|'); // bars in the header alone
    if (is_ipac)
        shift_header(table, -1);
    table->has_border = line_has_border(header.names) && line_has_border(row);
    enum row_index index = find_index(table, &header, row);
    if (index == INDEX_PRESENT)
        shift_header(table, 1);
    bool has_all_words = table_split_under(table, &header, row, table->header.count);
    table->is_aligned = !header.is_comment && !has_tabs && !span_has(row, '\t') &&
                        (is_ipac || (header.separator == ' ' && !table->is_single_spaced)) &&
                        lines_up(table, header.names, row);
    for (int i = 0; table->is_aligned && i < table->header.count; i++)
        table->words_mislead |= !has_all_words || (table->roles[i] != NO_COLUMN &&
                                                   aligned_cell(row, table->reaches[i]).start !=
                                                       table->row.items[i].start);
    if (table->words_mislead && *row.start != ' ' && !span_is_empty(table->header.items[0])) {
        cut_by_reach(table, row);
        table->has_loose_index = !span_is_empty(take_index(table->row.items));
    }
    if (index == INDEX_PRESENT && !table->is_aligned)
        warn_at(table->warnings, header.place,
                "the rows have one more cell, so their first is taken for an index");
    return index != INDEX_UNCLEAR || table->is_aligned || table->kind->numbered_column ||
           fail_at(error, header.place,
                   "the rows have a separator more than the header, so their first cells may be "
                   "%.*s or an index; give the header one more name%s",
                   QUOTED(table->header.items[0]), table->kind->other_mend);
}
