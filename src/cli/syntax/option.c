// One option's value: how it is shown, checked and stored.
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/syntax/syntax.h"

const char *option_dashes(const struct option *option)
{
    return strcmp(option->name, "np") == 0 || option->kind == OPTION_VALUES ? "-" : "--";
}

struct option_value_text option_value_text(const struct option *option)
{
    struct option_value_text value = {""};
    if (option->value_name)
        snprintf(value.text, sizeof value.text, "%s", option->value_name);
    for (const char *const *choice = option->choices; choice && *choice; choice++) {
        size_t used = strlen(value.text);
        snprintf(value.text + used, sizeof value.text - used, "%s%s", used ? "|" : "", *choice);
    }
    return value;
}

static bool refuse(const struct option *option, const char *wanted, const char *text,
                   struct starsift_error *error)
{
    return fail(error, STARSIFT_BAD_CALL, "%s%s takes %s, not '%s'", option_dashes(option),
                option->name, wanted, text);
}

static bool read_choice(const struct option *option, const char *text, int *index,
                        struct starsift_error *error)
{
    for (int i = 0; option->choices[i]; i++) {
        if (strcmp(option->choices[i], text) == 0) {
            *index = i;
            return true;
        }
    }
    return refuse(option, option_value_text(option).text, text, error);
}

static bool read_text(const struct option *option, const char *text, const char **value,
                      struct starsift_error *error)
{
    int index = 0;
    if (option->choices && !read_choice(option, text, &index, error))
        return false;
    *value = text;
    return *text || refuse(option, "a name", text, error);
}

static bool read_number(const struct option *option, const char *text, double *value,
                        struct starsift_error *error)
{
    bool whole = option->kind == OPTION_INTEGER;
    char *end = NULL;
    *value = strtod(text, &end);
    if (end != text && !*end && *value >= option->min && *value <= option->max &&
        (!whole || *value == floor(*value)))
        return true;
    char wanted[80];
    snprintf(wanted, sizeof wanted, "a %snumber from %.10g to %.10g", whole ? "whole " : "",
             option->min, option->max);
    return refuse(option, wanted, text, error);
}

static bool read_integer(const struct option *option, const char *text, int *value,
                         struct starsift_error *error)
{
    double number = 0;
    if (!read_number(option, text, &number, error))
        return false;
    *value = (int)number;
    return true;
}

// A negative seed, which MilkyWay@home allows, wraps round.
static bool read_seed(const struct option *option, const char *text, uint64_t *value,
                      struct starsift_error *error)
{
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return (end != text && !*end && errno == 0) ||
           refuse(option, "a whole number that fits in 64 bits", text, error);
}

bool option_store(const struct option *option, const char *text, void *fields,
                  struct starsift_error *error)
{
    void *field = (char *)fields + option->field;
    switch (option->kind) {
    case OPTION_SWITCH:
        *(bool *)field = true;
        break;
    case OPTION_PRESET:
        *(int *)field = option->preset;
        break;
    case OPTION_FILE:
        *(const char **)field = option->file;
        break;
    case OPTION_TEXT:
        return read_text(option, text, field, error);
    case OPTION_CHOICE:
        return read_choice(option, text, field, error);
    case OPTION_INTEGER:
        return read_integer(option, text, field, error);
    case OPTION_REAL:
        return read_number(option, text, field, error);
    case OPTION_SEED:
        return read_seed(option, text, field, error);
    case OPTION_VALUES:
    case OPTION_IGNORED:
        break;
    }
    return true;
}
