// A table stays as it was written unless the script assigns into it or moves its entries. So a
// name can be followed through the source as long as nothing there could change one of its parts.
#include "input/lua_lines.h"

#include <stdlib.h>
#include <string.h>

// What a script may do to keys that it does not spell out.
struct hidden_writes {
    bool any_global;       // _G[name] = 1
    bool any_key;          // t[key] = 1
    bool any_position;     // t[2] = 1, table.insert(t, 1)
    bool has_default_sets; // defaultArgMapping
};

// Errs towards yes: `a, b = 1, 2` looks much like `return a, b`.
static bool may_be_assigned(const struct token *token)
{
    const struct token *around = token_in(token, "]") ? token->parent->parent : token->parent;
    return token_in(token + 1, "=") || token_in(token - 1, "local") ||
           (token_in(token + 1, "(") && token_in(around, "function")) ||
           (token_in(token + 1, ", <") && !token_in(around, "{ ("));
}

static struct hidden_writes hidden_writes_of(const struct token *tokens)
{
    struct hidden_writes writes = {0};
    for (const struct token *token = tokens + 1; token_exists(token); token++) {
        writes.any_global |= token_in(token, "_G _ENV");
        writes.any_position |= token_in(token, "insert remove");
        writes.has_default_sets |= token_in(token, "defaultArgMapping");
        if (token_in(token, "]") && may_be_assigned(token)) {
            const struct token *index = token->parent + 1;
            writes.any_position = true;
            writes.any_key |= !token_in(index, "#") && !is_digit(*index->text.start);
        }
    }
    return writes;
}

// The one `word = ` in the script, or NULL. Tables' own keys count only if asked for.
static const struct token *only_assignment(const struct token *tokens, struct span word,
                                           bool with_keys)
{
    const struct token *found = NULL;
    for (const struct token *token = tokens + 1; token_exists(token); token++) {
        if (!token_spells(token, word) || !may_be_assigned(token) ||
            (!with_keys && token_is_key(token)))
            continue;
        if (found || !token_in(token + 1, "="))
            return NULL;
        found = token;
    }
    return found;
}

static bool is_assigned_after_a_dot(const struct token *tokens, struct span key)
{
    for (const struct token *token = tokens + 1; token_exists(token); token++)
        if (token_spells(token, key) && token_in(token - 1, ".") && may_be_assigned(token))
            return true;
    return false;
}

// The one assignment to a variable, if it is a plain one at the top level; or NULL. Within a
// block, a name could also be an argument or a loop's.
static const struct token *variable(const struct token *tokens, struct hidden_writes writes,
                                    struct span name)
{
    const struct token *found = only_assignment(tokens, name, false);
    if (!found || found->parent != tokens || token_in(found - 1, ", .") ||
        (writes.has_default_sets && token_in(found, "background streams")))
        return NULL;
    return found;
}

// The `{` of the table that an entry or an assignment holds, also by way of a variable, or NULL.
static const struct token *table_at(const struct token *tokens, struct hidden_writes writes,
                                    const struct token *entry)
{
    const struct token *value = token_in(entry + 1, "=") ? entry + 2 : entry;
    if (entry->parent != tokens && token_is_word(value) && token_in(value + 1, ", ; }")) {
        entry = variable(tokens, writes, value->text);
        if (!entry)
            return NULL;
        value = entry + 2;
    }
    if (!token_in(value, "{"))
        return NULL;
    const struct token *last = value + 1;
    while (token_exists(last) && !(last->parent == value && token_in(last, "}")))
        last++;
    return token_exists(last) && !token_in(last + 1, "and") ? value : NULL;
}

// The first token of the entry with this key, or else at this position from 1; or NULL.
static const struct token *entry_of(const struct token *table, struct span key, long position)
{
    const struct token *found = NULL;
    for (const struct token *token = table + 1; token_exists(token); token++) {
        if (token->parent != table || !token_in(token - 1, "{ , ;") || token_in(token, "}"))
            continue;
        if (token_is_key(token) ? token_spells(token, key) : --position == 0)
            found = token; // as in Lua, the last one wins
    }
    return found;
}

static struct span take_key(const char **name)
{
    struct span key = {*name, *name + strcspn(*name, ".[")};
    *name = key.end;
    return key;
}

static const struct token *follow(const struct token *tokens, struct hidden_writes writes,
                                  const char *name)
{
    const struct token *entry = variable(tokens, writes, take_key(&name));
    while (entry && *name) {
        const struct token *table = table_at(tokens, writes, entry);
        bool is_position = *name++ == '[';
        struct span key = take_key(&name);
        if (!table || (is_position ? writes.any_position
                                   : writes.any_key || is_assigned_after_a_dot(tokens, key)))
            return NULL;
        entry = entry_of(table, key, is_position ? strtol(key.start, NULL, 10) : 0);
    }
    return entry;
}

size_t line_of_value(const struct token *tokens, const char *name)
{
    struct hidden_writes writes = hidden_writes_of(tokens);
    if (writes.any_global)
        return 0;
    const struct token *entry = follow(tokens, writes, name);
    // However its table came about, a key that is assigned just once was assigned there.
    const char *dot = strrchr(name, '.');
    if (!entry && !writes.any_key && !writes.has_default_sets)
        entry = only_assignment(tokens, span_of(dot ? dot + 1 : name), true);
    return entry ? entry->line : 0;
}
