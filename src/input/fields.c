// Cutting one line of a table into its fields.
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
