// The command line, parsed and checked. docs/usage.md describes it.
#ifndef STARSIFT_CLI_OPTIONS_H
#define STARSIFT_CLI_OPTIONS_H

#include <stdint.h>

#include "cli/syntax.h"
#include "engine/settings.h"
#include "input/workunit.h"

enum command {
    COMMAND_DROP_IN, // no command word: MilkyWay@home's own command line
    COMMAND_RUN,
    COMMAND_INFO,
    COMMAND_SIMULATE,
    COMMAND_VERIFY,
    COMMAND_FIT,
    COMMAND_SAMPLE,
    COMMAND_SEPARATE,
    COMMAND_SWEEP,
    COMMAND_PLOT,
    COMMAND_COUNT,
};

enum { MAX_VARIED = 2 };

enum start { START_FROM_FILE, START_AT_RANDOM };

// Every file that a command reads or writes is named here, by a string that the options do not
// own. A host that maps names to other places changes a copy.
struct options {
    enum command command;
    bool help, version, copyright; // each replaces the command's work

    struct workunit_source source; // ready for workunit_load, the command's defaults included
    struct settings settings;
    double checkpoint_interval; // seconds

    bool json, verbose;
    const char *answer_path;  // NULL without a search file
    const char *fitness_path; // NULL without -t
    const char *output_path;  // -o; never NULL for simulate
    const char *result_path;  // --result, or the result to verify; otherwise NULL
    uint64_t seed;            // 0 unless given
    bool has_seed;
    int count; // stars to simulate, from 1 to MAX_STARS

    // For verify.
    double fitness_tolerance;
    int sample_size; // 0: every set
    bool no_sets;    // the job had none, so the workunit's own values are the set

    // For fit and sample.
    enum start start;
    int start_count;             // 0 unless given
    int climb_version;           // 0 unless given
    int stream_count;            // negative unless given
    double time_limit;           // seconds; 0 unless given
    const char *parameters_path; // --write-params, or NULL
    int wanted_draws;            // 0 unless given
    const char *priors;          // NULL unless given
    const char *tracks_path;     // likewise
    const char *galstreams_path; // likewise

    // For separate, sweep and plot.
    const char *table_path, *picture_path; // CSV and SVG; NULL unless given
    const char *title;                     // NULL unless given
    const char *varied[MAX_VARIED];        // each --vary, in order
    int varied_count;
    const char *last_varied; // on its way into that list
    double cell_size;        // kpc; 0 unless given

    int announced_values; // -np; negative unless given
    double *values;       // owns source.values; NULL without -p
};

// Every option, once: the parser and the help both read this table.
extern const struct syntax starsift_syntax;

// Before any word is read, and after the last.
struct options default_options(enum command command);
bool options_complete(struct options *options, bool has_arguments, struct starsift_error *error);

// On failure nothing is left to free.
bool options_parse(struct options *options, int argc, char **argv, struct starsift_error *error);
void options_free(struct options *options);

#endif
