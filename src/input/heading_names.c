// Which line above a table's rows names their columns, if any does.
#include <string.h>

#include "input/heading.h"

// Words that make a sentence of a line, as in "selected in g and r".
static const char *const linking_words[] = {"and", "by",  "for", "from",  "in",   "of",
                                            "on",  "the", "to",  "using", "with", NULL};

// Those that end a label which tells of something else, as in "sorted by: b, l".
static const char *const aside_words[] = {"by", "from", "on", "using", NULL};

// And those of a label that introduces a header.
static const char *const column_words[] = {"column", "columns", "cols",  "fields",
                                           "format", "header",  "order", NULL};

static int sure_role_of(const struct table *table, struct span name)
{
    int role = table->kind->role_of(table->kind->context, name);
    return role < table->kind->sure_role_count ? role : NO_COLUMN;
}

static bool is_bracketed(struct span field)
{
    return span_length(field) > 2 && ((*field.start == '(' && field.end[-1] == ')') ||
                                      (*field.start == '[' && field.end[-1] == ']'));
}

// Where blanks part the names, "g (mag)" is still one.
void heading_split_names(struct fields *names, struct span line, char separator)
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
static bool read_names(struct table *table, struct span line, char separator,
                       struct candidate *candidate)
{
    struct fields *names = &table->row;
    heading_split_names(names, line, separator);
    for (int i = 1; separator == '\t' && i < names->count; i++)
        if (span_is_empty(names->items[i])) // so the tabs only line things up
            heading_split_names(names, line, separator = ' ');

    int known = 0;
    for (int i = 0; i < names->count; i++)
        known += table->kind->role_of(table->kind->context, names->items[i]) != NO_COLUMN;
    bool is_sentence = separator == ' ' && known == 2 && fields_count_words(names, linking_words);
    if (known < (names->count == 1 ? 1 : 2) || is_sentence || fields_have_number(names))
        return false;
    *candidate = (struct candidate){line, table->text.place, separator, names->count, known, false};
    return true;
}

// A bar may also be part of a name, as in "l,b,r,|z|". The reading that knows more names wins.
static bool read_candidate(struct table *table, struct span line, struct candidate *candidate)
{
    char separator = fields_separator(line);
    bool is_header = read_names(table, line, separator, candidate);
    struct span before_bar = {line.start, span_find(line, '|')};
    struct candidate other;
    if (separator != '|' || span_is_empty(before_bar) ||
        !read_names(table, line, fields_separator(before_bar), &other) ||
        (is_header && other.known <= candidate->known))
        return is_header;
    *candidate = other;
    return true;
}

bool heading_is_header(struct table *table, struct span line)
{
    struct candidate ignored;
    return read_candidate(table, line, &ignored);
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
        note_mention(&heading->mentions, sure_role_of(heading->table, word), heading->table);
    }
}

static void consider(struct heading *heading, struct span names, bool is_doubtful)
{
    struct candidate candidate, *comments = heading->comments;
    if (!read_candidate(heading->table, span_trimmed(names), &candidate) ||
        (is_doubtful && candidate.known == 2 && candidate.count > 2))
        return;
    bool has_sure_name = false;
    for (int i = 0; i < heading->table->row.count; i++)
        has_sure_name |= sure_role_of(heading->table, heading->table->row.items[i]) != NO_COLUMN;
    if (!has_sure_name)
        return;
    candidate.is_doubtful = is_doubtful;
    memmove(comments + 1, comments, (MAX_CANDIDATES - 1) * sizeof *comments);
    comments[0] = candidate;
}

static void consider_under_label(struct heading *heading, struct span label, struct span names)
{
    struct fields *words = &heading->table->row;
    fields_split(words, label, ' ');
    bool is_of_columns = fields_count_words(words, column_words) > 0;
    if (is_of_columns || words->count == 0 ||
        !field_is_among(words->items[words->count - 1], aside_words))
        consider(heading, names, !is_of_columns);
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
    struct span label = {names.start, span_find(names, ':')};
    if (!span_has_text(names, ": ") || heading_is_header(heading->table, label))
        consider(heading, names, false);
    if (label.end < names.end)
        consider_under_label(heading, label, (struct span){label.end + 1, names.end});
    else if (span_take(&names, "columns are ") || span_take(&names, "columns "))
        consider(heading, names, false);
}

// Whether the row has `count` cells. Its separator, which need not be the header's, is left set.
bool heading_split_under(struct table *table, const struct candidate *header, struct span row,
                         int count)
{
    char own = header->separator, likeliest = fields_separator(row);
    if (own == ' ' && likeliest == ',' && commas_may_be_decimal(row) &&
        fields_split_into(&table->row, row, own, count))
        likeliest = own;
    table->separator = (char)(own != ' ' && span_has(row, own) ? own : likeliest);
    return table_split_into(table, row, count);
}

static int merit_of(const struct candidate *comment)
{
    return comment->known + (comment->known && !comment->is_doubtful ? MAX_COLUMNS : 0);
}

// Of the comments with a name for each cell of the row, the last with the most merit.
const struct candidate *heading_header_of(const struct heading *heading, struct span row)
{
    if (heading->header.count > 0)
        return &heading->header;
    const struct candidate *best = NULL;
    for (int i = 0; i < MAX_CANDIDATES; i++) {
        const struct candidate *comment = &heading->comments[i];
        if (merit_of(comment) > (best ? merit_of(best) : 0) &&
            heading_split_under(heading->table, comment, row, comment->count))
            best = comment;
    }
    return best;
}
