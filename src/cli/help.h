// What --help, --version and --copyright print, on standard output.
#ifndef STARSIFT_CLI_HELP_H
#define STARSIFT_CLI_HELP_H

#include "cli/options.h"

void print_help(enum command command);
void print_version(void);
void print_copyright(void);

#endif
