// Parameter sets, from each of their sources.
#include "input/readers.h"

#include <math.h>
#include <string.h>

#include "input/table.h"
#include "model/parameters.h"

static bool copy_sets(struct workunit *workunit, const double *values, size_t set_count,
                      struct starsift_error *error)
{
    size_t count = set_count * (size_t)workunit->bundle.free_count;
    workunit->bundle.sets = allocate(count, sizeof *values, error);
    if (!workunit->bundle.sets)
        return false;
    memcpy(workunit->bundle.sets, values, count * sizeof *values);
    workunit->bundle.set_count = set_count;
    return true;
}

bool sets_from_start(struct workunit *workunit, struct starsift_error *error)
{
    double set[MAX_PARAMETERS];
    extract_set(&workunit->bundle, &workunit->bundle.start, set);
    return copy_sets(workunit, set, 1, error);
}

bool sets_from_values(struct workunit *workunit, const double *values, size_t count,
                      struct starsift_error *error)
{
    size_t size = (size_t)workunit->bundle.free_count;
    if (size == 0 || count % size != 0)
        return fail(error, STARSIFT_BAD_CALL,
                    "-p has %zu values, but each set for this parameter file has %zu", count, size);
    if (count / size > MAX_SETS)
        return fail(error, STARSIFT_BAD_CALL, "-p has %zu sets; the limit is %d", count / size,
                    MAX_SETS);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return fail(error, STARSIFT_BAD_CALL, "value %zu of -p is not a finite number", i + 1);
    return copy_sets(workunit, values, count / size, error);
}

static bool check_set_size(const struct workunit *workunit, int size, struct place place,
                           struct starsift_error *error)
{
    return size == workunit->bundle.free_count ||
           fail_at(error, place, "this set has %d values, but the parameter file has %d free", size,
                   workunit->bundle.free_count);
}

bool sets_from_search(struct workunit *workunit, const struct search_set *set,
                      struct starsift_error *error)
{
    return check_set_size(workunit, set->entry.count, set->place, error) &&
           copy_sets(workunit, set->entry.values, 1, error);
}

static int position_of(struct span key, const char *const *keys)
{
    for (int i = 0; keys[i]; i++)
        if (span_is(key, keys[i]))
            return i;
    return NO_COLUMN;
}

// A column's role is its parameter's index.
static int parameter_role(const void *model, struct span name)
{
    struct bare_name bare = bare_name(name);
    struct span key = span_of(bare.text);
    if (span_take(&key, "background"))
        return position_of(key, parameter_keys(model, 0).keys);
    if (!span_take(&key, "streams"))
        return NO_COLUMN;
    int stream = 0;
    for (; is_digit(*key.start) && stream <= MAX_STREAMS; key.start++)
        stream = 10 * stream + (*key.start - '0');
    int position = position_of(key, parameter_keys(model, 1).keys);
    if (stream < 1 || stream > MAX_STREAMS || position == NO_COLUMN)
        return NO_COLUMN;
    return stream_index(stream - 1) + position;
}

// Bare keys above the rows, as in "q epsilon mu1 r1", name no columns, but must not contradict
// their order.
static bool check_remark(const struct workunit *workunit, const struct table *table,
                         struct starsift_error *error)
{
    const struct model *model = &workunit->problem.model;
    for (int i = 0; i < table->remark.count; i++) {
        struct span word = table->remark.items[i], stem = word;
        while (!span_is_empty(stem) && (is_digit(stem.end[-1]) || stem.end[-1] == '_'))
            stem.end--;
        int index = workunit->bundle.free_index[i];
        const char *key = parameter_of(model, index).key;
        if (!span_is(word, key) && !span_is(stem, key) &&
            (position_of(word, parameter_keys(model, 0).keys) != NO_COLUMN ||
             position_of(stem, parameter_keys(model, 1).keys) != NO_COLUMN))
            return fail_at(error, table->header_place,
                           "this line has %.*s where a set has %s; to change the order, head the "
                           "columns with full names like that one",
                           QUOTED(word), parameter_name(model, index).text);
    }
    return true;
}

static bool find_columns(const struct workunit *workunit, const struct table *table, int *columns,
                         struct starsift_error *error)
{
    if (table->header.count == 0) {
        for (int i = 0; i < workunit->bundle.free_count; i++)
            columns[i] = i;
        if (table->column_count == 1 && workunit->bundle.free_count > 1)
            return fail_at(error, table_next_place(table),
                           "this line has one value; put all %d of a set on one line",
                           workunit->bundle.free_count);
        return check_set_size(workunit, table->column_count, table_next_place(table), error) &&
               check_remark(workunit, table, error);
    }
    for (int index = 0, found = 0; index < MAX_PARAMETERS; index++) {
        bool is_free =
            found < workunit->bundle.free_count && workunit->bundle.free_index[found] == index;
        struct parameter_name name = parameter_name(&workunit->problem.model, index);
        int column;
        if (!table_find(table, index, &column, error))
            return false;
        if (is_free && column == NO_COLUMN)
            return fail_at(error, table->header_place, "the header has no column %s", name.text);
        if (!is_free && column != NO_COLUMN)
            return fail_at(error, table->header_place,
                           "the header has a column %s, which is not a free parameter", name.text);
        if (is_free)
            columns[found++] = column;
    }
    return true;
}

static bool read_table(struct workunit *workunit, struct table *table, struct starsift_error *error)
{
    int columns[MAX_PARAMETERS];
    if (!find_columns(workunit, table, columns, error))
        return false;
    size_t capacity = 0, size = (size_t)workunit->bundle.free_count;
    for (; table_has_row(table); workunit->bundle.set_count++) {
        size_t used = workunit->bundle.set_count * size;
        if (!RESERVE(workunit->bundle.sets, capacity, used + size, error) ||
            !table_read_row(table, columns, workunit->bundle.free_count,
                            workunit->bundle.sets + used, error))
            return false;
    }
    return table_check_count(table, workunit->bundle.set_count, error);
}

bool sets_from_file(struct workunit *workunit, const char *path, struct span bytes,
                    const struct warnings *warnings, struct starsift_error *error)
{
    struct table_kind kind = {parameter_role, &workunit->problem.model, MAX_PARAMETERS, "sets",
                              MAX_SETS,       .other_mend = ""};
    struct file_content content;
    if (!table_load(&content, path, bytes, error))
        return false;
    struct table *table = table_open(path, content, &kind, warnings, error);
    if (!table)
        return false;
    bool read = read_table(workunit, table, error);
    table_close(table);
    return read;
}
