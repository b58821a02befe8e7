// The stars that were found and that a Galaxy expects, in small cells of sky and in shells: for
// pictures, the goodness of fit and the search for more streams.
#ifndef STARSIFT_SURVEY_ATLAS_H
#define STARSIFT_SURVEY_ATLAS_H

#include "fit/goodness.h"
#include "survey/mosaic.h"

enum atlas_layer { LAYER_FOUND, LAYER_EXPECTED, LAYER_BACKGROUND, LAYER_COUNT };

struct atlas {
    const struct shells *shells;
    struct tiles cells; // all of one level, in order; some may be empty
    double *steradians; // that were observed of each
    double *counts;     // by cell, layer and shell
};

// The mosaic must outlive it, but need not be laid. Free it after a failure too.
bool atlas_init(struct atlas *atlas, struct surveyor *surveyor, const struct mosaic *mosaic,
                const struct milky_way *galaxy, struct starsift_error *error);
void atlas_free(struct atlas *atlas);

static inline double *atlas_counts(const struct atlas *atlas, size_t cell, enum atlas_layer layer)
{
    return atlas->counts + (cell * LAYER_COUNT + layer) * (size_t)atlas->shells->count;
}

// Over the shells from `first` up to `end`.
static inline double atlas_sum(const struct atlas *atlas, size_t cell, enum atlas_layer layer,
                               int first, int end)
{
    double sum = 0;
    for (int g = first; g < end; g++)
        sum += atlas_counts(atlas, cell, layer)[g];
    return sum;
}

// The side of a mean cell at a level, in degrees.
static inline double cell_degrees(int level)
{
    return ldexp(sqrt(4 * PI / CUBE_FACES), -level) / RADIANS_PER_DEGREE;
}

// Adds the atlas's chi-squares to a zeroed sum, for goodness_conclude. Its sizes are in degrees.
void atlas_add_deviates(const struct atlas *atlas, struct goodness *sums);

// The stretch of great circle, at one distance, along which the stars most exceed the model. It
// becomes a stream of FOUND_KNOTS knots, for a climb to begin from.
enum { FOUND_KNOTS = 3 };
bool atlas_find_stream(const struct atlas *atlas, struct surveyor *surveyor,
                       const struct milky_way *galaxy, struct part *stream,
                       struct starsift_error *error);

#endif
