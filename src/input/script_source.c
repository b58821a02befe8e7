// What only a script's source can tell: the line of each value, and slips that Lua passes over.
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "input/script.h"
#include "model/parameters.h"

// Twice what the most streams and cuts need. It bounds searches that compare all with all,
// and the compiler's time.
enum { MAX_TOKENS = 16384 };

static bool is_word_character(char c)
{
    return is_alphanumeric(c) || c == '_';
}

static bool token_exists(const struct token *token)
{
    return !span_is_empty(token->text);
}

static bool token_spells(const struct token *token, struct span text)
{
    return span_length(token->text) == span_length(text) &&
           memcmp(token->text.start, text.start, span_length(text)) == 0;
}

// `words` are parted by spaces.
static bool token_in(const struct token *token, const char *words)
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

static bool token_is_word(const struct token *token)
{
    return token_exists(token) && is_word_character(*token->text.start) &&
           !is_digit(*token->text.start);
}

// The `q` of `{q = 1}`.
static bool token_is_key(const struct token *token)
{
    return token_is_word(token) && token_in(token + 1, "=") && token_in(token->parent, "{");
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

struct token *tokens_read(const struct text *text, struct starsift_error *error)
{
    struct span source = text->unread;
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
    tokens[0] = tokens[count + 1] = (struct token){{counted, counted}, 0, tokens};
    if (span_is_empty(source))
        return tokens;
    free(tokens);
    error_set_at(error, (struct place){text->place.path, line},
                 "the script has more than %d words and signs, which is the limit", MAX_TOKENS);
    return NULL;
}

// Errs towards yes: `a, b = 1, 2` looks much like `return a, b`.
static bool may_be_assigned(const struct token *token)
{
    const struct token *around = token_in(token, "]") ? token->parent->parent : token->parent;
    return token_in(token + 1, "=") || token_in(token - 1, "local") ||
           (token_in(token + 1, "(") && token_in(around, "function")) ||
           (token_in(token + 1, ", <") && !token_in(around, "{ ("));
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
        if (found || !token_in(token + 1, "=") ||
            (!token_is_key(token) && token_in(token - 1, ",")))
            return NULL;
        found = token;
    }
    return found;
}

// Whether the script only assigns values to variables, so that tables stay as they are written.
static bool is_plain(const struct token *tokens)
{
    for (const struct token *token = tokens + 1; token_exists(token); token++)
        if (token_in(token, "function do if repeat and or insert remove defaultArgMapping") ||
            ((token_in(token, "]") || token_in(token - 1, ".")) && may_be_assigned(token)))
            return false;
    return true;
}

// The `{` of the table that an entry or an assignment holds, also by way of a variable, or NULL.
static const struct token *table_at(const struct token *tokens, const struct token *entry)
{
    const struct token *value = token_in(entry + 1, "=") ? entry + 2 : entry;
    if (entry->parent != tokens && token_is_word(value) && token_in(value + 1, ", ; }")) {
        entry = only_assignment(tokens, value->text, false);
        value = entry ? entry + 2 : tokens;
    }
    return token_in(value, "{") ? value : NULL;
}

// The first token of the entry with this key, or else at this position from 1; or NULL.
static const struct token *entry_of(const struct token *table, struct span key, long position)
{
    for (const struct token *token = table + 1; token_exists(token); token++) {
        if (token->parent != table || !token_in(token - 1, "{ , ;") || token_in(token, "}"))
            continue;
        if (token_is_key(token) ? token_spells(token, key) : --position == 0)
            return token;
    }
    return NULL;
}

static struct span take_key(const char **name)
{
    struct span key = {*name, *name + strcspn(*name, ".[")};
    *name = key.end;
    return key;
}

