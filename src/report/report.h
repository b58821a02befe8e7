// Every form in which results are given; docs/usage.md shows each. These only write to a stream:
// whoever flushes it finds out whether that worked.
#ifndef STARSIFT_REPORT_REPORT_H
#define STARSIFT_REPORT_REPORT_H

#include <stdint.h>
#include <stdio.h>

#include "input/workunit.h"
#include "run/run.h"

// A workunit whose sets are all evaluated.
struct report {
    const struct workunit *workunit;
    const struct results *results;
    struct run_summary summary;
    const struct warning_log *warnings; // for report_json alone

    // For report_separation alone.
    const double *memberships; // from run_memberships
    uint64_t seed;
};

// For people, and for programs.
void report_table(FILE *stream, const struct report *report);
void report_json(FILE *stream, const struct report *report);

// MilkyWay@home's formats.
void report_tags(FILE *stream, const struct report *report);
void report_search_answer(FILE *stream, const struct report *report); // needs a search file
void report_fitness(FILE *stream, const struct report *report);       // of the last set
void report_separation(FILE *stream, const struct report *report);

// A workunit as it was understood. It need not have stars.
void report_workunit(FILE *stream, const struct workunit *workunit);
void report_workunit_json(FILE *stream, const struct workunit *workunit,
                          const struct warning_log *warnings);

#endif
