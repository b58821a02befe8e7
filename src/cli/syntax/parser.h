// Reads the words that follow a command: options into their fields, and the rest as operands.
#ifndef STARSIFT_CLI_SYNTAX_PARSER_H
#define STARSIFT_CLI_SYNTAX_PARSER_H

#include "cli/syntax/syntax.h"

enum { MAX_OPERANDS = 3 };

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
