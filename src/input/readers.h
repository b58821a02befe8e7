// The readers of a workunit's files, and the checks that they share, whose `name` is the file's own
// word. The workunit owns what is read, even after a failure.
#ifndef STARSIFT_INPUT_READERS_H
#define STARSIFT_INPUT_READERS_H

#include "input/workunit.h"

enum {
    MAX_LONGITUDE = 720, // degrees either way; southern stripes run past 360
    MAX_LATITUDE = 90,
    MAX_MAGNITUDE = 40,
};

enum area_axis { AREA_MAGNITUDE, AREA_MU, AREA_NU, AREA_AXIS_COUNT };

bool check_whole(double value, const char *name, int min, int max, struct place place, int *whole,
                 struct starsift_error *error);

// Sets one axis of the area from its minimum, maximum and steps.
bool check_axis(const double values[3], enum area_axis kind, const char *name, struct place place,
                struct area *area, struct starsift_error *error);

bool check_epsilon(const struct workunit *workunit, const char *name, struct place place,
                   struct starsift_error *error);

struct entry { // a line `key[count]: v1, v2, ...` of a text parameter file or a search file
    int count;
    double values[MAX_PARAMETERS];
    bool has_comma_between_digits;
};

// Whether the line is an entry with this key, in any letter case.
bool entry_has_key(struct span line, const char *key);

enum { MAX_PARAMETER_FILE_BYTES = 1 << 20 };

// What the caller knows before the file is read.
struct parameter_request {
    const char *name; // of the file, as the user knows it; its `stars` is relative to this
    bool variant_is_given;
    enum model_variant variant;
    const double *values; // for a script that reads `...`
    size_t value_count;
    const struct workunit_source *source;
    const struct warnings *warnings;
};

// Each format's reader fills a workunit's model, values, bounds, areas and free indices.
bool text_parameters_read(struct workunit *workunit, struct text *text,
                          const struct parameter_request *request, struct starsift_error *error);

// `took_values` tells whether the script built its parameters from the request's values.
bool lua_parameters_read(struct workunit *workunit, const struct text *text,
                         const struct parameter_request *request, bool *took_values,
                         struct starsift_error *error);

// A search file's one set, which is read before the parameter file, as a script may want it.
struct search_set {
    struct entry entry;
    struct place place;
};

bool search_file_read(const char *path, struct search_set *set, struct search_labels *labels,
                      struct starsift_error *error);

// These need the workunit's free indices.
bool sets_from_start(struct workunit *workunit, struct starsift_error *error);
bool sets_from_values(struct workunit *workunit, const double *values, size_t count,
                      struct starsift_error *error);
bool sets_from_search(struct workunit *workunit, const struct search_set *set,
                      struct starsift_error *error);
bool sets_from_file(struct workunit *workunit, const char *path, struct span bytes,
                    const struct warnings *warnings, struct starsift_error *error);

struct star_source {
    const char *path;
    struct span bytes;                  // or
    const struct starsift_table *table; // may stand in for the file
    const char *columns;                // may be NULL
    const char *columns_origin;         // the file that gives those; NULL for a flag
    double brightness;           // magnitudes by which they outshine turnoff stars; NaN if unknown
    struct axis magnitudes;      // that were observed, if they are turnoff stars; otherwise zero
    struct catalogue *catalogue; // may be NULL
};

// The list begins zeroed, and is the caller's to free even after a failure.
bool stars_read(struct star_list *list, const struct star_source *source,
                const struct warnings *warnings, struct starsift_error *error);

#endif
