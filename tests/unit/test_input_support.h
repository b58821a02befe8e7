// Loading workunits from strings, for the tests of the readers.
#ifndef STARSIFT_TESTS_INPUT_SUPPORT_H
#define STARSIFT_TESTS_INPUT_SUPPORT_H

#include <stdio.h>
#include <string.h>

#include "input/workunit.h"
#include "model/fingerprint.h"
#include "tests/support/scratch.h"

#define LUA_AREA                                                                                   \
    "wedge = 19\n"                                                                                 \
    "area = {{r_min = 16, r_max = 22.5, r_steps = 7, mu_min = 135, mu_max = 230, mu_steps = 9,\n"  \
    "         nu_min = -1.25, nu_max = 1.25, nu_steps = 4}}\n"

// Five lines; thick-disk, with eight free parameters.
#define LUA_WORKUNIT                                                                               \
    LUA_AREA                                                                                       \
    "background = {epsilon = 0.99, q = 0.56}\n"                                                    \
    "streams = {{epsilon = -1.5, mu = 180, r = 20, theta = 1.25, phi = -2, sigma = 3}}\n"

#define assert_same_number(a, b) assert_true((a) == (b))

struct loaded {
    struct workunit workunit;
    char warnings[2048];
};

static inline void note_warning(void *context, const char *message)
{
    struct loaded *loaded = context;
    size_t used = strlen(loaded->warnings);
    snprintf(loaded->warnings + used, sizeof loaded->warnings - used, "%s\n", message);
}

static inline void load(struct loaded *loaded, struct workunit_source source)
{
    struct starsift_error error;
    loaded->warnings[0] = '\0';
    if (!workunit_load(&loaded->workunit, &source, &(struct warnings){note_warning, loaded},
                       &error))
        fail_msg("%s", error.message);
}

static inline struct fingerprint source_fingerprint(struct workunit_source source)
{
    struct loaded loaded;
    load(&loaded, source);
    struct fingerprint fingerprint =
        fingerprint_of(&loaded.workunit.problem, &loaded.workunit.bundle);
    workunit_free(&loaded.workunit);
    return fingerprint;
}

static inline void assert_same_workunit(struct workunit_source one, struct workunit_source other)
{
    struct fingerprint first = source_fingerprint(one), second = source_fingerprint(other);
    assert_string_equal(first.hex, second.hex);
}

static inline void assert_fails(struct workunit_source source, enum starsift_status status,
                                const char *cause)
{
    struct workunit workunit;
    struct starsift_error error;
    if (workunit_load(&workunit, &source, &(struct warnings){0}, &error))
        fail_msg("loaded, but should have failed with: %s", cause);
    assert_contains(error.message, cause);
    assert_int_equal(error.status, status);
}

static inline void assert_refused(struct workunit_source source, const char *cause)
{
    assert_fails(source, STARSIFT_BAD_INPUT, cause);
}

// The file is named "p", so that its name says nothing of its format.
static inline struct workunit_source parameters(struct scratch *scratch, const char *text)
{
    return (struct workunit_source){.parameter_path = scratch_write(scratch, "p", text)};
}

static inline struct workunit_source with_stars(struct scratch *scratch, const char *text)
{
    struct workunit_source source = parameters(scratch, LUA_WORKUNIT);
    source.star_path = scratch_write(scratch, "stars", text);
    return source;
}

struct edited {
    char text[4096];
};

// The text with the first `old` in it replaced.
static inline struct edited edit(const char *text, const char *old, const char *replacement)
{
    struct edited edited;
    const char *at = strstr(text, old);
    assert_non_null(at);
    snprintf(edited.text, sizeof edited.text, "%.*s%s%s", (int)(at - text), text, replacement,
             at + strlen(old));
    return edited;
}

static inline struct workunit_source edited_parameters(struct scratch *scratch, const char *text,
                                                       const char *old, const char *replacement)
{
    struct edited edited = edit(text, old, replacement);
    return parameters(scratch, edited.text);
}

struct bad_edit {
    const char *old, *replacement, *cause;
};

static inline void assert_edits_refused(struct scratch *scratch, const char *text,
                                        const struct bad_edit *edits, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_refused(edited_parameters(scratch, text, edits[i].old, edits[i].replacement),
                       edits[i].cause);
}

static inline void assert_free_names(const struct workunit *workunit, const char *expected)
{
    char names[1024] = "";
    for (int i = 0; i < workunit->bundle.free_count; i++) {
        struct parameter_name name =
            parameter_name(&workunit->problem.model, workunit->bundle.free_index[i]);
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? " " : "", name.text);
    }
    assert_string_equal(names, expected);
}

#endif
