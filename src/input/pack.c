#include "input/pack.h"

bool pack_find(struct span pack, const char *path, const char *name, struct span *bytes,
               struct starsift_error *error)
{
    struct place place = {path, 0};
    if (!span_take(&pack, PACK_FIRST_LINE))
        return fail_at(error, place, "is no pack of version 1");
    while (!span_is_empty(pack)) {
        struct span line = {pack.start, span_find(pack, '\n')};
        struct span digits = {line.start, span_find(line, ' ')};
        double size = 0;
        pack.start = line.end;
        if (!span_has_only(digits, DIGITS) || !span_number(digits, '.', &size) ||
            digits.end == line.end || !span_take(&pack, "\n") || size > (double)span_length(pack))
            return fail_at(error, place, "is cut short or damaged");
        *bytes = (struct span){pack.start, pack.start + (size_t)size};
        if (span_is((struct span){digits.end + 1, line.end}, name))
            return true;
        pack.start = bytes->end;
    }
    return fail_at(error, place, "holds no %.60s", name);
}

struct packed_name packed_name(const char *kind, int index)
{
    struct packed_name name;
    (void)snprintf(name.text, sizeof name.text, "%.10s-%d", kind, index + 1);
    return name;
}
