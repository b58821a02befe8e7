#include "model/parameters.h"

#include <stdio.h>
#include <strings.h>

#include "model/assembly.h"

const char *const model_names[] = {
    [MODEL_CLASSIC] = "classic", [MODEL_THICK_DISK] = "thick-disk", NULL};

#define FIELD(name) offsetof(struct model, name)

const struct model_switch model_switches[SWITCH_COUNT] = {
    [SWITCH_VARIANT] = {"model", FIELD(variant), WORD, .words = model_names},
    [SWITCH_MODFIT] = {"modfit", FIELD(modfit), .phrase = "modified fit"},
    [SWITCH_BROKEN_POWER_LAW] = {"broken_power_law", FIELD(broken_power_law),
                                 .phrase = "broken power law"},
    [SWITCH_AUX_TERM] = {"aux_term", FIELD(aux_term), .phrase = "aux term"},
    [SWITCH_SGR_COORDINATES] = {"sgr_coordinates", FIELD(sgr_coordinates), .phrase = NULL},
    [SWITCH_WEDGE] = {"wedge", FIELD(wedge), WHOLE_NUMBER, .max = MAX_WEDGE},
    [SWITCH_CONVOLVE] = {"convolve", FIELD(convolve), WHOLE_NUMBER, .min = 1, .max = MAX_CONVOLVE},
    [SWITCH_STREAM_COUNT] = {"stream_count", FIELD(stream_count), WHOLE_NUMBER, .max = MAX_STREAMS},
    [SWITCH_HALO] = {"halo_profile", FIELD(halo), WORD, .words = halo_names, .phrase = "halo"},
};

int switch_value(const struct model *model, int which)
{
    const void *field = (const char *)model + model_switches[which].offset;
    return model_switches[which].kind == ON_OR_OFF ? *(const bool *)field : *(const int *)field;
}

void switch_set(struct model *model, int which, int value)
{
    void *field = (char *)model + model_switches[which].offset;
    if (model_switches[which].kind == ON_OR_OFF)
        *(bool *)field = value;
    else
        *(int *)field = value;
}

bool switch_set_word(struct model *model, int which, const char *word)
{
    const char *const *words = model_switches[which].words;
    int value = 0;
    while (words[value] && strcasecmp(word, words[value]) != 0)
        value++;
    if (words[value])
        switch_set(model, which, value);
    return words[value] != NULL;
}

bool model_check(const struct model *model, struct starsift_error *error)
{
    if (model->halo == 0 || !(model->broken_power_law || model->aux_term))
        return true;
    return fail(error, STARSIFT_BAD_INPUT, "halo_profile \"%s\" cannot go with %s; leave one out",
                halo_names[model->halo], model->aux_term ? "aux_term" : "broken_power_law or -y");
}

struct model_phrases model_phrases(const struct model *model)
{
    struct model_phrases phrases = {""};
    for (int which = 0, length = 0; which < SWITCH_COUNT; which++) {
        const struct model_switch *row = &model_switches[which];
        int value = switch_value(model, which);
        if (row->phrase && value != 0)
            length +=
                snprintf(phrases.text + length, sizeof phrases.text - (size_t)length, ", %s%s%s",
                         row->words ? row->words[value] : "", row->words ? " " : "", row->phrase);
    }
    return phrases;
}

struct parameter parameter_of(const struct model *model, int index)
{
    int component = component_of_index(index);
    return model_density(model, component)->parameter(model, index - component_index(component));
}

struct scale parameter_scale(const struct model *model, const union parameters *parameters,
                             int index)
{
    return scale_near(model, parameters, index, parameter_of(model, index).scale);
}

struct parameter_name parameter_name(const struct model *model, int index)
{
    struct parameter_name name;
    const char *key = parameter_of(model, index).key;
    if (component_of_index(index) == 0)
        (void)snprintf(name.text, sizeof name.text, "background.%s", key ? key : "");
    else
        (void)snprintf(name.text, sizeof name.text, "streams[%d].%s", component_of_index(index),
                       key);
    return name;
}

struct parameter_keys parameter_keys(const struct model *model, int component)
{
    struct parameter_keys list = {{NULL}};
    int first = component_index(component);
    for (int index = first; index < component_index(component + 1); index++)
        list.keys[index - first] = parameter_of(model, index).key;
    return list;
}

int usual_free_parameters(const struct model *model, int *indices)
{
    int count = 0;
    for (int index = 0; index < model_parameter_count(model); index++)
        if (parameter_of(model, index).is_free)
            indices[count++] = index;
    return count;
}
