#include "likelihood/star_batch.h"

void mixture_init(struct mixture *mixture, const struct galaxy *galaxy)
{
    *mixture = (struct mixture){.aux_a = galaxy->background.aux_a,
                                .aux_b = galaxy->background.aux_b,
                                .aux_c = galaxy->background.aux_c,
                                .floor = TERM_FLOOR / galaxy->total_weight};
    for (int k = 0; k <= galaxy->stream_count; k++)
        mixture->weights[k] = galaxy->weights[k];
}
