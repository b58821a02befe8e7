// A population's shells of observed distance, and the blur that fills them from true distances.
#ifndef STARSIFT_SURVEY_SHELLS_H
#define STARSIFT_SURVEY_SHELLS_H

#include "backend/mosaic_batch.h"
#include "sky/survey.h"
#include "survey/tile.h"

struct shells {
    const struct survey *survey;
    int population;
    int count;                    // the plan's is rounded up
    double edges[MAX_SHELLS + 1]; // ln kpc; every field's limits are among them
    struct stencil {
        int first, count;
    } stencils[MAX_SHELLS]; // the shells that tell how the stars lie within each
    struct blur_plan plan;
    double *distances, *shares;
    int *bands;
};

// For climbs, pictures and drawn stars. Free them after a failure too.
bool shells_init(struct shells *shells, const struct survey *survey, int population,
                 struct starsift_error *error);

// The same for exact integrals, which may need so many that they take the depths in slabs.
int shells_slab_count(const struct survey *survey, int population);
bool shells_init_slab(struct shells *shells, const struct survey *survey, int population, int slab,
                      struct starsift_error *error);

void shells_free(struct shells *shells);

int shell_at(const struct shells *shells, double depth);

// Adds the multiples of each shell's stars that sum to `factor` times those in a range of depths.
void shells_add_range(const struct shells *shells, struct interval depths, double factor,
                      double *shares);

static inline struct blur shells_blur(const struct shells *shells)
{
    return (struct blur){&shells->plan, shells->distances, shells->bands, shells->shares};
}

// Begins a tile's records: its rays, with the weights that integrate a smooth function over what
// was observed of each shell, and no stars. Returns the steradians that were observed at all.
double shells_measure(const struct shells *shells, struct tile tile, double *records);

#endif
