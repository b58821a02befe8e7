// The parts of a program's help that follow from its syntax.
#include <stdio.h>
#include <string.h>

#include "cli/syntax/syntax.h"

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
