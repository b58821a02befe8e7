// The files of `key: values` lines: the text parameter file, and the search file.
#include <string.h>

#include "input/readers.h"
#include "model/parameters.h"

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

// What to add to a complaint that the entry has not the `expected` count of values; often "".
static const char *entry_count_advice(const struct entry *entry, double expected)
{
    return entry->count > expected && entry->has_comma_between_digits
               ? " (a decimal comma counts as a separator; write decimal points)"
               : "";
}

// A count in brackets must agree with the values.
static bool entry_read(struct entry *entry, struct span line, const char *key, struct place place,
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

enum { PLAIN_BACKGROUND_COUNT = 4, AUX_BACKGROUND_COUNT = 7, ANY_COUNT = -1 };

struct reader {
    struct workunit *workunit;
    struct text *text;
    struct starsift_error *error;
    struct entry entry; // the last one read
};

// The keys of the five lines that describe a run of parameters.
struct group {
    const char *values, *step, *min, *max, *optimize;
};

static const struct group background_weight = {
    "background_weight",     "background_weight_step",     "background_weight_min",
    "background_weight_max", "optimize_background_weight",
};
static const struct group background_shape = {
    "background_parameters", "background_step",    "background_min",
    "background_max",        "optimize_parameter",
};
static const struct group stream_weight = {
    "stream_weight",     "stream_weight_step", "stream_weight_min",
    "stream_weight_max", "optimize_weight",
};
static const struct group stream_shape = {
    "stream_parameters", "stream_step", "stream_min", "stream_max", "optimize_parameter",
};

static bool next_is(const struct reader *reader, const char *key)
{
    struct text ahead = *reader->text;
    struct span line;
    return text_next_content(&ahead, &line) && entry_has_key(line, key);
}

// What a line that is out of place most likely means.
static const char *likely_cause(struct span line, const char *expected)
{
    if (is_digit(*line.start))
        return " (was the line above broken in two?)";
    if (entry_has_key(line, stream_weight.values) && strcmp(expected, "convolve") == 0)
        return " (there are more streams than number_streams says)";
    if (entry_has_key(line, "convolve") && strcmp(expected, stream_weight.values) == 0)
        return " (there are fewer streams than number_streams says)";
    return "";
}

static bool read_entry(struct reader *reader, const char *key, int count)
{
    struct text *text = reader->text;
    struct span line;
    if (!text_next_content(text, &line))
        return fail_at(reader->error, text->place, "the file ends where %s should follow", key);
    if (!entry_has_key(line, key))
        return fail_at(reader->error, text->place, "expected %s, but found \"%.*s\"%s", key,
                       QUOTED(line), likely_cause(line, key));
    if (!entry_read(&reader->entry, line, key, text->place, reader->error))
        return false;
    if (count != ANY_COUNT && reader->entry.count != count)
        return fail_at(reader->error, text->place, "%s needs %d value%s, but has %d%s", key, count,
                       count == 1 ? "" : "s", reader->entry.count,
                       entry_count_advice(&reader->entry, count));
    return true;
}

static bool entry_whole(const struct reader *reader, int position, const char *name, int min,
                        int max, int *whole)
{
    return check_whole(reader->entry.values[position], name, min, max, reader->text->place, whole,
                       reader->error);
}

static bool read_whole(struct reader *reader, const char *key, int min, int max, int *whole)
{
    return read_entry(reader, key, 1) && entry_whole(reader, 0, key, min, max, whole);
}

static bool read_switch(struct reader *reader, const char *key, bool *on)
{
    int value;
    if (!read_whole(reader, key, 0, 1, &value))
        return false;
    *on = value;
    return true;
}

static bool read_values(struct reader *reader, const char *key, int count, double *values)
{
    if (!read_entry(reader, key, count))
        return false;
    memcpy(values, reader->entry.values, (size_t)count * sizeof *values);
    return true;
}

// The four lines that serve an optimiser, for `count` parameters from index `first` on.
static bool read_search_lines(struct reader *reader, const struct group *group, int first,
                              int count)
{
    struct workunit *workunit = reader->workunit;
    if (!read_entry(reader, group->step, count) ||
        !read_values(reader, group->min, count, &workunit->bundle.min.values[first]) ||
        !read_values(reader, group->max, count, &workunit->bundle.max.values[first]) ||
        !read_entry(reader, group->optimize, count))
        return false;
    for (int i = 0; i < count; i++) {
        int is_free;
        if (!entry_whole(reader, i, group->optimize, 0, 1, &is_free))
            return false;
        if (is_free)
            workunit->bundle.free_index[workunit->bundle.free_count++] = first + i;
    }
    return true;
}

static bool read_group(struct reader *reader, const struct group *group, int first, int count)
{
    return read_values(reader, group->values, count,
                       &reader->workunit->bundle.start.values[first]) &&
           read_search_lines(reader, group, first, count);
}

// Passes over any title. Real files get number_parameters wrong, so neither it nor the version
// decides anything.
static bool read_opening(struct reader *reader)
{
    struct span title;
    while (!next_is(reader, "parameters_version") && !next_is(reader, "number_parameters") &&
           !next_is(reader, background_weight.values))
        if (!text_next_content(reader->text, &title))
            return fail_at(reader->error, (struct place){reader->text->place.path, 0},
                           "is not a parameter file: it has neither Lua tables nor a "
                           "number_parameters line");
    if (next_is(reader, "parameters_version") && !read_entry(reader, "parameters_version", 1))
        return false;
    return read_entry(reader, "number_parameters", 1);
}

static bool read_background_weight(struct reader *reader, const struct parameter_request *request)
{
    struct workunit *workunit = reader->workunit;
    double *epsilon = &workunit->bundle.start.background.epsilon;
    if (!read_values(reader, background_weight.values, 1, epsilon))
        return false;
    struct place place = reader->text->place;
    bool has_search_lines = next_is(reader, background_weight.step);
    if (has_search_lines &&
        !read_search_lines(reader, &background_weight, BACKGROUND_INDEX(epsilon), 1))
        return false;

    if (request->variant_is_given)
        workunit->problem.model.variant = request->variant;
    else if (has_search_lines || (*epsilon > 0 && *epsilon <= 1))
        workunit->problem.model.variant = MODEL_THICK_DISK;
    return check_epsilon(workunit, background_weight.values, place, reader->error);
}

static bool read_background_shape(struct reader *reader, int *count)
{
    if (!read_entry(reader, background_shape.values, ANY_COUNT))
        return false;
    *count = reader->entry.count;
    if (*count != PLAIN_BACKGROUND_COUNT && *count != AUX_BACKGROUND_COUNT)
        return fail_at(reader->error, reader->text->place, "%s needs %d or %d values, but has %d%s",
                       background_shape.values, PLAIN_BACKGROUND_COUNT, AUX_BACKGROUND_COUNT,
                       *count, entry_count_advice(&reader->entry, PLAIN_BACKGROUND_COUNT));
    int first = BACKGROUND_INDEX(alpha);
    memcpy(&reader->workunit->bundle.start.values[first], reader->entry.values,
           (size_t)*count * sizeof(double));
    return read_search_lines(reader, &background_shape, first, *count);
}

static bool read_streams(struct reader *reader)
{
    int *count = &reader->workunit->problem.model.stream_count;
    const int shape_count = STREAM_PARAMETER_COUNT - 1;
    if (!read_entry(reader, "number_streams", 2) ||
        !entry_whole(reader, 0, "number_streams", 0, MAX_STREAMS, count))
        return false;
    if (reader->entry.values[1] != shape_count)
        return fail_at(reader->error, reader->text->place,
                       "the second value of number_streams is %.15g; it must be %d",
                       reader->entry.values[1], shape_count);
    for (int k = 0; k < *count; k++)
        if (!read_group(reader, &stream_weight, stream_index(k), 1) ||
            !read_group(reader, &stream_shape, stream_index(k) + 1, shape_count))
            return false;
    return true;
}

static bool read_switches(struct reader *reader, int background_count)
{
    struct model *model = &reader->workunit->problem.model;
    if (!read_whole(reader, "convolve", 1, MAX_CONVOLVE, &model->convolve) ||
        !read_switch(reader, "sgr_coordinates", &model->sgr_coordinates))
        return false;
    if (next_is(reader, "aux_bg_profile") &&
        !read_switch(reader, "aux_bg_profile", &model->aux_term))
        return false;
    if (model->aux_term && background_count != AUX_BACKGROUND_COUNT)
        return fail_at(
            reader->error, reader->text->place,
            "aux_bg_profile is 1, which needs %d background_parameters, but there are %d",
            AUX_BACKGROUND_COUNT, background_count);
    return read_whole(reader, "wedge", 0, MAX_WEDGE, &model->wedge);
}

static bool read_area(struct reader *reader, const char *const keys[AREA_AXIS_COUNT])
{
    struct area *area = &reader->workunit->problem.areas[reader->workunit->problem.area_count++];
    for (enum area_axis kind = 0; kind < AREA_AXIS_COUNT; kind++)
        if (!read_entry(reader, keys[kind], 3) ||
            !check_axis(reader->entry.values, kind, keys[kind], reader->text->place, area,
                        reader->error))
            return false;
    return true;
}

static bool read_areas(struct reader *reader)
{
    static const char *const stripe_keys[] = {"r", "mu", "nu"};
    static const char *const cut_keys[] = {"r_cut", "mu_cut", "nu_cut"};
    int cut_count;
    if (!read_area(reader, stripe_keys) ||
        !read_whole(reader, "number_cuts", 0, MAX_AREAS - 1, &cut_count))
        return false;
    for (int cut = 0; cut < cut_count; cut++)
        if (!read_area(reader, cut_keys))
            return false;
    struct span line;
    if (text_next_content(reader->text, &line))
        return fail_at(reader->error, reader->text->place,
                       "number_cuts is %d, so the file should end before \"%.*s\"", cut_count,
                       QUOTED(line));
    return true;
}

bool text_parameters_read(struct workunit *workunit, struct text *text,
                          const struct parameter_request *request, struct starsift_error *error)
{
    struct reader reader = {workunit, text, error, {0}};
    int background_count;
    text_simplify(text);
    return read_opening(&reader) && read_background_weight(&reader, request) &&
           read_background_shape(&reader, &background_count) && read_streams(&reader) &&
           read_switches(&reader, background_count) && read_areas(&reader);
}

// The search file of 2009 has a name, one set, and a line of metadata.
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
