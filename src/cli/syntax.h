// A program's commands and options as tables, from which both its parser and its help follow.
#ifndef STARSIFT_CLI_SYNTAX_H
#define STARSIFT_CLI_SYNTAX_H

#include "base/error.h"

// What an option takes, and the type of the field that it fills.
enum option_kind {
    OPTION_SWITCH,  // nothing; a bool
    OPTION_PRESET,  // nothing; `preset` goes in an enum
    OPTION_FILE,    // nothing; `file` goes in a string
    OPTION_TEXT,    // a string; one of `choices`, if there are any
    OPTION_CHOICE,  // one of `choices`; its index goes in an enum
    OPTION_INTEGER, // an int from `min` to `max`
    OPTION_REAL,    // a double from `min` to `max`
    OPTION_GPUS,    // `all`, or such integers with commas between; a struct gpu_list
    OPTION_SEED,    // a uint64_t
    OPTION_VALUES,  // all the numbers that follow, which the program takes itself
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

struct usage {
    const char *name;     // of a command; may be empty
    const char *synopsis; // what follows the name
    const char *summary;
};

struct syntax {
    const char *program;
    int command_count;
    const struct usage *(*usage)(int command);
    const struct option_group *groups;
};

// The command's number, or -1. A command without a name is never found.
int command_named(const struct syntax *syntax, const char *word);

// Fails with the command that was probably meant.
bool refuse_command(const struct syntax *syntax, const char *word, struct starsift_error *error);

// On standard output.
void print_usage(const struct syntax *syntax, int command);
void print_options(const struct syntax *syntax, int command);

// Checks a value and stores it. `text` is NULL for an option that takes none.
bool option_store(const struct option *option, const char *text, void *fields,
                  struct starsift_error *error);

enum { MAX_OPERANDS = 66 }; // a name, a survey, and a star file for each of its fields

struct parser {
    const struct syntax *syntax;
    int command;
    char **next, **end; // the words still to read
    void *fields;       // the struct that the options' offsets refer to

    // NULL, or what to call instead of option_store. It may take more words.
    bool (*store)(struct parser *parser, const struct option *option, const char *text);

    int operand_count;
    const char *operands[MAX_OPERANDS];
    struct starsift_error *error;
};

bool parse_words(struct parser *parser);

// Fails with the command's usage.
bool refuse_operand(const struct parser *parser, const char *word);

#endif
