#include "library/options.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

// Exactly one of its destinations is set. A table ends with an empty row.
struct named_option {
    const char *name;
    const char **text;
    uint64_t *seed;
    double *real;
    int *whole; // or the index of a word
    const char *const *words;
    double min, max;
};

static const char *const answers[] = {"", "true", "false", NULL};

static bool store_word(const struct named_option *option, const char *value,
                       struct starsift_error *error)
{
    error_set(error, STARSIFT_BAD_CALL, "%s is \"%s\"; it must be one of:", option->name, value);
    for (int i = 0; option->words[i]; i++) {
        if (!*option->words[i])
            continue;
        if (span_is(span_of(value), option->words[i])) {
            *option->whole = i;
            return true;
        }
        error_set(error, error->status, "%s %s", error->message, option->words[i]);
    }
    return false;
}

static bool store(const struct named_option *option, const char *value,
                  struct starsift_error *error)
{
    if (option->words)
        return store_word(option, value, error);
    if (option->text) {
        *option->text = value;
        return true;
    }
    if (option->seed) {
        errno = 0;
        *option->seed = strtoull(value, NULL, 10);
        return (*value && span_has_only(span_of(value), DIGITS) && errno == 0) ||
               fail(error, STARSIFT_BAD_CALL,
                    "%s is %s; it must be a whole number from 0 to 2^64 - 1", option->name, value);
    }
    double number;
    if (!span_number(span_of(value), '.', &number) || number < option->min ||
        number > option->max || (option->whole && number != floor(number)))
        return fail(error, STARSIFT_BAD_CALL, "%s is %s; it must be a %snumber from %.10g to %.10g",
                    option->name, value, option->whole ? "whole " : "", option->min, option->max);
    if (option->whole)
        *option->whole = (int)number;
    else
        *option->real = number;
    return true;
}

static bool read_options(const struct named_option *table, const char *const *texts,
                         struct starsift_error *error)
{
    for (; texts && *texts; texts++) {
        struct span name = span_of(*texts);
        name.end = span_find(name, '=');
        const struct named_option *option = table;
        while (option->name && !span_is(name, option->name))
            option++;
        if (!option->name || !*name.end) {
            error_set(error, STARSIFT_BAD_CALL, "%.*s is %s; the options are", QUOTED(name),
                      option->name ? "not followed by =VALUE" : "unknown");
            for (option = table; option->name; option++)
                error_set(error, error->status, "%s %s", error->message, option->name);
            return false;
        }
        if (!store(option, name.end + 1, error))
            return false;
    }
    return true;
}

static bool read_devices(struct gpu_list *list, const char *text, struct starsift_error *error)
{
    struct span rest = span_of(text);
    list->is_all = span_is(rest, "all");
    for (bool has_more = !list->is_all; has_more; has_more = span_take(&rest, ",")) {
        struct span word = {rest.start, span_find(rest, ',')};
        double number;
        if (list->count == MAX_LISTED_GPUS || !span_has_only(word, DIGITS) ||
            !span_number(word, '.', &number) || number > INT_MAX)
            return fail(error, STARSIFT_BAD_CALL,
                        "device is %s; it must be all, or up to %d numbers with commas between",
                        text, MAX_LISTED_GPUS);
        list->numbers[list->count++] = (int)number;
        rest.start = word.end;
    }
    return true;
}

bool open_options_read(struct open_options *options, const char *const *texts,
                       struct starsift_error *error)
{
    *options = (struct open_options){0};
    struct workunit_source *source = &options->source;
    struct settings *settings = &options->settings;
    int modfit = 0, broken = 0, inside_only = 0, all_stars = 0, no_stars = 0, gpu_likelihood = 0;
    const char *devices = "0";
    int method = 0, backend = 0, simd = 0, precision = 0;
    const struct named_option table[] = {
        {"model", .text = &source->model_name},
        {"modfit", .whole = &modfit, .words = answers},
        {"broken_power_law", .whole = &broken, .words = answers},
        {"columns", .text = &source->columns},
        {"inside_only", .whole = &inside_only, .words = answers},
        {"all_stars", .whole = &all_stars, .words = answers},
        {"no_stars", .whole = &no_stars, .words = answers},
        {"method", .whole = &method, .words = method_names},
        {"tolerance", .real = &settings->tolerance, .min = MIN_TOLERANCE, .max = MAX_TOLERANCE},
        {"backend", .whole = &backend, .words = backend_names},
        {"simd", .whole = &simd, .words = simd_names},
        {"threads", .whole = &settings->threads, .min = 1, .max = MAX_THREADS},
        {"device", .text = &devices},
        {"precision", .whole = &precision, .words = precision_names},
        {"gpu_likelihood", .whole = &gpu_likelihood, .words = answers},
        {0},
    };
    if (!read_options(table, texts, error) || !read_devices(&settings->devices, devices, error))
        return false;
    options->modfit = (enum answer)modfit;
    options->broken_power_law = (enum answer)broken;
    source->modfit = modfit == YES;
    source->broken_power_law = broken == YES;
    source->needs_stars = no_stars != YES;
    source->skips_stars = no_stars == YES;
    source->star_choice = inside_only == YES                      ? STARS_INSIDE
                          : inside_only == NO || all_stars == YES ? STARS_ALL
                                                                  : STARS_AS_GIVEN;
    settings->method = (enum method)method;
    settings->backend = (enum backend_choice)backend;
    settings->simd = (enum simd)simd;
    settings->precision = (enum precision)precision;
    settings->gpu_likelihood = gpu_likelihood == YES;
    return inside_only != YES || all_stars != YES ||
           fail(error, STARSIFT_BAD_CALL, "give only one of inside_only and all_stars");
}

bool fit_options_read(struct fit_options *options, const char *const *texts, int most_streams,
                      struct starsift_error *error)
{
    *options = (struct fit_options){.stream_count = -1};
    struct fit_request *request = &options->request;
    int start = 0, start_count = 0;
    const struct named_option table[] = {
        {"start", .whole = &start, .words = start_names},
        {"starts", .whole = &start_count, .min = 1, .max = MAX_STARTS},
        {"seed", .seed = &request->seed},
        {"streams", .whole = &options->stream_count, .max = most_streams},
        {"time_limit", .real = &request->time_limit, .min = 0.001, .max = 1e9},
        {0},
    };
    if (!read_options(table, texts, error))
        return false;
    request->random_start = start;
    request->start_count = (size_t)start_count;
    return true;
}

bool sample_options_read(struct sample_options *options, const char *const *texts, int most_streams,
                         struct starsift_error *error)
{
    *options = (struct sample_options){.stream_count = -1};
    struct sample_request *request = &options->request;
    const struct named_option table[] = {
        {"priors", .text = &request->priors},
        {"draws", .whole = &request->wanted_draws, .min = FEWEST_DRAWS, .max = MOST_DRAWS},
        {"seed", .seed = &request->seed},
        {"streams", .whole = &options->stream_count, .max = most_streams},
        {"time_limit", .real = &request->time_limit, .min = 0.001, .max = 1e9},
        {0},
    };
    return read_options(table, texts, error);
}
