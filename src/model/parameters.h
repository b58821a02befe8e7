// The model's switches and parameters as tables. Whatever reads, writes, fingerprints, describes or
// fits them goes through these, and names none of them.
#ifndef STARSIFT_MODEL_PARAMETERS_H
#define STARSIFT_MODEL_PARAMETERS_H

#include "base/error.h"
#include "base/interval.h"
#include "model/model.h"
#include "model/scale.h"

// In the order of a fingerprint and of a result file's lines.
enum {
    SWITCH_VARIANT,
    SWITCH_MODFIT,
    SWITCH_BROKEN_POWER_LAW,
    SWITCH_AUX_TERM,
    SWITCH_SGR_COORDINATES,
    SWITCH_WEDGE,
    SWITCH_CONVOLVE,
    SWITCH_STREAM_COUNT,
    // Those from here on are recorded only when they are not zero, so that a new one changes no
    // stored file and no fingerprint.
    FIRST_OPTIONAL_SWITCH,
    SWITCH_HALO = FIRST_OPTIONAL_SWITCH,
    SWITCH_COUNT,
};

// One field of `struct model`.
struct model_switch {
    const char *key; // in Lua, JSON and result files
    size_t offset;
    enum { ON_OR_OFF, WHOLE_NUMBER, WORD } kind;
    int min, max;             // of a whole number
    const char *const *words; // by value, then NULL
    const char *phrase;       // for people, if it is on; a word comes before it
};

extern const struct model_switch model_switches[SWITCH_COUNT];
extern const char *const model_names[]; // by `enum model_variant`, then NULL

int switch_value(const struct model *model, int which);
void switch_set(struct model *model, int which, int value);

// False if the switch has no such word. Case does not matter.
bool switch_set_word(struct model *model, int which, const char *word);

static inline bool switch_is_recorded(int which, int value)
{
    return which < FIRST_OPTIONAL_SWITCH || value != 0;
}

// Refuses switches that cannot hold together.
bool model_check(const struct model *model, struct starsift_error *error);

// The switches that are on, as in ", modified fit, aux term".
struct model_phrases {
    char text[128];
};

struct model_phrases model_phrases(const struct model *model);

// One value of `union parameters`, as a given model uses it.
struct parameter {
    const char *key;  // NULL for a place that the model leaves empty
    const char *unit; // or NULL
    enum parameter_role role;
    double usual;        // where a file gives none; NaN if it must
    bool is_free;        // where a file does not say
    bool is_ignored;     // it has no effect
    bool moves_jump;     // the fitness jumps as it moves
    bool moves_crease;   // its gradient does, a little at each node
    bool is_log_uniform; // within `likely`

    struct interval bounds; // of a fit; wide enough for every published one of an SDSS stripe
    struct interval likely; // where a search starts
    struct scale scale;     // unless the density works one out
    double reach; // of a sweep: shows one peak in a real stripe; 0: a quarter of the value
};

struct parameter parameter_of(const struct model *model, int index);

// Suits the neighbourhood of these parameters.
struct scale parameter_scale(const struct model *model, const union parameters *parameters,
                             int index);

// As a Lua file would write it: "background.q", "streams[2].sigma".
struct parameter_name {
    char text[32];
};

struct parameter_name parameter_name(const struct model *model, int index);

// The keys of a component's parameters in their order, then NULL.
struct parameter_keys {
    const char *keys[BACKGROUND_PARAMETER_COUNT + 1];
};

struct parameter_keys parameter_keys(const struct model *model, int component);

// Lists the parameters that are free where a file does not say, and returns their number.
int usual_free_parameters(const struct model *model, int *indices);

#endif
