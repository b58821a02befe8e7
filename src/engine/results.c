#include "engine/results.h"

#include <math.h>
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
    return results->numbers != NULL;
}

void results_free(struct results *results)
{
    free(results->numbers);
    *results = (struct results){0};
}

void results_append(struct results *results, const struct set_result *result)
{
    size_t components = (size_t)results->component_count;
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
    struct set_result result = {
        .fitness = row[FITNESS], .estimated_error = row[ESTIMATED_ERROR], .points = row[POINTS]};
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
