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
    struct blur_plan plan;
    double *distances, *shares;
    int *bands;
};

enum shell_use { SHELLS_FOR_CLIMBS, SHELLS_FOR_INTEGRALS };

// Free them after a failure too.
bool shells_init(struct shells *shells, const struct survey *survey, int population,
                 enum shell_use use, struct starsift_error *error);
void shells_free(struct shells *shells);

int shell_at(const struct shells *shells, double depth);

static inline struct blur shells_blur(const struct shells *shells)
{
    return (struct blur){&shells->plan, shells->distances, shells->bands, shells->shares};
}

// Begins a tile's records: its rays, with the weights that integrate a smooth function over what
// was observed of each shell, and no stars. Returns the steradians that were observed at all.
double shells_measure(const struct shells *shells, struct tile tile, double *records);

#endif
