// Files in, one checked workunit out. docs/formats.md describes the files and their limits.
#ifndef STARSIFT_INPUT_WORKUNIT_H
#define STARSIFT_INPUT_WORKUNIT_H

#include <stdint.h>

#include "input/catalogue.h"
#include "input/survey_input.h"
#include "model/bundle.h"
#include "model/parameters.h"
#include "model/problem.h"

enum {
    MAX_STEPS = 32768, // on one axis; so an area's rays can be counted in 32 bits
    MAX_STARS = 20000000,
};

// For a host whose names for files are not their paths. It resolves the others beforehand, but the
// stars' name is known only once the parameter file has been read.
struct star_resolver {
    // Points `name` at the file's path, which the host keeps.
    bool (*resolve)(void *context, const char **name, struct starsift_error *error);
    void *context;
    const char *parameter_name; // what `parameter_path` was resolved from
};

// Where a workunit comes from. Anything but the parameter file may be NULL or zero.
struct workunit_source {
    const char *parameter_path;
    const char *star_path;         // wins over the file's `stars`
    const char *default_star_path; // used when neither names one
    bool needs_stars;              // otherwise only `star_path` must exist
    bool skips_stars;              // read none, whatever is named
    bool is_only_shown;            // so its areas are taken as written, and need make no problem
    bool defers_stars;             // read them, but leave workunit_take_stars to the caller
    bool keeps_catalogue;          // of a star file; not of `star_table`
    struct star_resolver star_resolver;

    // Whether the file may be a survey; and the star files of its fields after the first.
    bool takes_survey;
    int more_star_count;
    const char *more_star_paths[MAX_FIELDS];
    const struct starsift_table *more_star_tables[MAX_FIELDS]; // each as `star_table`

    // Flags, which win over the file.
    const char *model_name;
    const char *columns; // of the star file, as --columns has them
    bool modfit, broken_power_law;
    enum star_choice star_choice;

    enum star_choice default_star_choice; // if neither a flag nor the file chooses

    // At most one source of parameter sets.
    const char *sets_path;
    const char *search_path;
    const double *values; // those after -p
    size_t value_count;

    // Files that are in memory already. Their paths are then only names, for messages.
    struct span parameter_bytes, star_bytes, sets_bytes;
    const struct starsift_table *star_table;
};

// A 2009 search file's own words, which its answer repeats.
struct search_labels {
    char *name, *metadata;
};

struct workunit {
    struct survey_input *survey; // if the file is one, and then the rest is empty
    struct problem problem;
    struct bundle bundle;  // at least one set: without any, the file's own values are the set
    char *star_path;       // the star file, or NULL if none is named; it may not have been read
    char *named_star_path; // that which the parameter file names, or NULL
    char *columns;         // of the star file, if a flag or the parameter file names them

    struct catalogue catalogue;  // if the source asks for it
    struct search_labels search; // NULLs without a search file
};

// On failure nothing is left to free.
bool workunit_load(struct workunit *workunit, const struct workunit_source *source,
                   const struct warnings *warnings, struct starsift_error *error);
void workunit_free(struct workunit *workunit);

// Checks the stars that were read against the area, and leaves out those that it should.
bool workunit_take_stars(struct workunit *workunit, const struct warnings *warnings,
                         struct starsift_error *error);

// Drops the last streams, or adds some that are wholly free, without bounds and all but weightless.
// The workunit's first set becomes its values, and its only set.
bool workunit_set_stream_count(struct workunit *workunit, int count, struct starsift_error *error);

// These serve a stripe's workunit and a survey alike.
int workunit_set_size(const struct workunit *workunit);
const double *workunit_sets(const struct workunit *workunit);
struct slot_name workunit_value_name(const struct workunit *workunit, int place); // in a set
size_t workunit_star_count(const struct workunit *workunit);

// Of all its areas.
int64_t workunit_cell_count(const struct workunit *workunit);

#endif