// Lua keeps no record of where a value was given, so its name is followed through the source.
struct place script_place(const struct script *script, const char *name)
{
    const struct token *tokens = script->tokens;
    const char *rest = name, *dot = strrchr(name, '.');
    const struct token *entry =
        is_plain(tokens) ? only_assignment(tokens, take_key(&rest), false) : NULL;
    while (entry && *rest) {
        const struct token *table = table_at(tokens, entry);
        bool is_position = *rest++ == '[';
        struct span key = take_key(&rest);
        entry = table ? entry_of(table, key, is_position ? strtol(key.start, NULL, 10) : 0) : NULL;
    }
    // However its table came about, a key that is assigned just once was assigned there, unless
    // the script can make keys that it does not spell out.
    if (!entry)
        entry = only_assignment(tokens, span_of(dot ? dot + 1 : name), true);
    for (const struct token *token = tokens + 1; token_exists(token); token++)
        if (token_in(token, "_G _ENV defaultArgMapping") ||
            (token_in(token, "]") && may_be_assigned(token) && !token_in(token->parent + 1, "#") &&
             !is_digit(*token->parent[1].text.start)))
            entry = NULL;
    return (struct place){script->text->place.path, entry ? entry->line : 0};
}

// The globals that a workunit may set, then NULL. `step` is MilkyWay@home's, and has no effect.
struct settings_read {
    const char *names[SWITCH_COUNT + 13];
};

static struct settings_read settings_read(const struct script *script)
{
    if (script->is_survey)
        return (struct settings_read){{"fields", "tracer", "holes", "sun", "halo", "disk",
                                       "streams", "clouds", "columns", "pack"}};
    struct settings_read settings = {{"background", "streams", "area", "start", "min", "max",
                                      "optimize", "step", "stars", "columns", "inside_only",
                                      "sun_r0"}};
    for (int which = 0, count = 12; which < SWITCH_COUNT; which++)
        if (which != SWITCH_STREAM_COUNT)
            settings.names[count++] = model_switches[which].key;
    return settings;
}

static bool is_setting(const struct script *script, struct span name)
{
    struct settings_read settings = settings_read(script);
    for (const char *const *known = settings.names; *known; known++)
        if (token_spells(&(struct token){.text = name}, span_of(*known)))
            return true;
    return false;
}

// Whether `cuts` is assigned to, also as in `cuts[1].r = `.
static bool is_assigned_into(const struct token *token)
{
    while (token_in(token + 1, ". [")) {
        const struct token *opening = ++token;
        do
            token += token_exists(token);
        while (token_in(opening, "[") && token_exists(token) &&
               !(token->parent == opening && token_in(token, "]")));
        if (!token_exists(token))
            return false;
    }
    return token_in(token + 1, "=");
}

static bool is_ever_read(const struct token *tokens, struct span variable)
{
    for (const struct token *token = tokens + 1; token_exists(token); token++) {
        if (token_in(token, "_G _ENV"))
            return true; // then any may be
        if (!token_spells(token, variable) || token_in(token - 1, "."))
            continue;
        const struct token *last = token;
        while (token->parent == tokens && token_in(last + 1, ",") && token_is_word(last + 2))
            last += 2; // of the names in `a, b = 1, 2`
        if (!is_assigned_into(last))
            return true;
    }
    return false;
}

// A global that nothing reads was meant to be a setting. So was `optimize = true`.
static bool check_globals(const struct script *script)
{
    lua_State *lua = script->lua;
    struct settings_read settings = settings_read(script);
    const char *first = NULL; // by the alphabet, as a table's order differs from run to run
    lua_pushglobaltable(lua);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING || lua_isfunction(lua, -1))
            continue;
        const char *name = lua_tostring(lua, -2);
        bool is_read = is_setting(script, span_of(name)) &&
                       (lua_istable(lua, -1) || !token_in(&(struct token){.text = span_of(name)},
                                                          "start min max optimize"));
        if (!is_read && (!first || strcmp(name, first) < 0) &&
            !is_ever_read(script->tokens, span_of(name)))
            first = name;
    }
    lua_pop(lua, 1);
    if (!first)
        return true;
    struct place place = script_place(script, first);
    const char *meant = likely_meant(first, settings.names);
    if (is_setting(script, span_of(first)))
        return fail_at(script->error, place, "%s must be a table that holds background or streams",
                       first);
    if (meant)
        return fail_at(script->error, place, "%.60s is no setting; was %s meant?", first, meant);
    return fail_at(script->error, place, "%.60s is no setting, and the script never reads it; %s",
                   first,
                   !strcmp(first, "cuts")    ? "cuts follow the stripe in area"
                   : !strcmp(first, "newbg") ? "write broken_power_law = true"
                                             : "remove it, or make it local");
}

