#include "integral/reduced.h"

#include <stdlib.h>
#include <string.h>

#include "integral/refinement.h"

enum {
    MAX_RADIAL_POINTS = 1 << 22, // 64 MB, fifty times a production workunit's
    MAX_SHARED_BOXES = 1 << 17,  // past this, later integrals wait for earlier ones to finish
    MAX_BATCH_JOBS = 1 << 14,
    SIGN_COUNT = 2,
};

static const double signs[SIGN_COUNT] = {1, -1};

struct area_trees {
    struct axis_tree mu, nu;
    struct axis_tree radial[SIGN_COUNT]; // empty if an earlier area's serve
};

struct reduced {
    const struct survey *survey;
    double tolerance;
    size_t width, count; // components a set, and refinements
    struct refinement refinements[MAX_REDUCED_INTEGRALS];
    struct area_trees areas[];
};

// Cuts mostly share the stripe's magnitudes, and so its radial trees.
static int first_with_same_magnitudes(const struct survey *survey, int area)
{
    const struct axis *own = &survey->areas[area].magnitude;
    for (int other = 0;; other++) {
        const struct axis *axis = &survey->areas[other].magnitude;
        if (axis->min == own->min && axis->max == own->max && axis->steps == own->steps)
            return other;
    }
}

bool reduced_is_possible(const struct survey *survey)
{
    double points = 0;
    for (int area = 0; area < survey->area_count; area++)
        if (first_with_same_magnitudes(survey, area) == area)
            points += (double)survey->areas[area].magnitude.steps * survey->selection->node_count;
    return points <= MAX_RADIAL_POINTS;
}

static bool area_trees_init(struct area_trees *trees, const struct survey *survey, int index,
                            struct starsift_error *error)
{
    const struct area *area = &survey->areas[index];
    for (int s = 0; s < SIGN_COUNT && first_with_same_magnitudes(survey, index) == index; s++)
        if (!axis_tree_init_radial(&trees->radial[s], survey->selection, &area->magnitude, signs[s],
                                   error))
            return false;
    return axis_tree_init_angular(&trees->mu, AXIS_MU, &area->mu, error) &&
           axis_tree_init_angular(&trees->nu, AXIS_NU, &area->nu, error);
}

struct reduced *reduced_create(const struct survey *survey, double tolerance,
                               struct starsift_error *error)
{
    size_t size = sizeof(struct reduced) + (size_t)survey->area_count * sizeof(struct area_trees);
    struct reduced *reduced = allocate(1, size, error);
    if (!reduced)
        return NULL;
    reduced->survey = survey;
    reduced->tolerance = tolerance;
    for (int area = 0; area < survey->area_count; area++) {
        if (!area_trees_init(&reduced->areas[area], survey, area, error)) {
            reduced_free(reduced);
            return NULL;
        }
    }
    return reduced;
}

void reduced_free(struct reduced *reduced)
{
    if (!reduced)
        return;
    for (size_t i = 0; i < reduced->count; i++)
        refinement_free(&reduced->refinements[i]);
    for (int area = 0; area < reduced->survey->area_count; area++) {
        axis_tree_free(&reduced->areas[area].mu);
        axis_tree_free(&reduced->areas[area].nu);
        for (int s = 0; s < SIGN_COUNT; s++)
            axis_tree_free(&reduced->areas[area].radial[s]);
    }
    free(reduced);
}

// The stripe and its cuts share one heap, so the tolerance applies to what is left of the stripe.
static bool add_areas(struct reduced *reduced, struct refinement *refinement,
                      struct starsift_error *error)
{
    for (int area = 0; area < reduced->survey->area_count; area++) {
        struct area_trees *own = &reduced->areas[area];
        struct area_trees *twin =
            &reduced->areas[first_with_same_magnitudes(reduced->survey, area)];
        for (int s = 0; s < SIGN_COUNT; s++) {
            struct box box = {.segments = {&twin->radial[s].root, &own->mu.root, &own->nu.root},
                              .sign = area_sign(area) * signs[s]};
            if (twin->radial[s].root.all.count > 0 && !refinement_add(refinement, box, error))
                return false;
        }
    }
    return true;
}

bool reduced_begin(struct reduced *reduced, const struct galaxy *galaxies, size_t set_count,
                   double point_budget, struct starsift_error *error)
{
    for (size_t i = 0; i < reduced->count; i++)
        refinement_free(&reduced->refinements[i]);
    reduced->width = 1 + (size_t)galaxies[0].stream_count;
    reduced->count = set_count * reduced->width;
    for (size_t i = 0; i < reduced->count; i++) {
        reduced->refinements[i] = (struct refinement){
            .frame = &reduced->survey->frame,
            .galaxy = &galaxies[i / reduced->width],
            .component = (int)(i % reduced->width),
            .component_index = (int)i,
            .tolerance = reduced->tolerance,
            .point_budget = point_budget,
        };
        if (!add_areas(reduced, &reduced->refinements[i], error))
            return false;
    }
    return true;
}

bool reduced_is_finished(const struct reduced *reduced)
{
    for (size_t i = 0; i < reduced->count; i++)
        if (reduced->refinements[i].state == REFINEMENT_WORKING)
            return false;
    return true;
}

static bool fill(struct reduced *reduced, double points, struct batch *batch,
                 struct starsift_error *error)
{
    size_t boxes = 0;
    for (size_t i = 0; i < reduced->count; i++) {
        struct refinement *refinement = &reduced->refinements[i];
        if (refinement->state == REFINEMENT_WORKING && !refinement_fill(refinement, batch, error))
            return false;
        boxes += refinement->open.capacity;
        if (batch->points > points || batch->job_count > MAX_BATCH_JOBS || boxes > MAX_SHARED_BOXES)
            break;
    }
    return true;
}

bool reduced_step(struct reduced *reduced, struct backend *backend, double points,
                  struct batch *batch, struct starsift_error *error)
{
    if (!fill(reduced, points, batch, error) ||
        (batch->job_count > 0 && !backend_sum(backend, batch, error)))
        return false;
    const double *sums = batch->sums;
    for (size_t i = 0; i < reduced->count; i++)
        if (!refinement_advance(&reduced->refinements[i], &sums, batch->depth, error))
            return false;
    return true;
}

struct set_sums reduced_sums(const struct reduced *reduced, size_t set)
{
    struct set_sums result = {.vouched = true};
    for (size_t k = 0; k < reduced->width; k++) {
        const struct refinement *refinement = &reduced->refinements[set * reduced->width + k];
        result.vouched &= refinement->state == REFINEMENT_DONE;
        memcpy(result.moments[k], refinement->moments, sizeof refinement->moments);
        result.errors[k] = refinement->error;
        result.points += refinement->points;
    }
    return result;
}
