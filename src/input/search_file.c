// The search file of 2009: a name, one set, and a line of metadata.
#include "input/parameter_file.h"
#include "input/sets.h"

static const char set_key[] = "parameters";

static bool read_lines(struct text *text, struct search_set *set, struct search_labels *labels,
                       struct starsift_error *error)
{
    struct span name, line;
    if (!text_next_content(text, &name) || entry_has_key(name, set_key))
        return fail_at(error, text->place, "a search file must start with the search's name");

    // Files of 2008 have the server's folder on a line between.
    bool found = false;
    for (int tries = 0; tries < 2 && !found && text_next_content(text, &line); tries++)
        found = entry_has_key(line, set_key);
    if (!found)
        return fail_at(error, text->place, "expected \"parameters [N]: ...\" after the name");
    set->place = text->place;
    if (!entry_read(&set->entry, line, set_key, text->place, error))
        return false;

    struct span metadata;
    if (!text_next_content(text, &metadata))
        metadata = span_of("");
    else if (entry_has_key(metadata, set_key) || text_next_content(text, &line))
        return fail_at(error, text->place,
                       "a search file ends after one set and one line of metadata");
    (void)span_take(&metadata, "metadata:");

    labels->name = span_copy(name, error);
    labels->metadata = span_copy(span_trimmed(metadata), error);
    return labels->name && labels->metadata;
}

bool search_file_read(const char *path, struct search_set *set, struct search_labels *labels,
                      struct starsift_error *error)
{
    struct text text;
    if (!text_load(&text, path, FROM_FILE, MAX_PARAMETER_FILE_BYTES, error))
        return false;
    bool read = read_lines(&text, set, labels, error);
    text_free(&text);
    return read;
}
