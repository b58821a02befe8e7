// What the writer and the reader of the result file share.
#ifndef STARSIFT_RESULT_LAYOUT_H
#define STARSIFT_RESULT_LAYOUT_H

#include <inttypes.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "result/work.h"
#include "run/settings.h"

enum { FORMAT_VERSION = 1 };

static const char version_label[] = "starsift result";

// How it was computed: a record for the operator, which no verdict depends on.
enum { METHOD, BACKEND, PRECISION, SIMD, MEANS_COUNT };

static const struct fact_rule means_rules[MEANS_COUNT] = {
    [METHOD] = {"method", .words = method_names},
    [BACKEND] = {"backend", .words = backend_names},
    [PRECISION] = {"precision", .words = precision_names},
    [SIMD] = {"simd", .words = simd_names},
};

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
