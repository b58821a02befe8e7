#include "cli/syntax.h"

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "gpu/gpu.h"

static bool option_group_serves(const struct option_group *group, int command)
{
    return (group->commands >> command) & 1U;
}

static bool option_takes_value(const struct option *option)
{
    return option->value_name || option->choices;
}

// "a|b|c" for an option with choices, otherwise its value's name.
struct option_value_text {
    char text[64];
};

// The server writes -np with one dash, so that is how it is shown.
static const char *option_dashes(const struct option *option)
{
    return strcmp(option->name, "np") == 0 || option->kind == OPTION_VALUES ? "-" : "--";
}

static struct option_value_text option_value_text(const struct option *option)
{
    struct option_value_text value = {""};
    if (option->value_name)
        snprintf(value.text, sizeof value.text, "%s", option->value_name);
    for (const char *const *choice = option->choices; choice && *choice; choice++) {
        size_t used = strlen(value.text);
        snprintf(value.text + used, sizeof value.text - used, "%s%s", used ? "|" : "", *choice);
    }
    return value;
}

static bool refuse(const struct option *option, const char *wanted, const char *text,
                   struct starsift_error *error)
{
    return fail(error, STARSIFT_BAD_CALL, "%s%s takes %s, not '%s'", option_dashes(option),
                option->name, wanted, text);
}

static bool read_choice(const struct option *option, const char *text, int *index,
                        struct starsift_error *error)
{
    for (int i = 0; option->choices[i]; i++) {
        if (strcmp(option->choices[i], text) == 0) {
            *index = i;
            return true;
        }
    }
    return refuse(option, option_value_text(option).text, text, error);
}

static bool read_text(const struct option *option, const char *text, const char **value,
                      struct starsift_error *error)
{
    int index = 0;
    if (option->choices && !read_choice(option, text, &index, error))
        return false;
    *value = text;
    return *text || refuse(option, "a name", text, error);
}

static bool read_number(const struct option *option, const char *text, double *value,
                        struct starsift_error *error)
{
    bool whole = option->kind == OPTION_INTEGER;
    char *end = NULL;
    *value = strtod(text, &end);
    if (end != text && !*end && *value >= option->min && *value <= option->max &&
        (!whole || *value == floor(*value)))
        return true;
    char wanted[80];
    snprintf(wanted, sizeof wanted, "a %snumber from %.10g to %.10g", whole ? "whole " : "",
             option->min, option->max);
    return refuse(option, wanted, text, error);
}

static bool read_integer(const struct option *option, const char *text, int *value,
                         struct starsift_error *error)
{
    double number = 0;
    if (!read_number(option, text, &number, error))
        return false;
    *value = (int)number;
    return true;
}

static bool read_gpus(const struct option *option, const char *text, struct gpu_list *list,
                      struct starsift_error *error)
{
    *list = (struct gpu_list){.is_all = strcmp(text, "all") == 0};
    for (const char *at = text; !list->is_all;) {
        char *end = NULL;
        double number = strtod(at, &end);
        if (end == at || (*end && *end != ',') || list->count == MAX_LISTED_GPUS ||
            !(number >= option->min && number <= option->max) || number != floor(number))
            return refuse(option, "a GPU's number, up to 16 with commas between, or 'all'", text,
                          error);
        list->numbers[list->count++] = (int)number;
        if (!*end)
            break;
        at = end + 1;
    }
    return true;
}

// A negative seed, which MilkyWay@home allows, wraps round.
static bool read_seed(const struct option *option, const char *text, uint64_t *value,
                      struct starsift_error *error)
{
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return (end != text && !*end && errno == 0) ||
           refuse(option, "a whole number that fits in 64 bits", text, error);
}

bool option_store(const struct option *option, const char *text, void *fields,
                  struct starsift_error *error)
{
    void *field = (char *)fields + option->field;
    switch (option->kind) {
    case OPTION_SWITCH:
        *(bool *)field = true;
        break;
    case OPTION_PRESET:
        *(int *)field = option->preset;
        break;
    case OPTION_FILE:
        *(const char **)field = option->file;
        break;
    case OPTION_TEXT:
        return read_text(option, text, field, error);
    case OPTION_CHOICE:
        return read_choice(option, text, field, error);
    case OPTION_INTEGER:
        return read_integer(option, text, field, error);
    case OPTION_REAL:
        return read_number(option, text, field, error);
    case OPTION_GPUS:
        return read_gpus(option, text, field, error);
    case OPTION_SEED:
        return read_seed(option, text, field, error);
    case OPTION_VALUES:
    case OPTION_IGNORED:
        break;
    }
    return true;
}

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

enum { HELP_COLUMN = 30, LINE_WIDTH = 80 };

// Starts from `column`, and keeps to the right of HELP_COLUMN.
static void print_wrapped(const char *text, int column)
{
    bool overlaps = column >= HELP_COLUMN;
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (overlaps || column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
            overlaps = false;
        }
        int gap = column < HELP_COLUMN ? HELP_COLUMN + 1 - column : 1;
        column += printf("%*s%.*s", gap, "", length, text);
        text += length + (text[length] == ' ');
    }
}

static void print_option(const struct option *option)
{
    const char *dashes = option_dashes(option);
    int column = printf("  ");
    if (strcmp(dashes, "--") == 0)
        column += option->letter ? printf("-%c, ", option->letter) : printf("    ");
    column += printf("%s%s", dashes, option->name);
    if (option_takes_value(option))
        column += printf(" %s", option_value_text(option).text);
    if (option->help)
        print_wrapped(option->help, column);
    putchar('\n');
}

void print_usage(const struct syntax *syntax, int command)
{
    const struct usage *usage = syntax->usage(command);
    printf("  %s %s%s%s\n      %s\n", syntax->program, usage->name, *usage->name ? " " : "",
           usage->synopsis, usage->summary);
}

void print_options(const struct syntax *syntax, int command)
{
    for (const struct option_group *group = syntax->groups; group->title; group++) {
        if (!option_group_serves(group, command))
            continue;
        printf("\n%s:\n", group->title);
        for (const struct option *option = group->options; option->name; option++)
            print_option(option);
    }
}
