// Every option, once: the parser and the help both read this table.
#ifndef STARSIFT_CLI_OPTION_TABLE_H
#define STARSIFT_CLI_OPTION_TABLE_H

#include "cli/options.h"

// What an option takes, and the type of the field in `struct options` that it fills.
enum option_kind {
    OPTION_SWITCH,  // nothing; a bool
    OPTION_PRESET,  // nothing; `preset` goes in an enum
    OPTION_FILE,    // nothing; `file` goes in a string
    OPTION_TEXT,    // a string; one of `choices`, if there are any
    OPTION_CHOICE,  // one of `choices`; its index goes in an enum
    OPTION_INTEGER, // an int from `min` to `max`
    OPTION_REAL,    // a double from `min` to `max`
    OPTION_SEED,    // a uint64_t
    OPTION_VALUES,  // all the numbers that follow
    OPTION_VARIED,  // a string, added to `varied`
    OPTION_IGNORED, // one word if there is a `value_name`; no field
};

struct option {
    const char *name; // without its dashes; NULL ends a list
    char letter;      // or 0
    enum option_kind kind;
    size_t field;           // an offset
    const char *value_name; // for the help, where there are no choices
    const char *help;

    const char *const *choices;
    double min, max;
    int preset;
    const char *file;
};

struct option_group {
    const char *title; // NULL ends the list
    unsigned commands; // bit (1 << command) for each command that takes these options
    const struct option *options;
};

extern const struct option_group option_groups[];

static inline bool option_group_serves(const struct option_group *group, enum command command)
{
    return (group->commands >> command) & 1U;
}

static inline bool option_takes_value(const struct option *option)
{
    return option->value_name || option->choices;
}

// The server writes -np with one dash, so that is how it is shown.
const char *option_dashes(const struct option *option);

// "a|b|c" for an option with choices, otherwise its value's name.
struct option_value_text {
    char text[64];
};

struct option_value_text option_value_text(const struct option *option);

// Checks a value and stores it. `text` is NULL for an option that takes none.
bool option_store(const struct option *option, const char *text, struct options *options,
                  struct starsift_error *error);

#endif
