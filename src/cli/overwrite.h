// Keeps a slip on the command line from destroying an input or an output.
#ifndef STARSIFT_CLI_OVERWRITE_H
#define STARSIFT_CLI_OVERWRITE_H

#include "input/workunit.h"

// Whether two paths, however spelt, name one file. It need not exist yet.
bool same_output(const char *one, const char *other);

// Fails if `output` is, by any name, one of the source's files.
bool check_spares_inputs(const char *output, const struct workunit_source *source,
                         struct starsift_error *error);

#endif
