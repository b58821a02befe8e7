#include "cli/options.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/defaults.h"
#include "cli/option_table.h"
#include "result/claim.h"

enum { MAX_OPERANDS = 3 }; // the workunit, the stars and a result

struct parser {
    struct options *options;
    char **next, **end; // the words still to read
    int operand_count;
    const char *operands[MAX_OPERANDS];
    struct starsift_error *error;
};

// An option as it was typed: a letter, or a name that may have "=value" after it.
struct spelling {
    const char *dashes;
    const char *name;
    int length;
};

static bool is_spelt(const struct option *option, struct spelling spelling)
{
    size_t length = (size_t)spelling.length;
    if (length == 1 && strcmp(spelling.dashes, "-") == 0)
        return option->letter == spelling.name[0];
    return strlen(option->name) == length && memcmp(option->name, spelling.name, length) == 0;
}

static const struct option *option_find(enum command command, struct spelling spelling)
{
    for (const struct option_group *group = option_groups; group->title; group++)
        for (const struct option *option = group->options; option->name; option++)
            if (option_group_serves(group, command) && is_spelt(option, spelling))
                return option;
    return NULL;
}

static const char *nearest_option(enum command command, struct spelling spelling)
{
    char word[64];
    snprintf(word, sizeof word, "%.*s", spelling.length, spelling.name);
    for (const struct option_group *group = option_groups; group->title; group++)
        for (const struct option *option = group->options; option->name; option++)
            if (option_group_serves(group, command) && is_slip_or_short_for(word, option->name))
                return option->name;
    return NULL;
}

static bool refuse_option(const struct parser *parser, struct spelling spelling)
{
    for (enum command other = COMMAND_RUN; other < COMMAND_COUNT; other++)
        if (option_find(other, spelling))
            return fail(parser->error, STARSIFT_BAD_CALL,
                        "%s%.*s does not apply here; it is an option of 'starsift %s'",
                        spelling.dashes, spelling.length, spelling.name, commands[other].name);
    const char *nearest = nearest_option(parser->options->command, spelling);
    if (nearest)
        return fail(parser->error, STARSIFT_BAD_CALL, "unknown option %s%.*s; did you mean --%s?",
                    spelling.dashes, spelling.length, spelling.name, nearest);
    return fail(parser->error, STARSIFT_BAD_CALL, "unknown option %s%.*s; --help lists them all",
                spelling.dashes, spelling.length, spelling.name);
}

static bool is_number(const char *word, double *value)
{
    char *end = NULL;
    *value = strtod(word, &end);
    return end != word && !*end;
}

// A number, or a slip for one such as "0,5"; but not the next option, nor a file like "19.lua".
static bool is_meant_as_number(const char *word)
{
    double value = 0;
    return is_number(word, &value) ||
           (isdigit((unsigned char)word[strspn(word, "+-.")]) && !file_exists(word));
}

static bool add_value(struct parser *parser, const char *word)
{
    struct options *options = parser->options;
    double *value = &options->values[options->source.value_count++];
    return (is_number(word, value) && isfinite(*value)) ||
           fail(parser->error, STARSIFT_BAD_CALL, "value %zu of -p is '%s', not a finite number",
                options->source.value_count, word);
}

static bool take_values(struct parser *parser, const char *attached)
{
    struct options *options = parser->options;
    if (options->values)
        return fail(parser->error, STARSIFT_BAD_CALL, "-p is given twice; one takes every set");
    size_t most = 1 + (size_t)(parser->end - parser->next);
    options->values = allocate(most, sizeof(double), parser->error);
    if (!options->values || (attached && !add_value(parser, attached)))
        return false;
    while (parser->next < parser->end && is_meant_as_number(*parser->next))
        if (!add_value(parser, *parser->next++))
            return false;
    return true;
}

// MilkyWay@home's server may send a seed for each set of a bundle. One is enough.
static void skip_further_seeds(struct parser *parser)
{
    double seed = 0;
    while (parser->next < parser->end && is_number(*parser->next, &seed))
        parser->next++;
}

// `attached` is a value that came in the same word, or NULL.
static bool take_option(struct parser *parser, const struct option *option, const char *attached)
{
    if (option->kind == OPTION_VALUES)
        return take_values(parser, attached);
    if (attached && !option_takes_value(option))
        return fail(parser->error, STARSIFT_BAD_CALL, "--%s takes no value", option->name);

    const char *text = attached;
    if (!attached && option_takes_value(option)) {
        if (parser->next == parser->end || strncmp(*parser->next, "--", 2) == 0)
            return fail(parser->error, STARSIFT_BAD_CALL, "%s%s needs a value: %s",
                        option_dashes(option), option->name, option_value_text(option).text);
        text = *parser->next++;
    }
    if (option->kind == OPTION_SEED && parser->options->command == COMMAND_DROP_IN)
        skip_further_seeds(parser);
    return option_store(option, text, parser->options, parser->error);
}

