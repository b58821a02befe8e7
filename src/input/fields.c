// Cutting one line of a table into its fields, by separators or by alignment.
#include "input/table.h"

#include <string.h>

// The quote that closes the one `rest` starts with, or NULL. A doubled quote closes nothing.
static const char *closing_quote(struct span rest)
{
    if (span_is_empty(rest) || (*rest.start != '"' && *rest.start != '\''))
        return NULL;
    for (const char *at = rest.start + 1; at < rest.end; at++) {
        if (*at != *rest.start)
            continue;
        if (at + 1 == rest.end || at[1] != *at)
            return at;
        at++;
    }
    return NULL;
}

bool commas_may_be_decimal(struct span line)
{
    for (const char *at = line.start; at < line.end; at++)
        if (*at == ',' && (at == line.start || !is_digit(at[-1]) || !is_digit(at[1])))
            return false;
    return true;
}

// As the first bar does in "l,b,r,|z|".
static bool opens_absolute_value(const char *bar)
{
    const char *end = bar + 1 + strcspn(bar + 1, "|, \t\n");
    return strchr(", \t", bar[-1]) && end > bar + 1 && *end == '|' && strchr(", \t\n", end[1]);
}

char fields_separator(struct span line)
{
    bool tab = false, comma = false, spaced_comma = false;
    line = span_trimmed(line);
    for (const char *at = line.start; at < line.end; at++) {
        if (*at == '"') {
            at = closing_quote((struct span){at, line.end});
            if (!at)
                break;
        } else if (*at == '|' && at > line.start && opens_absolute_value(at)) {
            at = strchr(at + 1, '|');
        } else if (*at == ';' || *at == '|') {
            return *at;
        } else if (*at == '#' && at > line.start && is_blank(at[-1]) && is_blank(at[1])) {
            break; // a comment
        }
        tab |= *at == '\t';
        comma |= *at == ',';
        spaced_comma |= *at == ',' && at[1] == '\t';
    }
    if (tab && !spaced_comma) // then any comma is a decimal comma
        return '\t';
    if (span_has(line, ' ') && span_has_only(line, DIGITS " ,+-eE") && commas_may_be_decimal(line))
        return ' ';
    return comma ? ',' : ' ';
}

static bool separates(char c, char separator)
{
    return separator == ' ' ? is_blank(c) : c == (separator == ONE_SPACE ? ' ' : separator);
}

static void skip_padding(struct span *rest, char separator)
{
    while (separator != ONE_SPACE && !span_is_empty(*rest) &&
           (*rest->start == ' ' || (*rest->start == '\t' && separator != '\t')))
        rest->start++;
}

// Leaves `rest` at the separator that follows the field.
static struct span take_field(struct span *rest, char separator)
{
    const char *start = rest->start, *quote = closing_quote(*rest);
    if (quote)
        rest->start = quote;
    while (!span_is_empty(*rest) && !separates(*rest->start, separator))
        rest->start++;
    struct span field = span_trimmed((struct span){start, rest->start});
    if (quote && field.end == quote + 1)
        return span_trimmed((struct span){start + 1, quote});
    return field;
}

const char *fields_row_end(struct span text, char separator)
{
    const char *at = text.start;
    for (; at < text.end && *at != '\n'; at++) {
        if (*at != '"' || (at > text.start && at[-1] != separator))
            continue;
        const char *quote = closing_quote((struct span){at, text.end});
        if (quote && (quote + 1 == text.end || quote[1] == separator || quote[1] == '\n'))
            at = quote;
    }
    return at;
}

void fields_split(struct fields *fields, struct span line, char separator)
{
    fields->count = fields->cell_count = 0;
    for (int index = 0; fields->count <= MAX_COLUMNS; index += index < MAX_COLUMNS) {
        skip_padding(&line, separator);
        if (separator == ' ' && span_is_empty(line) && index > 0)
            return;
        fields->items[index] = take_field(&line, separator);
        fields->cell_count = index + 1;
        if (!span_is_empty(fields->items[index]))
            fields->count = index + 1;
        if (span_is_empty(line))
            return;
        line.start++;
    }
}

void fields_split_loosely(struct fields *fields, struct span line, char separator)
{
    const char *comment = span_find(line, '#');
    if (comment > line.start && is_blank(comment[-1]))
        line.end = comment;
    fields_split(fields, line, (char)(separator == '\t' ? ' ' : separator));
}

