#include "engine/results.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A row holds these, then the integrals, then the likelihoods.
enum { FITNESS, ESTIMATED_ERROR, POINTS, FIXED_COLUMNS };

static size_t row_length(const struct results *results)
{
    return FIXED_COLUMNS + 2 * (size_t)results->component_count;
}

bool results_init(struct results *results, int component_count, size_t capacity,
                  struct starsift_error *error)
{
    *results = (struct results){.component_count = component_count, .capacity = capacity};
    results->numbers = allocate(capacity * row_length(results), sizeof(double), error);
    results->flaws = results->numbers ? allocate(capacity, sizeof(struct flaw), error) : NULL;
    return results->flaws != NULL;
}

void results_free(struct results *results)
{
    free(results->numbers);
    free(results->flaws);
    *results = (struct results){0};
}

void results_append(struct results *results, const struct set_result *result)
{
    size_t components = (size_t)results->component_count;
    results->flaws[results->count] = result->flaw;
    double *row = results->numbers + results->count++ * row_length(results);
    row[FITNESS] = result->fitness;
    row[ESTIMATED_ERROR] = result->estimated_error;
    row[POINTS] = result->points;
    memcpy(row + FIXED_COLUMNS, result->integrals, components * sizeof *row);
    memcpy(row + FIXED_COLUMNS + components, result->likelihoods, components * sizeof *row);
}

struct set_result results_at(const struct results *results, size_t index)
{
    size_t components = (size_t)results->component_count;
    const double *row = results->numbers + index * row_length(results);
    struct set_result result = {.fitness = row[FITNESS],
                                .estimated_error = row[ESTIMATED_ERROR],
                                .points = row[POINTS],
                                .flaw = results->flaws[index]};
    memcpy(result.integrals, row + FIXED_COLUMNS, components * sizeof *row);
    memcpy(result.likelihoods, row + FIXED_COLUMNS + components, components * sizeof *row);
    return result;
}

void result_set_likelihoods(struct set_result *result, const struct kahan *log2_sums,
                            int component_count, size_t star_count)
{
    double to_mean_log10 = log10(2) / (double)star_count;
    double fitness = kahan_total(log2_sums[component_count]) * to_mean_log10;
    bool finite = isfinite(fitness);
    for (int k = 0; k < component_count; k++) {
        result->likelihoods[k] = kahan_total(log2_sums[k]) * to_mean_log10;
        finite &= isfinite(result->likelihoods[k]) && isfinite(result->integrals[k]);
    }
    result->fitness = finite ? fitness : FAILED_FITNESS;
}

struct flaw_text flaw_text(struct flaw flaw)
{
    static const char *const parts[][2] = {
        [FLAW_NONE] = {""},
        [FLAW_NOT_FINITE] = {"an integral or a star's probability is not positive; does a stream "
                             "vanish, or lie wholly outside the area?"},
        [FLAW_NEGATIVE] = {"the background's density is negative; keep a share from 0 to 1, and "
                           "the halo and its aux term positive"},
        [FLAW_COARSE_GRID] = {"the grid is too coarse to normalise ", "; give the area more steps"},
        [FLAW_ON_STRAYS] = {"most of the stars of ",
                            " lie outside the area or in a cut; give --inside-only"},
        [FLAW_MANY_STRAYS] = {"many stars lie outside the area or in a cut; give --inside-only"},
    };
    const char *const *part = parts[flaw.kind];
    char component[24] = "the background";
    if (flaw.component > 0)
        (void)snprintf(component, sizeof component, "stream %d", flaw.component);
    struct flaw_text text;
    (void)snprintf(text.text, sizeof text.text, "%s%s%s", part[0], part[1] ? component : "",
                   part[1] ? part[1] : "");
    return text;
}

void warn_of_flaw(const struct warnings *warnings, struct flaw flaw)
{
    if (flaw.kind)
        warn(warnings, "the fitness is no likelihood: %s", flaw_text(flaw).text);
}
