// Writes JSON, one top-level object a line. A key is NULL inside an array and at the top level.
#ifndef STARSIFT_REPORT_JSON_H
#define STARSIFT_REPORT_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

struct json {
    FILE *stream;
    int depth;
    bool needs_comma;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_integer(struct json *json, const char *key, int64_t value);

// NULL becomes null. The value is taken as UTF-8, and the output is ASCII.
void json_string(struct json *json, const char *key, const char *value);

// These read back as the same doubles; one that is not finite becomes null. The short form is for
// numbers that a person typed, and is slower.
void json_number(struct json *json, const char *key, double value);
void json_short_number(struct json *json, const char *key, double value);
void json_numbers(struct json *json, const char *key, const double *values, int count);

// Adds the list `warnings`.
void json_warnings(struct json *json, const struct warning_log *log);

#endif