bool fields_split_into(struct fields *fields, struct span line, char separator, int count)
{
    fields_split(fields, line, separator);
    if (fields->count <= count && count <= fields->cell_count)
        fields->count = count;
    else
        fields_split_loosely(fields, line, separator);
    return fields->count == count;
}

bool field_is_number(struct span field)
{
    double value;
    return span_number(field, '.', &value) || span_number(field, ',', &value);
}

bool fields_have_number(const struct fields *fields)
{
    for (int i = 0; i < fields->count; i++)
        if (field_is_number(fields->items[i]))
            return true;
    return false;
}

bool field_is_bracketed(struct span field)
{
    return span_length(field) > 2 && ((*field.start == '(' && field.end[-1] == ')') ||
                                      (*field.start == '[' && field.end[-1] == ']'));
}

bool field_is_among(struct span field, const char *const *words)
{
    struct bare_name key = bare_name(field);
    while (*words && !span_is(span_of(key.text), *words))
        words++;
    return *words != NULL;
}

int fields_count_words(const struct fields *fields, const char *const *words)
{
    int count = 0;
    for (int i = 0; i < fields->count; i++)
        count += field_is_among(fields->items[i], words);
    return count;
}

// A position in a line, which only moves forwards.
struct ruler {
    const char *at;
    int characters;
};

static int characters_before(struct ruler *ruler, const char *at)
{
    for (; ruler->at < at; ruler->at++)
        ruler->characters += (*ruler->at & 0xc0) != 0x80; // not the tail of one in UTF-8
    return ruler->characters;
}

struct words {
    struct span current; // empty after the last
    const char *line_end;
    struct ruler ruler; // at the current word's end
};

static void next_word(struct words *words)
{
    const char *at = words->current.end;
    while (at < words->line_end && *at == ' ')
        at++;
    words->current = (struct span){at, span_find((struct span){at, words->line_end}, ' ')};
    (void)characters_before(&words->ruler, words->current.end);
}

static struct words words_of(struct span line)
{
    struct words words = {{line.start, line.start}, line.end, {line.start, 0}};
    next_word(&words);
    return words;
}

static struct span take_cell(struct words *words, struct reach reach)
{
    struct span cell = span_of("");
    for (; !span_is_empty(words->current) && words->ruler.characters <= reach.last;
         next_word(words))
        if (words->ruler.characters > reach.after)
            cell = (struct span){span_is_empty(cell) ? words->current.start : cell.start,
                                 words->current.end};
    return cell;
}

void alignment_join_names(struct fields *names, struct span header, struct span row)
{
    struct ruler ruler = {header.start, 0};
    struct words words = words_of(row);
    bool last_has_cell = true;
    int count = 0;
    for (int i = 0; i < names->count; i++) {
        struct span name = names->items[i];
        if (!last_has_cell && name.start == names->items[count - 1].end + 1)
            names->items[count - 1].end = name.end;
        else
            names->items[count++] = name;
        int end = characters_before(&ruler, name.end);
        last_has_cell = !span_is_empty(take_cell(&words, (struct reach){end - 1, end}));
    }
    names->count = count;
}

void alignment_measure(struct alignment *alignment, const struct fields *names, struct span header)
{
    struct ruler ruler = {header.start, 0};
    bool has_bars = *header.start == '|';
    alignment->count = names->count;
    for (int i = 0, previous = 0; i < names->count; i++) {
        struct span name = names->items[i];
        if (span_is_empty(name)) {
            alignment->reaches[i] = (struct reach){previous, previous};
            continue;
        }
        const char *end = has_bars ? span_find((struct span){name.end, header.end}, '|') : name.end;
        int last = characters_before(&ruler, end);
        alignment->reaches[i] = (struct reach){has_bars ? previous : last - 1, last};
        previous = last;
    }
}

void alignment_cut(const struct alignment *alignment, struct span row, struct fields *cells)
{
    struct words words = words_of(row);
    cells->count = cells->cell_count = alignment->count;
    for (int i = 0; i < alignment->count; i++)
        cells->items[i] = take_cell(&words, alignment->reaches[i]);
}

bool alignment_cell_is_whole(struct span cell)
{
    return !span_is_empty(cell) && !span_has(cell, ' ') && !strchr(",;|", cell.end[-1]);
}
