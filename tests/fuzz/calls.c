// What the programs are started with: their command lines, and BOINC's init_data.xml.
#include <math.h>
#include <stdlib.h>

#include "boinc/client/client.h"
#include "boinc/server/request.h"
#include "cli/options.h"
#include "plot/sweep.h"
#include "result/result.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_WORDS = 256 };

bool fuzz_init_data(struct span input)
{
    put_file(INIT_DATA_PATH, input);
    struct init_data data;
    struct starsift_error error = {0};
    if (!init_data_read(&data, &error)) {
        require_refusal(&error, INIT_DATA_PATH);
        return false;
    }
    require(data.threads >= 1 && data.threads <= MAX_THREADS);
    require(data.has_gpu || data.device < 0);
    require(data.launch_frequency >= 0 && isfinite(data.launch_frequency));
    return true;
}

static void require_settings(const struct settings *settings)
{
    require(settings->threads >= 0 && settings->threads <= MAX_THREADS);
    require(settings->tolerance == 0 ||
            (settings->tolerance >= MIN_TOLERANCE && settings->tolerance <= MAX_TOLERANCE));
    require(settings->devices.numbers[0] >= 0 && settings->r_increment >= 0);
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

// The program's name, then a word for each line of the input. Each is allocated by itself, so that
// reading past its end is noticed.
struct words {
    int count;
    char *items[MAX_WORDS + 1];
};

static struct words words_of(struct span input)
{
    struct words words = {1, {copy_of(span_of("program"))}};
    while (!span_is_empty(input) && words.count < MAX_WORDS) {
        struct span word = {input.start, span_find(input, '\n')};
        words.items[words.count++] = copy_of(word);
        input.start = word.end + (word.end < input.end);
    }
    return words;
}

// Frees the words, and returns `accepted`.
static bool conclude(struct words *words, bool accepted, const struct starsift_error *error)
{
    if (!accepted) {
        require(error->status == STARSIFT_BAD_CALL);
        require_one_line(error->message);
    }
    for (int i = 0; i < words->count; i++)
        free(words->items[i]);
    return accepted;
}

// Here and below, no command is performed.
bool fuzz_command_line(struct span input)
{
    struct words words = words_of(input);
    struct options options;
    struct starsift_error error = {0};
    if (!options_parse(&options, words.count, words.items, &error))
        return conclude(&words, false, &error);
    if (!options.help && !options.version && !options.copyright)
        require_options(&options);
    options_free(&options);
    return conclude(&words, true, &error);
}

bool fuzz_server_command_line(struct span input)
{
    struct words words = words_of(input);
    struct request request;
    struct starsift_error error = {0};
    bool accepted = request_parse(&request, words.count, words.items, &error);
    if (accepted && !request.help && !request.version) {
        require(request.command >= 0 && request.command < SERVER_COMMAND_COUNT);
        require(request.operand_count >= (request.command == SERVER_STATUS ? 0 : 1));
        require(request.command != SERVER_COMPARE || request.operand_count == 2);
        for (int i = 0; i < request.operand_count; i++)
            require(request.operands[i]);
        require(request.tolerance >= 0 && request.tolerance <= MAX_FITNESS_TOLERANCE);
        require(request.task_minutes > 0 && request.core_gflops > 0);
    }
    return conclude(&words, accepted, &error);
}

// The values of --vary.
bool fuzz_sweep_request(struct span input)
{
    if (span_is_empty(input))
        return false;
    struct words words = words_of(input);
    int count = words.count > MAX_SWEEP_AXES ? MAX_SWEEP_AXES : words.count - 1;
    struct sweep sweep;
    struct starsift_error error = {0};
    if (!sweep_init(&sweep, plain_workunit(), (const char *const *)words.items + 1, count, &error))
        return conclude(&words, false, &error);
    size_t points = 1;
    for (int axis = 0; axis < count; axis++)
        points *= (size_t)sweep.axes[axis].count;
    require(points > 0 && points <= MAX_SETS && sweep.bundle.set_count == points);
    require_finite(sweep.bundle.sets, points * (size_t)sweep.bundle.free_count);
    sweep_free(&sweep);
    return conclude(&words, true, &error);
}