static struct spelling long_spelling(const char *dashes, const char *word)
{
    const char *name = word + strlen(dashes);
    return (struct spelling){dashes, name, (int)strcspn(name, "=")};
}

static bool parse_name(struct parser *parser, struct spelling spelling)
{
    const struct option *option = option_find(parser->options->command, spelling);
    if (!option)
        return refuse_option(parser, spelling);
    const char *rest = spelling.name + spelling.length;
    return take_option(parser, option, *rest ? rest + 1 : NULL);
}

// As in -fy, -d1 or -fa FILE.
static bool parse_letters(struct parser *parser, const char *letters)
{
    for (; *letters; letters++) {
        struct spelling spelling = {"-", letters, 1};
        const struct option *option = option_find(parser->options->command, spelling);
        if (!option)
            return refuse_option(parser, spelling);
        const char *rest = letters + 1;
        if (*rest == '=')
            return take_option(parser, option, rest + 1);
        if (option_takes_value(option))
            return take_option(parser, option, *rest ? rest : NULL);
        if (!take_option(parser, option, NULL))
            return false;
    }
    return true;
}

// A whole name after one dash is taken as that name: -np must be, and -sets is not "-s ets".
static bool parse_option(struct parser *parser, const char *word)
{
    if (word[1] == '-')
        return parse_name(parser, long_spelling("--", word));
    struct spelling whole = long_spelling("-", word);
    if (option_find(parser->options->command, whole))
        return parse_name(parser, whole);
    return parse_letters(parser, word + 1);
}

static enum command command_named(const char *word)
{
    for (enum command command = COMMAND_RUN; command < COMMAND_COUNT; command++)
        if (strcmp(word, commands[command].name) == 0)
            return command;
    return COMMAND_DROP_IN;
}

// The drop-in form has no operands, so the word was probably meant for a command.
static bool refuse_command(const char *word, struct starsift_error *error)
{
    if (command_named(word) != COMMAND_DROP_IN)
        return fail(error, STARSIFT_BAD_CALL, "the command '%s' must come first", word);
    if (file_exists(word))
        return fail(error, STARSIFT_BAD_CALL, "unknown command '%s'; did you mean 'run %s'?", word,
                    word);
    for (enum command command = COMMAND_RUN; command < COMMAND_COUNT; command++)
        if (is_slip_or_short_for(word, commands[command].name))
            return fail(error, STARSIFT_BAD_CALL, "unknown command '%s'; did you mean '%s'?", word,
                        commands[command].name);
    return fail(error, STARSIFT_BAD_CALL, "unknown command '%s'; --help lists them all", word);
}

static bool refuse_operand(const struct parser *parser, const char *word)
{
    const struct command_entry *command = &commands[parser->options->command];
    return fail(parser->error, STARSIFT_BAD_CALL, "unexpected argument '%s'; usage: starsift %s %s",
                word, command->name, command->synopsis);
}

static bool add_operand(struct parser *parser, const char *word)
{
    if (parser->options->command == COMMAND_DROP_IN)
        return refuse_command(word, parser->error);
    if (parser->operand_count == MAX_OPERANDS)
        return refuse_operand(parser, word);
    parser->operands[parser->operand_count++] = word;
    return true;
}

// A result comes last. The others fill, in order, the places that -a and -s have left empty.
static bool place_operands(struct parser *parser)
{
    struct workunit_source *source = &parser->options->source;
    if (parser->options->command == COMMAND_VERIFY && parser->operand_count > 0)
        parser->options->result_path = parser->operands[--parser->operand_count];
    for (int i = 0; i < parser->operand_count; i++) {
        if (!source->parameter_path)
            source->parameter_path = parser->operands[i];
        else if (!source->star_path && commands[parser->options->command].takes_stars)
            source->star_path = parser->operands[i];
        else
            return refuse_operand(parser, parser->operands[i]);
    }
    return true;
}

static bool parse_words(struct parser *parser)
{
    bool options_ended = false;
    while (parser->next < parser->end) {
        const char *word = *parser->next++;
        bool is_option = !options_ended && word[0] == '-' && word[1];
        if (is_option && strcmp(word, "--") == 0)
            options_ended = true;
        else if (!(is_option ? parse_option(parser, word) : add_operand(parser, word)))
            return false;
    }
    return place_operands(parser);
}

bool options_parse(struct options *options, int argc, char **argv, struct starsift_error *error)
{
    *options = default_options(argc > 1 ? command_named(argv[1]) : COMMAND_DROP_IN);
    options->fitness_tolerance = DEFAULT_FITNESS_TOLERANCE;
    struct parser parser = {
        .options = options, .next = argv + 1, .end = argv + argc, .error = error};
    if (options->command != COMMAND_DROP_IN)
        parser.next++;
    if (parse_words(&parser) && options_complete(options, argc > 1, error))
        return true;
    options_free(options);
    return false;
}

void options_free(struct options *options)
{
    free(options->values);
    *options = (struct options){0};
}
