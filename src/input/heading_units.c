// Units that stand apart from the columns' names: in a row under them, or in ECSV's comments.
#include "input/heading.h"

// Enough to tell a row of units from a row of bad values; wrong units are among them.
static const char *const unit_words[] = {
    "deg", "degree", "degrees", "rad", "hms", "mag", "pc", "kpc", "mpc", NULL,
};
static const char *const ipac_types[] = {"double", "float", "real", NULL};
static const char *const rdb_types[] = {"n", "s", NULL};

bool heading_take_units(struct heading *heading, struct span line, bool is_comment)
{
    struct fields *cells = &heading->table->row;
    fields_split(cells, line, fields_separator(line));
    if (cells->count == 0 || fields_have_number(cells))
        return false;
    int unit_count = fields_count_words(cells, unit_words);
    if (is_comment ? unit_count == cells->count : unit_count > 0 && heading->header.count > 0) {
        heading->units_line = line;
        return true;
    }
    if (is_comment || heading->header.count == 0)
        return false;
    if (*line.start != '|')
        return fields_count_words(cells, rdb_types) == cells->count;
    heading->is_ipac |= fields_count_words(cells, ipac_types) > 0;
    return heading->is_ipac; // whose last such row tells what stands for a missing value
}

// "datatype:", then for each column "- {name: r, unit: kpc, ...}" or the same over several lines.
bool heading_take_ecsv(struct heading *heading, struct span comment)
{
    if (span_is(comment, " datatype:")) {
        heading->ecsv_columns = 0;
        return true;
    }
    if (heading->ecsv_columns < 0)
        return false;
    if (span_take(&comment, " - ") && heading->ecsv_columns < MAX_COLUMNS) {
        heading->ecsv_columns++;
    } else if (heading->ecsv_columns == 0 || !span_take(&comment, "   ")) {
        heading->ecsv_columns = -1;
        return false;
    }
    struct fields *entries = &heading->table->row;
    struct span *unit = &heading->table->units[heading->ecsv_columns - 1];
    fields_split(entries, comment, ',');
    for (int i = 0; i < entries->count; i++)
        if (!unit->start && span_take(&entries->items[i], "unit: "))
            *unit = entries->items[i];
    return true;
}

void heading_settle_units(const struct heading *heading, char separator)
{
    struct table *table = heading->table;
    if (!heading->units_line.start ||
        !fields_split_into(&table->row, heading->units_line, separator, table->header.count))
        return;
    for (int i = 0; i < table->header.count; i++)
        table->units[i] = table->row.items[i];
}
