// A text table's cells as they were written, for a catalogue.
#include "input/table.h"

// Reading made typographic characters plain, so a cell is looked up in the text as it was. Cells
// come in order.
static const char *as_written(struct table *table, const char *at)
{
    for (; table->text.bytes + table->written_offset < at; table->written_offset++)
        (void)span_take_simplified(&table->written.unread);
    return table->written.unread.start;
}

static bool is_within(const struct table *table, struct span cell, char quote)
{
    return cell.start > table->text.bytes && cell.start[-1] == quote && *cell.end == quote;
}

// To CSV they are text, as in '007'. They quote where they hold a separator, or the names have
// them.
static bool keeps_apostrophes(const struct table *table, struct span cell)
{
    const struct fields *names = &table->header;
    return is_within(table, cell, '\'') && table->separator != ' ' &&
           !span_has(cell, table->separator) &&
           !(names->count > 0 && !span_is_empty(names->items[names->count - 1]) &&
             is_within(table, names->items[names->count - 1], '\''));
}

// Within quotes, a quote is written twice.
static void copy_cell(struct table *table, struct span cell, struct catalogue *catalogue)
{
    if (span_is_empty(cell)) {
        catalogue_end_cell(catalogue);
        return;
    }
    bool is_quoted = is_within(table, cell, '"') || is_within(table, cell, '\'');
    if (keeps_apostrophes(table, cell)) {
        cell = (struct span){cell.start - 1, cell.end + 1};
        is_quoted = false;
    }
    bool has_decimal_comma = table->point == ',' && span_number(cell, ',', &(double){0});
    for (const char *at = cell.start; at < cell.end; at++) {
        struct span character = {.start = as_written(table, at)};
        character.end = as_written(table, at + 1);
        catalogue_append(catalogue, has_decimal_comma && *at == ',' ? span_of(".") : character);
        at += is_quoted && *at == *cell.end && at + 1 < cell.end;
    }
    catalogue_end_cell(catalogue);
}

// The words of one name have one cell between them.
static int copy_cells(struct table *table, const struct span *cells, int count,
                      struct catalogue *catalogue)
{
    int copied = 0;
    for (int i = table->has_border && table->header.count > 0; i < count; i++, copied++) {
        struct span cell = cells[i];
        while (table->words_mislead && table->is_continued[i]) {
            i++;
            if (!span_is_empty(cells[i]))
                cell =
                    (struct span){span_is_empty(cell) ? cells[i].start : cell.start, cells[i].end};
        }
        copy_cell(table, cell, catalogue);
    }
    return copied;
}

int table_copy_names(struct table *table, struct catalogue *catalogue)
{
    for (int i = 0; table->is_binary && i < table->header.count; i++) {
        catalogue_append(catalogue, table->header.items[i]);
        catalogue_end_cell(catalogue);
    }
    if (table->has_loose_index)
        catalogue_end_cell(catalogue);
    return table->is_binary ? table->header.count
                            : table->has_loose_index + copy_cells(table, table->header.items,
                                                                  table->header.count, catalogue);
}

void table_copy_row(struct table *table, struct catalogue *catalogue)
{
    if (table->is_aligned)
        table_cut_wholly(table, table->row_text);
    if ((table->skips_first_cell && !table->has_border) || table->has_loose_index)
        copy_cell(table, table->first_cell, catalogue);
    (void)copy_cells(table, table->row.items, table->column_count, catalogue);
}
