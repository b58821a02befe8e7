#include "run/memberships.h"

#include <math.h>
#include <string.h>

// `probabilities` points at the star's entry in its block's first row.
static void fill_row(double *row, const double *probabilities, const struct mixture *mixture,
                     int width, bool failed)
{
    double total = failed ? NAN : 0;
    for (int k = 0; k < width; k++, probabilities += BLOCK_STARS) {
        row[k] = *probabilities / mixture->integrals[k] * mixture->weights[k];
        total += row[k];
    }
    for (int k = 0; k < width; k++)
        row[k] /= total;
}

double *memberships(struct plan *plan, const double *set, const struct set_result *result,
                    struct starsift_error *error)
{
    const struct star_table *stars = plan->stars;
    size_t width = (size_t)plan->width;
    double *rows = allocate(stars->star_count * width, sizeof *rows, error);
    if (!rows)
        return NULL;

    plan_fill_stars(plan, stars->block_count);
    union parameters parameters = workunit_parameters(plan->workunit, set);
    struct galaxy galaxy;
    struct component components[MAX_COMPONENTS];
    struct mixture mixture;
    galaxy_init(&galaxy, &plan->workunit->model, &parameters);
    components_init(components, &galaxy);
    mixture_init(&mixture, &galaxy);
    memcpy(mixture.integrals, result->integrals, sizeof mixture.integrals);

    struct star_batch batch = {.stars = stars,
                               .components = components,
                               .mixtures = &mixture,
                               .width = plan->width,
                               .depth = 1};
    double probabilities[MAX_COMPONENTS * BLOCK_STARS];
    for (size_t slot = 0; slot < stars->star_count; slot++) {
        if (slot % BLOCK_STARS == 0)
            plan->cpu->kernels->star_probabilities(&batch, slot / BLOCK_STARS, probabilities);
        fill_row(rows + stars->file_index[slot] * width, probabilities + slot % BLOCK_STARS,
                 &mixture, plan->width, result->fitness == FAILED_FITNESS);
    }
    return rows;
}
