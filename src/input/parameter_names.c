#include "input/parameter_names.h"

#include "model/parameters.h"

static bool names_parameter(const struct model *model, struct span name, int index)
{
    const char *key = parameter_of(model, index).key;
    if (index < BACKGROUND_PARAMETER_COUNT) {
        (void)span_take(&name, "background");
        return key && span_is(name, key);
    }
    char number[16];
    (void)snprintf(number, sizeof number, "%d", component_of_index(index));
    if (span_take(&name, key))
        return span_is(name, number);
    (void)(span_take(&name, "streams") || span_take(&name, "stream") || span_take(&name, "s"));
    return span_take(&name, number) && span_is(name, key);
}

bool parameter_named(const struct model *model, struct span name, int *index,
                     struct starsift_error *error)
{
    struct bare_name bare = bare_name(name);
    for (*index = 0; *index < MAX_PARAMETERS; ++*index)
        if (names_parameter(model, span_of(bare.text), *index))
            return *index < stream_index(model->stream_count) ||
                   fail(error, STARSIFT_BAD_CALL, "there is no %s: the number of streams is %d",
                        parameter_name(model, *index).text, model->stream_count);
    return fail(error, STARSIFT_BAD_CALL,
                "unknown parameter '%.*s'; write it like q or stream2.sigma ('starsift info' "
                "lists the parameters)",
                QUOTED(name));
}
