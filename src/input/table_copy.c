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

// Within quotes, a quote is written twice.
static void copy_cell(struct table *table, struct span cell, struct catalogue *catalogue)
{
    if (span_is_empty(cell)) {
        catalogue_end_cell(catalogue);
        return;
    }
    bool is_quoted = cell.start > table->text.bytes && cell.start[-1] == *cell.end &&
                     (*cell.end == '"' || *cell.end == '\'');
    bool has_decimal_comma = table->point == ',' && span_number(cell, ',', &(double){0});
    for (const char *at = cell.start; at < cell.end; at++) {
        struct span character = {.start = as_written(table, at)};
        character.end = as_written(table, at + 1);
        catalogue_append(catalogue, has_decimal_comma && *at == ',' ? span_of(".") : character);
        at += is_quoted && *at == *cell.end && at + 1 < cell.end;
    }
    catalogue_end_cell(catalogue);
}

void table_copy_names(struct table *table, struct catalogue *catalogue)
{
    for (int i = 0; i < table->header.count; i++) {
        if (table->is_binary) {
            catalogue_append(catalogue, table->header.items[i]);
            catalogue_end_cell(catalogue);
        } else {
            copy_cell(table, table->header.items[i], catalogue);
        }
    }
}

void table_copy_row(struct table *table, struct catalogue *catalogue)
{
    if (table->is_aligned && (table->words_mislead || !table_split_row(table, table->row_text)))
        table_cut_by_reach(table, table->row_text);
    if (table->skips_first_cell)
        copy_cell(table, table->first_cell, catalogue);
    for (int i = 0; i < table->column_count; i++)
        copy_cell(table, table->row.items[i], catalogue);
}
