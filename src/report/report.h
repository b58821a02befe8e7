// Every form in which results are given; docs/usage.md and docs/fit.md show each. These only write
// to a stream: whoever flushes it finds out whether that worked.
#ifndef STARSIFT_REPORT_REPORT_H
#define STARSIFT_REPORT_REPORT_H

#include <stdint.h>
#include <stdio.h>

#include "input/workunit.h"
#include "model/observables.h"
#include "report/json.h"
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

struct fit_result;

// Those that its result deserves, however it ended. They come before the reports.
void report_fit_warnings(const struct warnings *warnings, const struct fit_result *fit);

void report_fit_table(FILE *stream, const struct fit_result *fit);
void report_fit_streams(FILE *stream, const struct fit_result *fit,
                        const struct warning_log *warnings); // as ECSV
void report_fit_json(FILE *stream, const struct fit_result *fit,
                     const struct warning_log *warnings);

struct sample_result;

void report_sample_table(FILE *stream, const struct sample_result *sample);
void report_sample_json(FILE *stream, const struct sample_result *sample,
                        const struct warning_log *warnings);

// These need one that has converged.
void report_sample_streams(FILE *stream, const struct sample_result *sample,
                           const struct warning_log *warnings);             // as ECSV
void report_sample_draws(FILE *stream, const struct sample_result *sample); // as CSV

// A Lua parameter file with these values, and the workunit's model, bounds, free parameters and
// areas. `star_path` may be NULL.
void report_lua_workunit(FILE *stream, const struct workunit *workunit,
                         const union parameters *values, const char *star_path);

// In quotes, and staying text whatever its bytes are.
void report_lua_string(FILE *stream, const char *text);

// Comments for the top of such a file.
void report_lua_warnings(FILE *stream, const struct warning_log *warnings);

struct sweep;
struct wedge_map;

// CSV with one line of headings; docs/pictures.md lists the columns.
// `memberships` is from run_memberships, and the workunit must have kept its catalogue.
void csv_memberships(FILE *stream, const struct workunit *workunit, const double *memberships);
void csv_sweep(FILE *stream, const struct sweep *sweep, const struct results *results);
void csv_wedge_map(FILE *stream, const struct wedge_map *map);

struct stream_row {
    struct observables values, errors; // NaN leaves a cell empty
    struct observables lower, upper;   // of a sample alone
    const char *note;
};

#define ECSV_OPENING "# %ECSV 1.0\n# ---\n# delimiter: ','\n# datatype:\n"

// The last line of an ECSV heading.
void ecsv_meta(FILE *stream, const struct warning_log *warnings);

void ecsv_streams(FILE *stream, const struct stream_row *rows, int count, bool is_sample,
                  const struct warning_log *warnings);

// Why it may be no stream at all; otherwise empty.
const char *stream_remark(const struct observables *stream);

extern const char *const fit_ending_names[], *const sample_ending_names[]; // as JSON has them

// "starsift 0.2.0 Linux x86_64"
extern const char application_description[];

// Each writes one labelled line of ASCII.
void describe_model(FILE *stream, const struct model *model);
void describe_stars(FILE *stream, const struct problem *problem);
void describe_method(FILE *stream, const struct run_summary *summary);

// Adds the model's name and flags to an open object.
void describe_model_json(struct json *json, const struct model *model);

struct goodness;

// The first writes nothing if there is no p-value.
void describe_goodness(FILE *stream, const struct goodness *goodness, const char *cell_unit);
void describe_goodness_json(struct json *json, const struct goodness *goodness);

// Of whatever makes its errors, or a sample's intervals, mislead.
void warn_of_best_fit(const struct warnings *warnings, struct flaw flaw,
                      const struct goodness *goodness);

// The ending of a noun that follows this count.
static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

#endif
