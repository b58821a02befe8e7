// The share of the stars that a model expects in each cell of the surveyed volume.
#ifndef STARSIFT_ENGINE_EXPECTATION_H
#define STARSIFT_ENGINE_EXPECTATION_H

#include "engine/engine.h"
#include "model/sector.h"

struct expectation {
    const struct model *model;
    union parameters parameters;
    struct galaxy galaxy;
    struct moments integrals; // over all the cells, as the likelihood defines them
    int depth;                // as in struct batch
    size_t row_length;
    double *rows; // for each cell: each component's moments, then the aux term's
};

// For cells that tile the stripe, on the engine's CPU. `varied` names the parameters whose slopes
// are wanted, or is NULL. STARSIFT_BAD_INPUT if the model is no distribution over the cells. Call
// expectation_free after a failure too.
bool expectation_init(struct expectation *expectation, struct engine *engine,
                      const union parameters *parameters, const struct bundle *varied,
                      const struct footprint *footprint, const struct sector *cells,
                      size_t cell_count, struct starsift_error *error);
void expectation_free(struct expectation *expectation);

double expectation_share(const struct expectation *expectation, size_t cell, int component);

// Returns the share of all components together, and gives its derivatives.
double expectation_slopes(const struct expectation *expectation, size_t cell,
                          union parameters *slopes);

#endif
