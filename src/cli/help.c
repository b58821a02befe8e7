#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/option_table.h"
#include "report/describe.h"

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

static void print_usage(const struct command_entry *command)
{
    printf("  starsift %s%s%s\n      %s\n", command->name, *command->name ? " " : "",
           command->synopsis, command->summary);
}

static void print_overview(void)
{
    puts("starsift scores a model of the Milky Way's halo against one stripe of stars.\n\nUsage:");
    for (enum command command = COMMAND_RUN; command < COMMAND_COUNT; command++)
        print_usage(&commands[command]);
    print_usage(&commands[COMMAND_DROP_IN]);
    puts("\nEach command has its own --help. These options serve run and the last form.");
}

void print_help(enum command command)
{
    if (command == COMMAND_DROP_IN) {
        print_overview();
    } else {
        puts("Usage:");
        print_usage(&commands[command]);
    }
    for (const struct option_group *group = option_groups; group->title; group++) {
        if (!option_group_serves(group, command))
            continue;
        printf("\n%s:\n", group->title);
        for (const struct option *option = group->options; option->name; option++)
            print_option(option);
    }
}

void print_version(void)
{
    puts(application_description);
}

void print_copyright(void)
{
    print_version();
    puts("Copyright (c) 2026 The starsift authors. MIT licence; there is no warranty.\n"
         "Includes Lua (Lua.org, PUC-Rio; MIT) and xxHash (Yann Collet; BSD 2-Clause).\n"
         "The model is MilkyWay@home's: Cole et al. 2008 and Weiss et al. 2018.\n"
         "starsift is independent of MilkyWay@home.");
}
