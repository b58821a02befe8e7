#include "cli/syntax/parser.h"

#include <stdio.h>
#include <string.h>

#include "base/spelling.h"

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

static const struct option *option_find(const struct syntax *syntax, int command,
                                        struct spelling spelling)
{
    for (const struct option_group *group = syntax->groups; group->title; group++)
        for (const struct option *option = group->options; option->name; option++)
            if (option_group_serves(group, command) && is_spelt(option, spelling))
                return option;
    return NULL;
}

static const char *nearest_option(const struct syntax *syntax, int command,
                                  struct spelling spelling)
{
    char word[64];
    snprintf(word, sizeof word, "%.*s", spelling.length, spelling.name);
    for (const struct option_group *group = syntax->groups; group->title; group++)
        for (const struct option *option = group->options; option->name; option++)
            if (option_group_serves(group, command) && is_slip_or_short_for(word, option->name))
                return option->name;
    return NULL;
}

static bool refuse_option(const struct parser *parser, struct spelling spelling)
{
    const struct syntax *syntax = parser->syntax;
    for (int other = 0; other < syntax->command_count; other++)
        if (*syntax->usage(other)->name && option_find(syntax, other, spelling))
            return fail(parser->error, STARSIFT_BAD_CALL,
                        "%s%.*s does not apply here; it is an option of '%s %s'", spelling.dashes,
                        spelling.length, spelling.name, syntax->program,
                        syntax->usage(other)->name);
    const char *nearest = nearest_option(syntax, parser->command, spelling);
    if (nearest)
        return fail(parser->error, STARSIFT_BAD_CALL, "unknown option %s%.*s; did you mean --%s?",
                    spelling.dashes, spelling.length, spelling.name, nearest);
    return fail(parser->error, STARSIFT_BAD_CALL, "unknown option %s%.*s; --help lists them all",
                spelling.dashes, spelling.length, spelling.name);
}

// `attached` is a value that came in the same word, or NULL.
static bool take_option(struct parser *parser, const struct option *option, const char *attached)
{
    if (attached && !option_takes_value(option))
        return fail(parser->error, STARSIFT_BAD_CALL, "--%s takes no value", option->name);

    const char *text = attached;
    if (!attached && option_takes_value(option) && option->kind != OPTION_VALUES) {
        if (parser->next == parser->end || strncmp(*parser->next, "--", 2) == 0)
            return fail(parser->error, STARSIFT_BAD_CALL, "%s%s needs a value: %s",
                        option_dashes(option), option->name, option_value_text(option).text);
        text = *parser->next++;
    }
    return parser->store ? parser->store(parser, option, text)
                         : option_store(option, text, parser->fields, parser->error);
}

static struct spelling long_spelling(const char *dashes, const char *word)
{
    const char *name = word + strlen(dashes);
    return (struct spelling){dashes, name, (int)strcspn(name, "=")};
}

static bool parse_name(struct parser *parser, struct spelling spelling)
{
    const struct option *option = option_find(parser->syntax, parser->command, spelling);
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
        const struct option *option = option_find(parser->syntax, parser->command, spelling);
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
    if (option_find(parser->syntax, parser->command, whole))
        return parse_name(parser, whole);
    return parse_letters(parser, word + 1);
}

bool refuse_operand(const struct parser *parser, const char *word)
{
    const struct usage *usage = parser->syntax->usage(parser->command);
    return fail(parser->error, STARSIFT_BAD_CALL, "unexpected argument '%s'; usage: %s %s %s", word,
                parser->syntax->program, usage->name, usage->synopsis);
}

static bool add_operand(struct parser *parser, const char *word)
{
    if (parser->operand_count == MAX_OPERANDS)
        return refuse_operand(parser, word);
    parser->operands[parser->operand_count++] = word;
    return true;
}

bool parse_words(struct parser *parser)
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
    return true;
}

int command_named(const struct syntax *syntax, const char *word)
{
    for (int command = 0; *word && command < syntax->command_count; command++)
        if (strcmp(word, syntax->usage(command)->name) == 0)
            return command;
    return -1;
}

bool refuse_command(const struct syntax *syntax, const char *word, struct starsift_error *error)
{
    if (command_named(syntax, word) >= 0)
        return fail(error, STARSIFT_BAD_CALL, "the command '%s' must come first", word);
    for (int command = 0; command < syntax->command_count; command++) {
        const char *name = syntax->usage(command)->name;
        if (*name && is_slip_or_short_for(word, name))
            return fail(error, STARSIFT_BAD_CALL, "unknown command '%s'; did you mean '%s'?", word,
                        name);
    }
    return fail(error, STARSIFT_BAD_CALL, "unknown command '%s'; --help lists them all", word);
}
