// How a galaxy's components mix, as the kernels take it. A GPU compiles this too.
#ifndef STARSIFT_BACKEND_MIXTURE_H
#define STARSIFT_BACKEND_MIXTURE_H

#include "backend/layout.h"
#include "model/galaxy.h"

// Fills in all but the integrals.
DEVICE void mixture_init(GLOBAL struct mixture *mixture, GLOBAL const struct galaxy *galaxy)
{
    *mixture = (struct mixture){.aux_a = galaxy->background.aux_a,
                                .aux_b = galaxy->background.aux_b,
                                .aux_c = galaxy->background.aux_c,
                                .floor = TERM_FLOOR / galaxy->total_weight};
    for (int k = 0; k <= galaxy->stream_count; k++)
        mixture->weights[k] = galaxy->weights[k];
}

#endif
