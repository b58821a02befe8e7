#include "input/entry.h"

// Steps over the key, its brackets and the colon. `stated` is the count in brackets, or -1.
static bool take_key(struct span *line, const char *key, double *stated)
{
    *stated = -1;
    if (!span_take(line, key))
        return false;
    *line = span_trimmed(*line);
    while (span_take(line, "[")) {
        struct span inside = {line->start, span_find(*line, ']')};
        double count;
        if (span_number(span_trimmed(inside), '.', &count))
            *stated = count;
        line->start = inside.end;
        (void)span_take(line, "]");
        *line = span_trimmed(*line);
    }
    return span_take(line, ":") || span_take(line, "=");
}

bool entry_has_key(struct span line, const char *key)
{
    double stated;
    return take_key(&line, key, &stated);
}

// Values are parted by blanks, or by a comma or semicolon with or without them.
static struct span take_value(struct span *rest)
{
    struct span value = {rest->start, rest->start};
    while (value.end < rest->end && !is_blank(*value.end) && *value.end != ',' && *value.end != ';')
        value.end++;
    *rest = span_trimmed((struct span){value.end, rest->end});
    if (span_take(rest, ",") || span_take(rest, ";"))
        *rest = span_trimmed(*rest);
    return value;
}

bool entry_read(struct entry *entry, struct span line, const char *key, struct place place,
                struct starsift_error *error)
{
    double stated;
    (void)take_key(&line, key, &stated);
    struct span rest = span_trimmed((struct span){line.start, span_find(line, '#')});
    entry->has_comma_between_digits = false;
    for (entry->count = 0; !span_is_empty(rest); entry->count++) {
        struct span value = take_value(&rest);
        if (entry->count == MAX_PARAMETERS)
            return fail_at(error, place, "%s has more than %d values", key, MAX_PARAMETERS);
        if (span_is_empty(value))
            return fail_at(error, place, "value %d of %s is empty", entry->count + 1, key);
        if (!span_number(value, '.', &entry->values[entry->count]))
            return fail_at(error, place, "value %d of %s is \"%.*s\", not a finite number",
                           entry->count + 1, key, QUOTED(value));
        entry->has_comma_between_digits |=
            *value.end == ',' && is_digit(value.end[1]) && !span_has(value, '.');
    }
    if (stated >= 0 && stated != entry->count)
        return fail_at(error, place, "%s[%.15g] has %d values on its line%s", key, stated,
                       entry->count, entry_count_advice(entry, stated));
    return true;
}

const char *entry_count_advice(const struct entry *entry, double expected)
{
    return entry->count > expected && entry->has_comma_between_digits
               ? " (a decimal comma counts as a separator; write decimal points)"
               : "";
}
