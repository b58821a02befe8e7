// The two formats of parameter file. Each reader fills a workunit's model, values, bounds, areas
// and free indices.
#ifndef STARSIFT_INPUT_PARAMETER_FILE_H
#define STARSIFT_INPUT_PARAMETER_FILE_H

#include "input/text.h"
#include "input/workunit.h"

enum { MAX_PARAMETER_FILE_BYTES = 1 << 20 };

// What the caller knows before the file is read.
struct parameter_request {
    const char *name; // of the file, as the user knows it; its `stars` is relative to this
    bool variant_is_given;
    enum model_variant variant;
    const double *values; // for a script that reads `...`
    size_t value_count;
    const struct warnings *warnings;
};

bool text_parameters_read(struct workunit *workunit, struct text *text,
                          const struct parameter_request *request, struct starsift_error *error);

// `took_values` tells whether the script built its parameters from the request's values.
bool lua_parameters_read(struct workunit *workunit, const struct text *text,
                         const struct parameter_request *request, bool *took_values,
                         struct starsift_error *error);

#endif
