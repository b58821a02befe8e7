#include "input/names.h"

#include <stdio.h>

#include "input/span.h"
#include "input/workunit.h"

const char *const background_keys[] = {
    "epsilon", "innerPower", "q", "r0", "outerPower", "a", "b", "c", NULL,
};
const char *const stream_keys[] = {"epsilon", "mu", "r", "theta", "phi", "sigma", NULL};
const char *const model_names[] = {
    [MODEL_CLASSIC] = "classic", [MODEL_THICK_DISK] = "thick-disk", NULL};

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
    *variant =
        span_is(span_of(name), model_names[MODEL_CLASSIC]) ? MODEL_CLASSIC : MODEL_THICK_DISK;
    return span_is(span_of(name), model_names[*variant]);
}
