#include "input/names.h"

#include <stdio.h>
#include <string.h>

#include "input/span.h"
#include "input/workunit.h"

const char *const background_keys[] = {
    "epsilon", "innerPower", "q", "r0", "outerPower", "a", "b", "c", NULL,
};
const char *const stream_keys[] = {"epsilon", "mu", "r", "theta", "phi", "sigma", NULL};

struct parameter_name parameter_name(int index)
{
    struct parameter_name name;
    int in_streams = index - BACKGROUND_PARAMETER_COUNT;
    if (in_streams < 0)
        (void)snprintf(name.text, sizeof name.text, "background.%s", background_keys[index]);
    else
        (void)snprintf(name.text, sizeof name.text, "streams[%d].%s",
                       1 + in_streams / STREAM_PARAMETER_COUNT,
                       stream_keys[in_streams % STREAM_PARAMETER_COUNT]);
    return name;
}

bool model_variant_named(const char *name, enum model_variant *variant)
{
    *variant = span_is(span_of(name), model_variant_name(MODEL_CLASSIC)) ? MODEL_CLASSIC
                                                                         : MODEL_THICK_DISK;
    return span_is(span_of(name), model_variant_name(*variant));
}

// Letter case aside, at most one letter added, dropped, changed or swapped with its neighbour.
static bool is_one_slip_from(const char *a, const char *b)
{
    for (; *a && lower_case(*a) == lower_case(*b); b++)
        a++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= 1;
    bool swapped = a[0] == b[1] && a[1] == b[0] && span_is(span_of(a + 2), b + 2);
    return swapped || span_is(span_of(a + 1), b + 1) || span_is(span_of(a + 1), b) ||
           span_is(span_of(a), b + 1);
}

const char *likely_meant(const char *word, const char *const *known)
{
    // Any two short words are one slip apart, so those may differ only in case.
    for (; *known; known++)
        if (strlen(*known) > 2 ? is_one_slip_from(word, *known) : span_is(span_of(word), *known))
            return *known;
    return NULL;
}
