// The forms in which a fit is given; docs/fit.md shows each. These only write to a stream.
#ifndef STARSIFT_REPORT_FIT_REPORT_H
#define STARSIFT_REPORT_FIT_REPORT_H

#include <stdio.h>

#include "fit/fit.h"

void report_fit_table(FILE *stream, const struct fit_result *fit);
void report_fit_json(FILE *stream, const struct fit_result *fit,
                     const struct warning_log *warnings);

// A Lua parameter file with these values, and the workunit's model, bounds, free parameters and
// areas. `star_path` may be NULL.
void report_lua_workunit(FILE *stream, const struct workunit *workunit,
                         const union parameters *values, const char *star_path);

// Comments for the top of such a file.
void report_lua_warnings(FILE *stream, const struct warning_log *warnings);

#endif
