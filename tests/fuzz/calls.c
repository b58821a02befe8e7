// What the program is started with: its command line, and BOINC's init_data.xml.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "boinc/client/grant.h"
#include "cli/options.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_WORDS = 256 };

bool fuzz_init_data(struct span input)
{
    put_file(INIT_DATA_PATH, input);
    struct grant grant;
    struct starsift_error error = {0};
    if (!grant_read(&grant, &error)) {
        if (error.status == STARSIFT_GPU_FAILED) // of another maker
            require_one_line(error.message);
        else
            require_refusal(&error, INIT_DATA_PATH);
        return false;
    }
    require(grant.threads >= 1 && grant.threads <= MAX_THREADS);
    require(grant.has_gpu || grant.device < 0);
    require(grant.launch_frequency >= 0 && isfinite(grant.launch_frequency));
    return true;
}

static void require_settings(const struct settings *settings)
{
    require(settings->threads >= 0 && settings->threads <= MAX_THREADS);
    require(settings->tolerance == 0 ||
            (settings->tolerance >= MIN_TOLERANCE && settings->tolerance <= MAX_TOLERANCE));
    require(settings->device >= 0 && settings->r_increment >= 0);
    require(settings->launch_frequency >= 0 && isfinite(settings->launch_frequency));
    require(method_names[settings->method] && backend_names[settings->backend] &&
            precision_names[settings->precision] && simd_names[settings->simd]);
}

static void require_options(const struct options *options)
{
    const struct workunit_source *source = &options->source;
    require_settings(&options->settings);
    require(source->parameter_path);
    require((source->values != NULL) + (source->sets_path != NULL) +
                (source->search_path != NULL) <=
            1);
    require_finite(source->values, source->value_count);
    require(options->checkpoint_interval >= 0 && options->time_limit >= 0);
    require(options->stream_count <= MAX_STREAMS && options->varied_count <= MAX_VARIED);
    require(options->command != COMMAND_SIMULATE ||
            (options->output_path && options->count >= 1 && options->count <= MAX_STARS));
    require(options->command != COMMAND_PLOT || options->picture_path);
}

// Each line is a word. No command is performed.
bool fuzz_command_line(struct span input)
{
    char *words[MAX_WORDS + 1] = {copy_of(span_of("starsift"))};
    int count = 1;
    for (struct span rest = input; !span_is_empty(rest) && count < MAX_WORDS;) {
        struct span word = {rest.start, span_find(rest, '\n')};
        words[count++] = copy_of(word);
        rest.start = word.end + (word.end < rest.end);
    }
    struct options options;
    struct starsift_error error = {0};
    bool accepted = options_parse(&options, count, words, &error);
    if (accepted) {
        if (!options.help && !options.version && !options.copyright)
            require_options(&options);
        options_free(&options);
    } else {
        require(error.status == STARSIFT_BAD_CALL);
        require_one_line(error.message);
    }
    for (int i = 0; i < count; i++)
        free(words[i]);
    return accepted;
}
