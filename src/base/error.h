// How failures and warnings travel. A function that can fail returns false and fills an error.
#ifndef STARSIFT_BASE_ERROR_H
#define STARSIFT_BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#include "starsift.h"

#ifndef PRINTF_STYLE
#define PRINTF_STYLE printf
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(format_at, values_at)                                                          \
    __attribute__((format(PRINTF_STYLE, format_at, values_at)))

void error_set(struct starsift_error *error, enum starsift_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);

// For `return fail(error, status, format, ...)`. A macro, so that analysers see the false.
#define fail(...) (error_set(__VA_ARGS__), false)

// Zeroed memory for `count` items (never NULL for none), or NULL with the error filled.
void *allocate(size_t count, size_t item_size, struct starsift_error *error);

// Makes room for `count` items in a growing array, which may move. On failure the array and its
// capacity stay as they were.
#define RESERVE(items, capacity, count, error)                                                     \
    reserve_in_place(&(items), &(capacity), count, sizeof *(items), error)
bool reserve_in_place(void *items_address, size_t *capacity, size_t count, size_t item_size,
                      struct starsift_error *error);

// Receives what a user should hear of but that stops nothing. A zeroed one discards it.
struct warnings {
    void (*emit)(void *context, const char *message);
    void *context;
};

void warn(const struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2, 3);

// Warnings kept for whoever reads the result, each once. In a full log, the last says so.
struct warning_log {
    int count;
    char messages[64][sizeof((struct starsift_error *)NULL)->message];
};

// An `emit` whose context is such a log.
void warning_log_add(void *log, const char *message);

#endif
