// Every option, once: the parser and the help both read this table.
#ifndef STARSIFT_CLI_OPTION_TABLE_H
#define STARSIFT_CLI_OPTION_TABLE_H

#include "cli/syntax.h"

extern const struct syntax starsift_syntax;

#endif
