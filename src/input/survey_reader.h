// The readers of a survey's files.
#ifndef STARSIFT_INPUT_SURVEY_READER_H
#define STARSIFT_INPUT_SURVEY_READER_H

#include "input/readers.h"
#include "input/script.h"

// From a script that has run. The input is the caller's to free, even after a failure.
bool survey_read(struct survey_input **input, const struct script *script,
                 const struct parameter_request *request);

// Reads the sets and the stars.
bool survey_input_complete(struct survey_input *input, const struct parameter_request *request,
                           struct starsift_error *error);
void survey_input_free(struct survey_input *input); // may be NULL

// For survey_read's parts. Like the script's own functions, those with a `name` work on the value
// at the top of Lua's stack.
struct survey_reader {
    const struct script *script;
    const struct parameter_request *request;
    struct survey *survey;
    char **track_paths;
    struct span pack; // empty without one
    int region_count;
};

#define refuse_value(script, name, format, ...)                                                    \
    fail_at((script)->error, script_place(script, name), "%s " format, name, __VA_ARGS__)

// A table's entry, which is pushed.
struct member {
    struct script_name name;
    bool is_given;
};

struct member push_member(const struct script *script, const char *table, const char *key);

// A table's number within a range. `value` stays as it is if there is none, unless it is NaN.
bool read_member(const struct script *script, const char *table, const char *key,
                 struct interval range, double *value);

// The path of a file that the script names, for the caller to free.
bool read_path(const struct survey_reader *reader, const char *name, char **path);

bool read_fields(struct survey_reader *reader);
bool read_galaxy(const struct survey_reader *reader);

// The map's path, nside, order and frame are set. It comes from the bytes, if there are any.
bool sky_map_read(struct sky_map *map, struct span bytes, const struct tracer *tracer,
                  const struct warnings *warnings, struct starsift_error *error);

#endif
