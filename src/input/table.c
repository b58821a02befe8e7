#include "input/table.h"

#include <stdlib.h>

struct table *table_open(const char *path, struct span bytes, const struct table_kind *kind,
                         const struct warnings *warnings, struct starsift_error *error)
{
    struct table *table = allocate(1, sizeof *table, error);
    if (!table)
        return NULL;
    table->kind = kind;
    table->warnings = warnings;
    if (text_load(&table->text, path, bytes, MAX_TABLE_BYTES, error)) {
        text_simplify(&table->text);
        if (table_read_heading(table, error) && table_check_row_count(table, error))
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

// A unit may be spelt out, as "degrees" is.
static bool check_unit(const struct table *table, int column, struct starsift_error *error)
{
    struct bare_name key = bare_name(table->units[column]);
    struct span unit = span_of(key.text);
    if (span_is_empty(unit) || !table->kind->unit_of)
        return true;
    const char *expected = table->kind->unit_of(table->roles[column]);
    return span_take(&unit, expected) ||
           fail_at(error, table->header_place, "column %.*s is in %.*s; it must be in %s",
                   QUOTED(table->header.items[column]), QUOTED(table->units[column]), expected);
}

static bool find_among(const struct table *table, int role, bool marked, int *column,
                       struct starsift_error *error)
{
    const struct span *names = table->header.items;
    *column = NO_COLUMN;
    for (int i = 0; i < table->header.count; i++) {
        if (table->roles[i] != role || is_alphanumeric(*names[i].start) == marked)
            continue;
        if (*column != NO_COLUMN)
            return fail_at(error, table->header_place,
                           "columns %d (%.*s) and %d (%.*s) mean the same; remove or rename one",
                           *column + 1, QUOTED(names[*column]), i + 1, QUOTED(names[i]));
        *column = i;
    }
    return *column == NO_COLUMN || check_unit(table, *column, error);
}

bool table_find(const struct table *table, int role, int *column, struct starsift_error *error)
{
    return find_among(table, role, false, column, error) &&
           (*column != NO_COLUMN || find_among(table, role, true, column, error));
}
