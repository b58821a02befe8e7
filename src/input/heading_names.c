// Which line above a table's rows names their columns, if any does.
#include <string.h>

#include "input/heading.h"

static int role_of(const struct table *table, struct span name)
{
    struct bare_name key = bare_name(name);
    return table->kind->role_of(span_of(key.text));
}

static bool is_bracketed(struct span field)
{
    return span_length(field) > 2 && ((*field.start == '(' && field.end[-1] == ')') ||
                                      (*field.start == '[' && field.end[-1] == ']'));
}

// Where blanks part the names, "g (mag)" is still one.
static void split_names(struct fields *names, struct span line, char separator)
{
    fields_split(names, line, separator);
    if (separator != ' ')
        return;
    int count = 0;
    for (int i = 0; i < names->count; i++) {
        if (count > 0 && is_bracketed(names->items[i]))
            names->items[count - 1].end = names->items[i].end;
        else
            names->items[count++] = names->items[i];
    }
    names->count = count;
}

// A header has two names that the reader knows, or just the one, and no numbers.
static bool read_candidate(struct table *table, struct span line, struct candidate *candidate)
{
    struct fields *names = &table->row;
    char separator = fields_separator(line);
    split_names(names, line, separator);
    for (int i = 1; separator == '\t' && i < names->count; i++)
        if (span_is_empty(names->items[i])) // so the tabs only line things up
            split_names(names, line, separator = ' ');

    int known = 0;
    for (int i = 0; i < names->count; i++)
        known += role_of(table, names->items[i]) != NO_COLUMN;
    if (known < (names->count == 1 ? 1 : 2) || fields_have_number(names))
        return false;
    *candidate = (struct candidate){line, table->text.place, separator, names->count, known};
    return true;
}

bool heading_take_header(struct heading *heading, struct span line)
{
    bool is_ipac_comment = *line.start == '\\';
    return !is_ipac_comment && read_candidate(heading->table, line, &heading->header);
}

static void note_mention(struct mentions *mentions, int role, const struct table *table)
{
    int usual_count = table->kind->unnamed_role_count;
    if (role == NO_COLUMN || mentions->has_role[role] || mentions->count == usual_count)
        return;
    mentions->are_unusual |= role < mentions->last_role || role >= usual_count;
    mentions->has_role[role] = true;
    mentions->last_role = role;
    if (++mentions->count > 1 && mentions->are_unusual)
        mentions->doubt_place = table->text.place;
}

// Prose cannot be trusted to name the columns, but it can cast doubt on their usual order.
void heading_note_prose(struct heading *heading, struct span prose)
{
    while (!span_is_empty(prose)) {
        struct span word = {prose.start, prose.start};
        while (word.end < prose.end && !strchr(" \t,;:|(", *word.end))
            word.end++;
        prose.start = word.end + (word.end < prose.end);
        note_mention(&heading->mentions, role_of(heading->table, word), heading->table);
    }
}

static void consider(struct heading *heading, struct span names)
{
    struct candidate candidate, *comments = heading->comments;
    if (!read_candidate(heading->table, span_trimmed(names), &candidate))
        return;
    memmove(comments + 1, comments, (MAX_CANDIDATES - 1) * sizeof *comments);
    comments[0] = candidate;
}

// Without a closing remark, such as "(in degrees and kpc)". One word in brackets is a unit.
static struct span without_remark(struct span comment)
{
    struct span remark = {span_find(comment, '('), comment.end};
    if (is_bracketed(remark) && span_has(remark, ' ') && span_find(remark, ')') == remark.end - 1)
        comment.end = remark.start;
    return comment;
}

// The names may follow a label, as in "Columns: l b r".
void heading_note_comment(struct heading *heading, struct span comment)
{
    heading_note_prose(heading, comment);
    struct span names = without_remark(comment);
    consider(heading, names);
    if (span_has(names, ':'))
        names.start = span_find(names, ':') + 1;
    else if (!span_take(&names, "columns are ") && !span_take(&names, "columns "))
        return;
    consider(heading, names);
}

// Whether the row has `count` cells. Its separator, which need not be the header's, is left set.
static bool split_under(struct table *table, const struct candidate *header, struct span row,
                        int count)
{
    char own = header->separator, likeliest = fields_separator(row);
    if (own == ' ' && likeliest == ',' && commas_may_be_decimal(row) &&
        fields_split_into(&table->row, row, own, count))
        likeliest = own;
    table->separator = (char)(own != ' ' && span_has(row, own) ? own : likeliest);
    return fields_split_into(&table->row, row, table->separator, count);
}

// Of the comments with a name for each cell of the row, the last with the most known names.
static const struct candidate *header_of(const struct heading *heading, struct span row)
{
    if (heading->header.count > 0)
        return &heading->header;
    const struct candidate *best = NULL;
    for (int i = 0; i < MAX_CANDIDATES; i++) {
        const struct candidate *comment = &heading->comments[i];
        if (comment->known > (best ? best->known : 0) &&
            split_under(heading->table, comment, row, comment->count))
            best = comment;
    }
    return best;
}

bool heading_names_row(const struct heading *heading, struct span row)
{
    return header_of(heading, row) != NULL;
}

static void shift_spans(struct span *spans, int count, int shift)
{
    int from = (shift < 0), to = (shift > 0);
    memmove(spans + to, spans + from, (size_t)(count - from) * sizeof *spans);
    if (shift > 0)
        spans[0] = span_of("");
}

// Drops the header's first column (-1), or puts a nameless one before it (1).
static void shift_header(struct table *table, int shift)
{
    shift_spans(table->header.items, table->header.count, shift);
    shift_spans(table->units, table->header.count, shift);
    table->header.count += shift;
}

static void settle_header(const struct heading *heading, const struct candidate *header,
                          struct span row, const struct warnings *warnings)
{
    struct table *table = heading->table;
    split_names(&table->header, header->names, header->separator);
    table->header_place = header->place;
    heading_settle_units(heading, header);
    if (*header->names.start == '|' && !span_has(row, '|')) // IPAC has bars in its header alone
        shift_header(table, -1);

    int count = table->header.count;
    if (!split_under(table, header, row, count) && count < MAX_COLUMNS &&
        split_under(table, header, row, count + 1) && span_has_only(table->row.items[0], DIGITS)) {
        shift_header(table, 1); // as pandas and R mean it
        warn(warnings, "%s:%zu: the rows have one more cell, so their first is taken for an index",
             header->place.path, header->place.line);
    }
    table->column_count = table->header.count;
    for (int i = 0; i < table->header.count; i++)
        table->roles[i] = role_of(table, table->header.items[i]);
}

void heading_settle(const struct heading *heading, struct span first_row,
                    const struct warnings *warnings)
{
    struct table *table = heading->table;
    const struct candidate *header = header_of(heading, first_row);
    if (header) {
        settle_header(heading, header, first_row, warnings);
        return;
    }
    table->separator = fields_separator(first_row);
    fields_split_loosely(&table->row, first_row, table->separator);
    table->column_count = table->row.count;
    struct place doubt = heading->mentions.doubt_place;
    if (doubt.line > 0)
        warn(warnings,
             "%s:%zu: this line is no header, which has one name for each column, so the columns "
             "are taken as %s",
             doubt.path, doubt.line, table->kind->unnamed_order);
    else if (heading->title_field_count == table->column_count)
        warn(warnings, "%s:%zu: this line names no known columns, so it is taken for a title",
             heading->title_place.path, heading->title_place.line);
}
