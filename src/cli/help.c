#include "cli/help.h"

#include <stdio.h>

#include "cli/option_table.h"
#include "report/report.h"

static void print_overview(void)
{
    puts("starsift scores or fits a model of the Milky Way's halo on one stripe of "
         "stars.\n\nUsage:");
    for (int command = COMMAND_RUN; command < COMMAND_COUNT; command++)
        print_usage(&starsift_syntax, command);
    print_usage(&starsift_syntax, COMMAND_DROP_IN);
    puts("\nEach command has its own --help. These options serve run and the last form.");
}

void print_help(enum command command)
{
    if (command == COMMAND_DROP_IN) {
        print_overview();
    } else {
        puts("Usage:");
        print_usage(&starsift_syntax, (int)command);
    }
    print_options(&starsift_syntax, (int)command);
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
