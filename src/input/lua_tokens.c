#include "input/lua_tokens.h"

#include <string.h>

// Twice what the most streams and cuts need. It bounds searches that compare all with all.
enum { MAX_TOKENS = 16384 };

static bool is_word_character(char c)
{
    return is_alphanumeric(c) || c == '_';
}

// Steps over a bracket such as [[ or ]==], and returns its length, or 0.
static size_t take_long_bracket(struct span *rest, const char *bracket)
{
    struct span after = *rest;
    if (!span_take(&after, bracket))
        return 0;
    while (span_take(&after, "="))
        continue;
    if (!span_take(&after, bracket))
        return 0;
    size_t length = (size_t)(after.start - rest->start);
    *rest = after;
    return length;
}

static bool take_long_string(struct span *rest)
{
    size_t length = take_long_bracket(rest, "[");
    for (; length > 0 && !span_is_empty(*rest); rest->start++) {
        struct span after = *rest;
        if (take_long_bracket(&after, "]") == length) {
            *rest = after;
            break;
        }
    }
    return length > 0;
}

static void skip_blanks_and_comments(struct span *rest)
{
    while (!span_is_empty(*rest)) {
        if (strchr(" \t\n\v\f", *rest->start))
            rest->start++;
        else if (!span_take(rest, "--"))
            return;
        else if (!take_long_string(rest))
            rest->start = span_find(*rest, '\n');
    }
}

static void skip_token(struct span *rest)
{
    if (take_long_string(rest) || span_take(rest, "...") || span_take(rest, ".."))
        return;
    char first = *rest->start++;
    if (first == '"' || first == '\'') {
        for (char c = 0; c != first && !span_is_empty(*rest);)
            if ((c = *rest->start++) == '\\' && !span_is_empty(*rest))
                rest->start++;
    } else if (is_word_character(first)) {
        while (!span_is_empty(*rest) &&
               (is_word_character(*rest->start) || (is_digit(first) && *rest->start == '.')))
            rest->start++;
    } else if (strchr("=~<>", first)) {
        (void)span_take(rest, "=");
    }
}

struct token *tokens_read(struct span source, struct starsift_error *error)
{
    struct token *tokens = allocate(MAX_TOKENS + 2, sizeof *tokens, error);
    if (!tokens)
        return NULL;
    const struct token *parent = tokens;
    const char *counted = source.start;
    size_t line = 1, count = 0;
    if (span_take(&source, "#")) // "#!"
        source.start = span_find(source, '\n');
    for (skip_blanks_and_comments(&source); !span_is_empty(source) && count < MAX_TOKENS;
         skip_blanks_and_comments(&source)) {
        for (; counted < source.start; counted++)
            line += *counted == '\n';
        skip_token(&source);
        struct token *token = &tokens[++count];
        *token = (struct token){{counted, source.start}, line, parent};
        if (token_in(token, "{ ( [ function if do repeat"))
            parent = token;
        else if (token_in(token, "} ) ] end until") && parent != tokens)
            parent = parent->parent;
    }
    struct token nothing = {{counted, counted}, 0, tokens};
    tokens[0] = tokens[span_is_empty(source) ? count + 1 : 1] = nothing;
    return tokens;
}

bool token_spells(const struct token *token, struct span text)
{
    return span_length(token->text) == span_length(text) &&
           memcmp(token->text.start, text.start, span_length(text)) == 0;
}

bool token_in(const struct token *token, const char *words)
{
    if (!token_exists(token) || !strchr(words, *token->text.start))
        return false; // the usual answer, had quickly
    for (struct span rest = span_of(words); !span_is_empty(rest); (void)span_take(&rest, " ")) {
        struct span word = {rest.start, span_find(rest, ' ')};
        if (token_spells(token, word))
            return true;
        rest.start = word.end;
    }
    return false;
}

bool token_is_word(const struct token *token)
{
    return token_exists(token) && is_word_character(*token->text.start) &&
           !is_digit(*token->text.start);
}

bool token_is_key(const struct token *token)
{
    return token_is_word(token) && token_in(token + 1, "=") && token_in(token->parent, "{");
}
