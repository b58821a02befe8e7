#include "cli/options.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/commands.h"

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
    struct options *options = parser->fields;
    double *value = &options->values[options->source.value_count++];
    return (is_number(word, value) && isfinite(*value)) ||
           fail(parser->error, STARSIFT_BAD_CALL, "value %zu of -p is '%s', not a finite number",
                options->source.value_count, word);
}

static bool take_values(struct parser *parser, const char *attached)
{
    struct options *options = parser->fields;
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

static bool add_varied(struct options *options, struct starsift_error *error)
{
    if (options->varied_count == MAX_VARIED)
        return fail(error, STARSIFT_BAD_CALL, "a sweep varies one or two parameters, no more");
    options->varied[options->varied_count++] = options->last_varied;
    options->last_varied = NULL;
    return true;
}

static bool store(struct parser *parser, const struct option *option, const char *text)
{
    struct options *options = parser->fields;
    if (option->kind == OPTION_VALUES)
        return take_values(parser, text);
    options->has_seed |= option->kind == OPTION_SEED;
    if (option->kind == OPTION_SEED && options->command == COMMAND_DROP_IN)
        skip_further_seeds(parser);
    return option_store(option, text, options, parser->error) &&
           (!options->last_varied || add_varied(options, parser->error));
}

// The drop-in form has no operands, so the word was probably meant for a command.
static bool refuse_drop_in_operand(const char *word, struct starsift_error *error)
{
    if (command_named(&starsift_syntax, word) < 0 && file_exists(word))
        return fail(error, STARSIFT_BAD_CALL, "unknown command '%s'; did you mean 'run %s'?", word,
                    word);
    return refuse_command(&starsift_syntax, word, error);
}

// A result comes last. The others fill, in order, the places that -a and -s have left empty.
static bool place_operands(struct parser *parser, struct options *options)
{
    struct workunit_source *source = &options->source;
    if (options->command == COMMAND_VERIFY && parser->operand_count > 0)
        options->result_path = parser->operands[--parser->operand_count];
    for (int i = 0; i < parser->operand_count; i++) {
        if (!source->parameter_path)
            source->parameter_path = parser->operands[i];
        else if (!source->star_path && commands[options->command].takes_stars)
            source->star_path = parser->operands[i];
        else if (source->takes_survey && commands[options->command].takes_stars &&
                 source->more_star_count + 1 < MAX_FIELDS)
            source->more_star_paths[source->more_star_count++] = parser->operands[i];
        else
            return refuse_operand(parser, parser->operands[i]);
    }
    return true;
}

// The first fault on the line is the one to report, and a stray word may be the cause of others.
static bool read_words(struct parser *parser, struct options *options)
{
    bool parsed = parse_words(parser);
    if (options->command == COMMAND_DROP_IN && parser->operand_count > 0)
        return refuse_drop_in_operand(parser->operands[0], parser->error);
    return parsed && place_operands(parser, options);
}

bool options_parse(struct options *options, int argc, char **argv, struct starsift_error *error)
{
    int named = argc > 1 ? command_named(&starsift_syntax, argv[1]) : -1;
    *options = default_options(named < 0 ? COMMAND_DROP_IN : (enum command)named);
    struct parser parser = {.syntax = &starsift_syntax,
                            .command = (int)options->command,
                            .next = argv + (named < 0 ? 1 : 2),
                            .end = argv + argc,
                            .fields = options,
                            .store = store,
                            .error = error};
    if (read_words(&parser, options) && options_complete(options, argc > 1, error))
        return true;
    options_free(options);
    return false;
}

void options_free(struct options *options)
{
    free(options->values);
    *options = (struct options){0};
}
