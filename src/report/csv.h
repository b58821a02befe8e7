// Tables as CSV with one line of headings; docs/pictures.md lists the columns. These only write to
// a stream: whoever flushes it finds out whether that worked.
#ifndef STARSIFT_REPORT_CSV_H
#define STARSIFT_REPORT_CSV_H

#include <stdio.h>

#include "plot/sweep.h"
#include "plot/wedge_map.h"

// `memberships` is from run_memberships.
void csv_memberships(FILE *stream, const struct workunit *workunit, const double *memberships);
void csv_sweep(FILE *stream, const struct sweep *sweep, const struct results *results);
void csv_wedge_map(FILE *stream, const struct wedge_map *map);

#endif