// The key of `q = ` or `["q"] = ` in a table; otherwise empty.
static struct span key_at(const struct token *token)
{
    if (token_in(token, "[") && token_in(token - 1, "{ , ;") && token_exists(token + 1) &&
        strchr("'\"", *token[1].text.start) && token_in(token + 2, "]") && token_in(token + 3, "="))
        return (struct span){token[1].text.start + 1, token[1].text.end - 1};
    return token_is_key(token) ? token->text : span_of("");
}

// To Lua an unknown name is nil, so `{innerPower = alpha}` and `modfit = True` are no errors.
static bool is_never_set(const struct script *script, const struct token *use)
{
    if (!token_is_word(use) || token_in(use, "nil true false function not") ||
        token_in(use + 1, "or and == ~= ( . [ {"))
        return false;
    for (const struct token *token = script->tokens + 1; token_exists(token); token++)
        if (token_spells(token, use->text) && !token_is_key(token) &&
            (may_be_assigned(token) || token_in(token - 1, "for") || token_in(token + 1, "in") ||
             (token_in(token->parent, "(") && token_in(token->parent->parent, "function")) ||
             (token_in(token - 1, ",") && token_in(token - 3, "local ,") &&
              !token_in(token->parent, "{"))))
            return false;
    struct script_name name = script_name("%.*s", QUOTED(use->text));
    bool is_nil = lua_getglobal(script->lua, name.text) == LUA_TNIL;
    lua_pop(script->lua, 1);
    return is_nil && span_is(use->text, name.text);
}

static bool check_token(const struct script *script, const struct token *token)
{
    struct place place = {script->text->place.path, token->line};
    struct span key = key_at(token);
    for (const struct token *later = token + 1; !span_is_empty(key) && token_exists(later); later++)
        if (later->parent == token->parent &&
            token_spells(&(struct token){.text = key_at(later)}, key))
            return fail_at(script->error, (struct place){place.path, later->line},
                           "%.*s is given twice in one table", QUOTED(key));

    bool is_entry = token_in(token->parent, "{") && token_in(token - 1, "= { , ;") &&
                    token_in(token + 1, ", ; }");
    bool sets_setting = token_in(token - 1, "=") && token_exists(token - 2) &&
                        (token_in(token - 3, ".") || is_setting(script, token[-2].text));
    if ((is_entry || sets_setting) && is_never_set(script, token))
        return fail_at(
            script->error, place,
            "%.*s is never given a value; write true and false in lower case, and text in quotes",
            QUOTED(token->text));

    // A setting that is assigned again may have been cleared on purpose.
    if (token->parent != script->tokens || !token_in(token + 1, "=") ||
        token_in(token - 1, ". , for") || token_in(token + 2, "nil") ||
        !is_setting(script, token->text) ||
        script_sets(script, script_name("%.*s", QUOTED(token->text)).text) ||
        is_ever_read(script->tokens, token->text) || is_never_set(script, token + 2) ||
        !only_assignment(script->tokens, token->text, false))
        return true;
    return fail_at(script->error, place, "%.*s %s, so it would have no effect", QUOTED(token->text),
                   token_in(token - 1, "local") ? "is local" : "ends up with no value");
}

bool script_review(const struct script *script)
{
    for (const struct token *token = script->tokens + 1; token_exists(token); token++)
        if (!check_token(script, token))
            return false;
    return check_globals(script);
}
