// What the command line leaves unsaid, and the rules that span several options.
#include <string.h>

#include "base/file.h"
#include "boinc/client/client.h"
#include "cli/commands.h"
#include "input/text.h"
#include "result/result.h"

// MilkyWay@home's names.
static const char default_parameter_path[] = "astronomy_parameters.txt";
static const char default_star_path[] = "stars.txt";
static const char default_search_path[] = "search_parameters.txt";
static const char answer_path[] = "out";

static bool evaluates(enum command command)
{
    return command == COMMAND_DROP_IN || command == COMMAND_RUN;
}

struct options default_options(enum command command)
{
    bool needs_stars =
        command != COMMAND_INFO && command != COMMAND_SIMULATE && command != COMMAND_VERIFY;
    return (struct options){
        .command = command,
        .source.default_star_path = needs_stars ? default_star_path : NULL,
        .source.needs_stars = needs_stars,
        .source.takes_survey = commands[command].perform_survey != NULL,
        .source.skips_stars = command == COMMAND_SIMULATE,
        .source.keeps_catalogue = command == COMMAND_SEPARATE,
        .source.default_star_choice =
            command == COMMAND_FIT || command == COMMAND_SAMPLE ? STARS_FOR_FIT : STARS_AS_GIVEN,
        .settings.checkpoint_directory = "checkpoints",
        .checkpoint_interval = 60,
        .fitness_tolerance = DEFAULT_FITNESS_TOLERANCE,
        .stream_count = -1,
        .announced_values = -1,
    };
}

static bool refuse_without(const struct options *options, const char *missing,
                           struct starsift_error *error)
{
    const struct usage *usage = &commands[options->command].usage;
    return fail(error, STARSIFT_BAD_CALL, "%s is missing; usage: starsift %s %s", missing,
                usage->name, usage->synopsis);
}

static bool complete_workunit(struct options *options, struct starsift_error *error)
{
    if (options->source.parameter_path)
        return true;
    options->source.parameter_path = default_parameter_path;
    return options->command == COMMAND_DROP_IN || file_exists(default_parameter_path) ||
           refuse_without(options, "the workunit", error);
}

static bool check_values(const struct options *options, struct starsift_error *error)
{
    size_t count = options->source.value_count;
    int announced = options->announced_values;
    if (announced >= 0 && (size_t)announced != count)
        return fail(error, STARSIFT_BAD_CALL, "-np announces %d values, but -p gives %zu",
                    announced, count);
    if (options->values && count == 0 && announced < 0)
        return fail(error, STARSIFT_BAD_CALL, "-p needs the values of at least one set");
    return true;
}

static bool complete_sets(struct options *options, struct starsift_error *error)
{
    struct workunit_source *source = &options->source;
    int origins =
        (options->values != NULL) + (source->sets_path != NULL) + (source->search_path != NULL);
    if (origins > 1)
        return fail(error, STARSIFT_BAD_CALL, "give only one of -p, --sets, --search-parameters");
    if (origins == 0 && options->command == COMMAND_DROP_IN && file_exists(default_search_path))
        source->search_path = default_search_path;
    if (source->search_path && evaluates(options->command))
        options->answer_path = answer_path;
    if (source->value_count)
        source->values = options->values;
    return check_values(options, error);
}

static bool check_simulation(const struct options *options, struct starsift_error *error)
{
    if (options->command != COMMAND_SIMULATE)
        return true;
    if (!options->count)
        return refuse_without(options, "--count", error);
    return options->output_path || refuse_without(options, "-o", error);
}

static bool has_ending(const char *path, const char *ending)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && span_is(span_of(dot), ending);
}

static bool check_analysis(const struct options *options, struct starsift_error *error)
{
    const char *table = options->table_path, *picture = options->picture_path;
    if (options->command == COMMAND_SWEEP && options->varied_count == 0)
        return refuse_without(options, "--vary", error);
    if (options->command == COMMAND_PLOT && !picture)
        return refuse_without(options, "-o", error);
    if (has_ending(table, ".svg"))
        return fail(error, STARSIFT_BAD_CALL, "%s: would hold CSV%s", table,
                    options->command == COMMAND_SWEEP ? "; --svg names the picture" : "");
    if (has_ending(picture, ".png") || has_ending(picture, ".pdf"))
        return fail(error, STARSIFT_BAD_CALL,
                    "%s: would hold SVG; a program such as rsvg-convert makes other formats of it",
                    picture);
    return true;
}

bool options_complete(struct options *options, bool has_arguments, struct starsift_error *error)
{
    if (!has_arguments && !file_exists(default_parameter_path) && !client_is_present())
        options->help = true;
    if (options->help || options->version || options->copyright)
        return true;
    return complete_workunit(options, error) && complete_sets(options, error) &&
           check_simulation(options, error) && check_analysis(options, error);
}
