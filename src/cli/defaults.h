// What the command line leaves unsaid, and the rules that span several options.
#ifndef STARSIFT_CLI_DEFAULTS_H
#define STARSIFT_CLI_DEFAULTS_H

#include "cli/options.h"

// Before any word is read.
struct options default_options(enum command command);

// After the last.
bool options_complete(struct options *options, bool has_arguments, struct starsift_error *error);

#endif
