// A Lua script's words and signs, without its comments. They serve messages, never values.
#ifndef STARSIFT_INPUT_LUA_TOKENS_H
#define STARSIFT_INPUT_LUA_TOKENS_H

#include "input/span.h"

struct token {
    struct span text;
    size_t line;
    const struct token *parent; // what opened the innermost bracket or block around it
};

// A list for the caller to free, or NULL with the error filled. It starts and ends with an empty
// token, and the first is the parent of the top level. A huge script gets no others.
struct token *tokens_read(struct span source, struct starsift_error *error);

static inline bool token_exists(const struct token *token)
{
    return !span_is_empty(token->text);
}

// `words` are parted by spaces. Letter case matters to both.
bool token_in(const struct token *token, const char *words);
bool token_spells(const struct token *token, struct span text);

// A name or a keyword.
bool token_is_word(const struct token *token);

// The `q` of `{q = 1}`.
bool token_is_key(const struct token *token);

#endif
