// Reads the result tags in a log of standard error, starsift's or MilkyWay@home's. All else is
// passed over, and so is BOINC's wrapping. A restart may repeat a tag: the first whole one counts.
#include <string.h>

#include "result/result.h"

static const struct fact_rule count_rule = {"<number_WUs>", 1, MAX_SETS, NULL};
static const char fitness_name[] = "search_likelihood";

// Each ends in the index of its set, from a bundle's second set on.
static const char *const set_tag_names[] = {
    "background_integral",    "stream_integral", "background_likelihood",
    "stream_only_likelihood", fitness_name,
};

struct tag {
    struct span name, body;
    bool is_whole; // a kill or a cut may have torn off its end
};

struct log {
    struct result *result; // whose set count is that of the sets seen so far
    size_t capacity;
    int announced_count; // 0 until <number_WUs> is found
    bool has_finished;   // whether BOINC's last line follows the last set's tags
    struct place place;
    struct starsift_error *error;
};

static bool take_exactly(struct span *rest, struct span word)
{
    size_t length = span_length(word);
    if (span_length(*rest) < length || memcmp(rest->start, word.start, length) != 0)
        return false;
    rest->start += length;
    return true;
}

static bool next_tag(struct span *rest, struct tag *tag)
{
    for (;;) {
        rest->start = span_find(*rest, '<');
        if (!span_take(rest, "<"))
            return false;
        tag->name.start = rest->start;
        while (!span_is_empty(*rest) && (is_alphanumeric(*rest->start) || *rest->start == '_'))
            rest->start++;
        tag->name.end = rest->start;
        if (span_take(rest, ">"))
            break;
    }
    struct span after = {span_find(*rest, '<'), rest->end};
    tag->body = span_trimmed((struct span){rest->start, after.start});
    tag->is_whole =
        span_take(&after, "</") && take_exactly(&after, tag->name) && span_take(&after, ">");
    return true;
}

// Whether `name` is `stem` and an index, which is given as MAX_SETS if it is larger.
static bool names_set(struct span name, const char *stem, size_t *set)
{
    if (!take_exactly(&name, span_of(stem)) || span_take(&name, "0") ||
        !span_has_only(name, "0123456789"))
        return false;
    for (*set = 0; !span_is_empty(name) && *set < MAX_SETS; name.start++)
        *set = 10 * *set + (size_t)(*name.start - '0');
    return true;
}

// A fitness of 0, which is impossible, marks one that is yet to be found.
static bool note_set(struct log *log, size_t set)
{
    struct result *result = log->result;
    if (set >= MAX_SETS)
        return fail_at(log->error, log->place, "more than %d sets, which is the limit", MAX_SETS);
    if (!RESERVE(result->fitnesses, log->capacity, set + 1, log->error))
        return false;
    for (; result->set_count <= set; result->set_count++) {
        result->fitnesses[result->set_count] = 0;
        log->has_finished = false;
    }
    return true;
}

static bool take_tag(struct log *log, const struct tag *tag)
{
    size_t set = 0;
    if (tag->is_whole && log->announced_count == 0 && span_is(tag->name, "number_WUs"))
        return read_integer(tag->body, &count_rule, log->place, &log->announced_count, log->error);
    for (size_t i = 0; i < COUNT_OF(set_tag_names); i++) {
        if (!names_set(tag->name, set_tag_names[i], &set))
            continue;
        if (!note_set(log, set))
            return false;
        double *fitness = &log->result->fitnesses[set];
        if (set_tag_names[i] == fitness_name && tag->is_whole && *fitness == 0)
            return read_fitness(tag->body, set, log->place, fitness, log->error);
    }
    return true;
}

static bool take_line(struct log *log, struct span line)
{
    static const char finish_line[] = "called boinc_finish(0)";
    struct tag tag;
    for (struct span rest = line; next_tag(&rest, &tag);)
        if (!take_tag(log, &tag))
            return false;
    if (span_length(line) >= strlen(finish_line))
        log->has_finished |=
            span_is((struct span){line.end - strlen(finish_line), line.end}, finish_line);
    return true;
}

// BOINC keeps the end of a long log, which may lose the count. Then only its last line shows that
// no set is missing from a bundle's end.
static bool check_whole(const struct log *log)
{
    const struct result *result = log->result;
    struct place file = {result->path, 0};
    size_t seen = result->set_count, announced = (size_t)log->announced_count;
    if (seen == 0 && announced == 0)
        return fail_at(log->error, file, "is neither a result file nor a log with result tags");
    if (announced > 0 && seen > announced)
        return fail_at(log->error, file, "has tags for %zu sets, but <number_WUs> is %zu", seen,
                       announced);
    size_t count = announced > 0 ? announced : seen;
    for (size_t set = 0; set < count; set++)
        if (set >= seen || result->fitnesses[set] == 0)
            return fail_at(log->error, file,
                           "is cut short: set %zu of %zu has no whole <%s%.0zu> tag", set + 1,
                           count, fitness_name, set);
    return announced > 0 || seen == 1 || log->has_finished ||
           fail_at(log->error, file, "has %zu sets, but no <number_WUs> to show that they are all",
                   seen);
}

bool result_log_read(struct result *result, struct text *text, struct starsift_error *error)
{
    struct log log = {.result = result, .error = error};
    for (struct span line; text_next_line(text, &line);) {
        log.place = text->place;
        if (!take_line(&log, span_trimmed(line)))
            return false;
    }
    return check_whole(&log);
}
