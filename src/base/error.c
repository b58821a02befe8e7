#include "base/error.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/plain_locale.h"

// Messages quote users' text, which must not break the line or steer a terminal.
static void format_line(char *line, size_t size, const char *format, va_list values)
    PRINTF_LIKE(3, 0);

static void format_line(char *line, size_t size, const char *format, va_list values)
{
    locale_t callers = plain_locale_begin();
    if (vsnprintf(line, size, format, values) < 0)
        line[0] = '\0';
    plain_locale_end(callers);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
}

void error_set(struct starsift_error *error, enum starsift_status status, const char *format, ...)
{
    // Formatted aside, so that the old message may be one of the values.
    struct starsift_error fresh = {.status = status};
    va_list values;
    va_start(values, format);
    format_line(fresh.message, sizeof fresh.message, format, values);
    va_end(values);
    *error = fresh;
}

static void *checked(void *memory, size_t count, size_t item_size, struct starsift_error *error)
{
    if (!memory)
        error_set(error, STARSIFT_OUT_OF_MEMORY, "out of memory: %.1f MB more are needed",
                  (double)count * (double)item_size / 1e6);
    return memory;
}

void *allocate(size_t count, size_t item_size, struct starsift_error *error)
{
    return checked(calloc(count ? count : 1, item_size), count, item_size, error);
}

bool reserve_in_place(void *items_address, size_t *capacity, size_t count, size_t item_size,
                      struct starsift_error *error)
{
    void *items = NULL;
    memcpy(&items, items_address, sizeof items);
    if (items && count <= *capacity)
        return true;
    size_t wanted = count > 2 * *capacity ? count : 2 * *capacity + 1;
    void *grown = wanted <= SIZE_MAX / item_size ? realloc(items, wanted * item_size) : NULL;
    if (!checked(grown, wanted, item_size, error))
        return false;
    *capacity = wanted;
    memcpy(items_address, &grown, sizeof grown);
    return true;
}

void warn(const struct warnings *warnings, const char *format, ...)
{
    if (!warnings || !warnings->emit)
        return;
    struct starsift_error warning;
    va_list values;
    va_start(values, format);
    format_line(warning.message, sizeof warning.message, format, values);
    va_end(values);
    warnings->emit(warnings->context, warning.message);
}

void warning_log_add(void *log, const char *message)
{
    struct warning_log *kept = log;
    int room = (int)COUNT_OF(kept->messages) - kept->count;
    for (int i = 0; i < kept->count; i++)
        if (strcmp(kept->messages[i], message) == 0)
            return;
    if (room > 0)
        snprintf(kept->messages[kept->count++], sizeof *kept->messages, "%s",
                 room > 1 ? message : "there were more warnings than these");
}
