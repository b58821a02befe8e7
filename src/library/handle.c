// The calls that open and close a workunit, and that tell what it holds.
#include "library/handle.h"

#include <stdlib.h>
#include <string.h>

#include "base/plain_locale.h"

// Lua's numbers and strings, and the system's words for a failure, would follow the locale.
static bool load(struct starsift *starsift, struct open_options *options,
                 struct starsift_error *error)
{
    options->source.defers_stars = options->source.takes_survey = true;
    locale_t callers = plain_locale_begin();
    bool loaded =
        workunit_load(&starsift->given, &options->source, &starsift->host.warnings, error);
    plain_locale_end(callers);
    starsift->file_warning_count = starsift->log.count;
    starsift->kind = starsift->given.survey ? &survey_kind : &stripe_kind;
    if (!loaded)
        return false;
    starsift->set_size = (size_t)workunit_set_size(&starsift->given);
    starsift->file_set = workunit_sets(&starsift->given);
    for (size_t i = 0; i < starsift->set_size; i++)
        starsift->names[i] = workunit_value_name(&starsift->given, (int)i);
    return true;
}

static struct starsift *open_with(struct open_options *options, struct starsift_error *error)
{
    struct starsift *starsift = allocate(1, sizeof *starsift, error);
    if (!starsift)
        return NULL;
    starsift->host = watch_host(&starsift->watch, &starsift->log);
    starsift->settings = options->settings;
    starsift->has_stars = options->source.needs_stars;
    if (load(starsift, options, error) && starsift->kind->open(starsift, options, error))
        return starsift;
    starsift_close(starsift);
    return NULL;
}

static bool add_sources(struct workunit_source *source, const struct starsift_source *more,
                        size_t count, struct starsift_error *error)
{
    if (count >= MAX_FIELDS)
        return fail(error, STARSIFT_BAD_CALL, "the stars come from more than %d files or tables",
                    MAX_FIELDS);
    source->more_star_count = (int)count;
    for (size_t i = 0; i < count; i++) {
        source->more_star_paths[i] = more[i].table && !more[i].path ? "stars" : more[i].path;
        source->more_star_tables[i] = more[i].table;
        if (!source->star_path || !source->more_star_paths[i])
            return fail(error, STARSIFT_BAD_CALL, "a source of stars has no path and no table");
    }
    return true;
}

struct starsift *starsift_create_from(const struct starsift_input *input,
                                      const struct starsift_source *more, size_t more_count,
                                      const char *const *options, struct starsift_error *error)
{
    struct open_options read;
    if (!open_options_read(&read, options, error))
        return NULL;
    read.source.parameter_path = input->workunit_path;
    if (input->workunit_text)
        read.source.parameter_bytes = span_of(input->workunit_text);
    read.source.star_path = input->star_table && !input->star_path ? "stars" : input->star_path;
    read.source.star_table = input->star_table;
    return add_sources(&read.source, more, more_count, error) ? open_with(&read, error) : NULL;
}

struct starsift *starsift_create(const struct starsift_input *input, const char *const *options,
                                 struct starsift_error *error)
{
    return starsift_create_from(input, NULL, 0, options, error);
}

struct starsift *starsift_open(const char *workunit_path, const char *star_path, unsigned flags,
                               struct starsift_error *error)
{
    return starsift_open_columns(workunit_path, star_path, NULL, flags, error);
}

struct starsift *starsift_open_columns(const char *workunit_path, const char *star_path,
                                       const char *columns, unsigned flags,
                                       struct starsift_error *error)
{
    const unsigned choices = STARSIFT_INSIDE_ONLY | STARSIFT_ALL_STARS;
    const unsigned known =
        STARSIFT_MODFIT | STARSIFT_BROKEN_POWER_LAW | STARSIFT_GRID | STARSIFT_ONE_THREAD | choices;
    if (!workunit_path || flags & ~known || (flags & choices) == choices) {
        error_set(error, STARSIFT_BAD_CALL,
                  "starsift_open needs a workunit, and known flags that agree");
        return NULL;
    }
    struct open_options options = {
        .source = {.parameter_path = workunit_path,
                   .star_path = star_path,
                   .columns = columns,
                   .needs_stars = true,
                   .modfit = flags & STARSIFT_MODFIT,
                   .broken_power_law = flags & STARSIFT_BROKEN_POWER_LAW},
        .settings = {.method = flags & STARSIFT_GRID ? METHOD_GRID : METHOD_REDUCED,
                     .backend = BACKEND_CPU,
                     .threads = flags & STARSIFT_ONE_THREAD ? 1 : 0}};
    if (flags & choices)
        options.source.star_choice = flags & STARSIFT_ALL_STARS ? STARS_ALL : STARS_INSIDE;
    return open_with(&options, error);
}

void starsift_close(struct starsift *starsift)
{
    if (!starsift)
        return;
    starsift->kind->close(starsift);
    for (int i = 0; i < TEXT_COUNT; i++)
        free(starsift->texts[i].bytes);
    workunit_free(&starsift->given);
    free(starsift);
}

void starsift_watch(struct starsift *starsift, int (*watcher)(double fraction, void *context),
                    void *context)
{
    starsift->watch = (struct watch){watcher, context, .fraction = 0};
}

size_t starsift_set_size(const struct starsift *starsift)
{
    return starsift->set_size;
}

void starsift_file_set(const struct starsift *starsift, double *set)
{
    memcpy(set, starsift->file_set, starsift->set_size * sizeof *set);
}

const char *starsift_parameter_name(const struct starsift *starsift, size_t index)
{
    return index < starsift->set_size ? starsift->names[index].text : NULL;
}

const char *starsift_warning(const struct starsift *starsift, size_t index)
{
    return index < (size_t)starsift->log.count ? starsift->log.messages[index] : NULL;
}

size_t starsift_component_count(const struct starsift *starsift)
{
    return starsift->component_count;
}

size_t starsift_tracer_count(const struct starsift *starsift)
{
    return starsift->tracer_count;
}

size_t starsift_source_size(const struct starsift *starsift, size_t index)
{
    return index < MAX_FIELDS ? starsift->sources[index].count : 0;
}

size_t starsift_star_count(const struct starsift *starsift)
{
    size_t count = 0;
    for (const struct star_list *list = starsift->sources; list->count > 0; list++)
        count += list->count;
    return count;
}

void starsift_stars(const struct starsift *starsift, double *rows)
{
    for (const struct star_list *list = starsift->sources; list->count > 0; list++) {
        memcpy(rows, list->stars, list->count * sizeof *list->stars);
        rows += 3 * list->count;
    }
}
