// What a workunit says: the model's switches, its parameters, the surveyed areas and the stars.
// docs/model.md gives the mathematics.
#ifndef STARSIFT_MODEL_MODEL_H
#define STARSIFT_MODEL_MODEL_H

#include <stdbool.h>
#include <stddef.h>

#include "base/crew.h"

enum {
    MAX_STREAMS = 32,
    MAX_COMPONENTS = 1 + MAX_STREAMS, // component 0 is the background, component k is stream k
    MAX_CONVOLVE = 1024,
    MAX_WEDGE = 144, // a full turn of 2.5-degree stripes
};

enum model_variant { MODEL_CLASSIC, MODEL_THICK_DISK };

// The choices that no parameter set can change.
struct model {
    enum model_variant variant;
    bool modfit;
    bool broken_power_law;
    bool aux_term; // whether aux_a, aux_b and aux_c count
    bool sgr_coordinates;
    int wedge;
    int convolve; // nodes along the line of sight
    int stream_count;
    int halo; // its place in the list of halos; 0 is MilkyWay@home's
};

// By the names of MilkyWay@home's halos. Others keep epsilon and q, and use the rest their own way.
struct background_parameters {
    double epsilon; // classic: log of the weight; thick-disk: the halo's share
    double alpha;   // inner power
    double q;       // flattening
    double r0;      // kpc; the thick-disk model ignores it
    double delta;   // outer power
    double aux_a, aux_b, aux_c;
};

struct stream_parameters {
    double epsilon;    // log of the weight
    double mu;         // degrees
    double r;          // kpc
    double theta, phi; // radians
    double sigma;      // kpc
};

enum {
    BACKGROUND_PARAMETER_COUNT = sizeof(struct background_parameters) / sizeof(double),
    STREAM_PARAMETER_COUNT = sizeof(struct stream_parameters) / sizeof(double),
    MAX_PARAMETERS = BACKGROUND_PARAMETER_COUNT + MAX_STREAMS * STREAM_PARAMETER_COUNT,
};

// By name for the model, by index for parameter sets, whose order this is.
union parameters {
    struct {
        struct background_parameters background;
        struct stream_parameters streams[MAX_STREAMS];
    };
    double values[MAX_PARAMETERS];
};

enum parameter_role {
    PARAMETER_PLAIN,
    PARAMETER_SHARE,     // makes sense from 0 to 1 only
    PARAMETER_AUX,       // a file that gives or frees one switches the aux term on
    PARAMETER_LONGITUDE, // along the stripe, whose ends are its bounds; 360 more is the same
    PARAMETER_POLAR,     // these two give the direction of a line
    PARAMETER_AZIMUTH,
    PARAMETER_WIDTH, // its sign does not matter
};

struct axis {
    double min, max;
    int steps;
};

// A box of the survey with its grid. Files call the magnitude axis "r".
struct area {
    struct axis magnitude;
    struct axis mu, nu; // degrees
};

struct star {
    double l, b; // Galactic degrees
    double r;    // kpc
};

DEVICE int model_component_count(GLOBAL const struct model *model)
{
    return 1 + model->stream_count;
}

// Where a component's values start in `union parameters`.
DEVICE int component_index(int component)
{
    return component ? BACKGROUND_PARAMETER_COUNT + (component - 1) * STREAM_PARAMETER_COUNT : 0;
}

DEVICE int component_of_index(int index)
{
    int in_streams = index - BACKGROUND_PARAMETER_COUNT;
    return in_streams < 0 ? 0 : 1 + in_streams / STREAM_PARAMETER_COUNT;
}

// Where a stream's do, counting streams from 0.
DEVICE int stream_index(int stream)
{
    return component_index(1 + stream);
}

#define BACKGROUND_INDEX(field)                                                                    \
    ((int)(offsetof(struct background_parameters, field) / sizeof(double)))
#define STREAM_INDEX(stream, field)                                                                \
    (stream_index(stream) + (int)(offsetof(struct stream_parameters, field) / sizeof(double)))

DEVICE int model_parameter_count(GLOBAL const struct model *model)
{
    return stream_index(model->stream_count);
}

DEVICE bool model_has_disk(GLOBAL const struct model *model)
{
    return model->variant == MODEL_THICK_DISK && !model->broken_power_law;
}

// Copies the model's own alone, which are a tenth of the union.
DEVICE void parameters_copy(GLOBAL const struct model *model, GLOBAL union parameters *to,
                            GLOBAL const union parameters *from)
{
    EACH (i, model_parameter_count(model))
        to->values[i] = from->values[i];
}

#endif
