// What the result file's writer and reader share. docs/validation.md gives the format.
#ifndef STARSIFT_RESULT_RESULT_FORMAT_H
#define STARSIFT_RESULT_RESULT_FORMAT_H

#include <inttypes.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "result/result.h"

// A file has the first version that can hold it, so that older servers read what they can.
enum { PLAIN_VERSION = 1, FORMAT_VERSION = 2 };

static const char version_label[] = "starsift result";

// How it was computed: a record for the operator, which no verdict depends on.
enum { METHOD, BACKEND, PRECISION, SIMD, SETTING_COUNT };

static const struct fact_rule setting_rules[SETTING_COUNT] = {
    [METHOD] = {"method", .words = method_names},
    [BACKEND] = {"backend", .words = backend_names},
    [PRECISION] = {"precision", .words = precision_names},
    [SIMD] = {"simd", .words = simd_names},
};

static const struct fact_rule climbs_rule = {"climb_version", .min = 1, .max = INT32_MAX};
static const struct fact_rule round_rule = {"round", .min = 1, .max = MAX_CLIMBS};
static const struct fact_rule parents_rule = {"parents", .max = MAX_PARENTS};

// Base64's, for marks.
static const char mark_digits[MARK_VALUES + 1] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

struct end_line {
    char text[24];
};

static inline struct end_line end_line(uint64_t checksum)
{
    struct end_line line;
    snprintf(line.text, sizeof line.text, "end %016" PRIx64 "\n", checksum);
    return line;
}

// The parameters, an integral and a likelihood for each component, the error and the fitness.
static inline size_t numbers_in_set(int value_count, int stream_count)
{
    return (size_t)value_count + 2 * (1 + (size_t)stream_count) + 2;
}

#endif
