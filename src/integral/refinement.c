#include "integral/refinement.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_OPEN_BOXES = 1 << 17,
    // Early rounds are short, since they work without knowing the size of the sum.
    LEAST_ROUND_BOXES = 8,
    MOST_ROUND_BOXES = 512,
    MOST_ROUND_SPLITS = 4096,
    SPLIT_COST = 500, // in points
};

static const double negligible_share = 1e-6;  // of the error allowed
static const double rounding_share = 1e-13;   // of a box's own sum
static const double cancelling_error = 1e-14; // of all boxes' sums, signs aside

// Among boxes without a bound the deepest goes first, so that they are finished off a few at a
// time.
static bool is_worse(const struct box *a, const struct box *b)
{
    return a->error != b->error ? a->error > b->error : a->depth > b->depth;
}

static bool heap_push(struct box_list *heap, const struct box *box, struct starsift_error *error)
{
    if (!RESERVE(heap->boxes, heap->capacity, heap->count + 1, error))
        return false;
    size_t slot = heap->count++;
    for (; slot > 0 && is_worse(box, &heap->boxes[(slot - 1) / 2]); slot = (slot - 1) / 2)
        heap->boxes[slot] = heap->boxes[(slot - 1) / 2];
    heap->boxes[slot] = *box;
    return true;
}

static struct box heap_pop(struct box_list *heap)
{
    struct box worst = heap->boxes[0], last = heap->boxes[--heap->count];
    size_t slot = 0;
    for (size_t child = 1; child < heap->count; slot = child, child = 2 * slot + 1) {
        if (child + 1 < heap->count && is_worse(&heap->boxes[child + 1], &heap->boxes[child]))
            child++;
        if (!is_worse(&heap->boxes[child], &last))
            break;
        heap->boxes[slot] = heap->boxes[child];
    }
    heap->boxes[slot] = last;
    return worst;
}

// The error that each of the open and the dropped boxes may add up to.
static double allowed_error(const struct refinement *refinement)
{
    return refinement->tolerance * fabs(refinement->moments[MOMENT_VALUE]) / 2;
}

static void add_moments(struct kahan *sums, const struct box *box)
{
    for (int m = 0; m < MOMENT_COUNT; m++)
        kahan_add(&sums[m], box->moments[m]);
}

// Keeps a box open unless its error can never matter.
static bool file_box(struct refinement *refinement, const struct box *box,
                     struct starsift_error *error)
{
    double size = fabs(box->moments[MOMENT_VALUE]);
    if (box->error == 0 || box->error <= rounding_share * size)
        refinement->rounding_error += box->error;
    else if (box->error <= negligible_share * allowed_error(refinement))
        refinement->dropped_error += box->error;
    else
        return heap_push(&refinement->open, box, error);
    add_moments(refinement->closed, box);
    refinement->closed_magnitude += size;
    return true;
}

bool refinement_add(struct refinement *refinement, struct box box, struct starsift_error *error)
{
    box_inspect(&box, refinement->frame, refinement->galaxy, refinement->component);
    return file_box(refinement, &box, error);
}

static bool split(struct refinement *refinement, struct box box, struct starsift_error *error)
{
    struct segment *segment = box.segments[box.split_axis];
    if (!segment_make_halves(segment, error))
        return false;
    refinement->split_count++;
    box.depth++;
    for (int half = 0; half < 2; half++) {
        box.segments[box.split_axis] = &segment->halves[half];
        if (!refinement_add(refinement, box, error))
            return false;
    }
    return true;
}

static bool submit(struct refinement *refinement, struct box box, struct batch *batch,
                   struct starsift_error *error)
{
    struct box_list *pending = &refinement->pending;
    double points_before = batch->points;
    if (!RESERVE(pending->boxes, pending->capacity, pending->count + 1, error) ||
        !box_add_jobs(&box, refinement->component_index, batch, error))
        return false;
    pending->boxes[pending->count++] = box;
    refinement->summed_count++;
    refinement->points += batch->points - points_before;
    return true;
}

// Totals the boxes afresh: running totals would drown, as errors fall by hundreds of decades.
static enum refinement_state take_stock(struct refinement *refinement)
{
    struct kahan sum = refinement->closed[MOMENT_VALUE];
    double open_error = 0, magnitude = refinement->closed_magnitude;
    for (size_t i = 0; i < refinement->open.count; i++) {
        const struct box *box = &refinement->open.boxes[i];
        kahan_add(&sum, box->moments[MOMENT_VALUE]);
        magnitude += fabs(box->moments[MOMENT_VALUE]);
        open_error += box->error;
    }
    refinement->moments[MOMENT_VALUE] = kahan_total(sum);
    refinement->error = open_error + refinement->dropped_error + refinement->rounding_error;
    if (!isfinite(refinement->moments[MOMENT_VALUE]))
        return REFINEMENT_DONE;

    double allowed = allowed_error(refinement);
    if (open_error <= allowed) {
        // Where cuts take away nearly all, what is left may be mere rounding.
        bool drowned = cancelling_error * magnitude > allowed;
        return drowned || refinement->dropped_error > allowed ? REFINEMENT_GAVE_UP
                                                              : REFINEMENT_DONE;
    }
    double cost = refinement->points + SPLIT_COST * (double)refinement->split_count;
    return cost > refinement->point_budget || refinement->open.count > MAX_OPEN_BOXES
               ? REFINEMENT_GAVE_UP
               : REFINEMENT_WORKING;
}

static void conclude(struct refinement *refinement)
{
    for (size_t i = 0; i < refinement->open.count; i++)
        add_moments(refinement->closed, &refinement->open.boxes[i]);
    for (int m = 0; m < MOMENT_COUNT; m++)
        refinement->moments[m] = kahan_total(refinement->closed[m]);
    refinement_free(refinement);
}

bool refinement_fill(struct refinement *refinement, struct batch *batch,
                     struct starsift_error *error)
{
    refinement->state = take_stock(refinement);
    if (refinement->state != REFINEMENT_WORKING) {
        conclude(refinement);
        return true;
    }
    struct box_list *open = &refinement->open;
    double fair_error = allowed_error(refinement) / (double)open->count;
    size_t last_split = refinement->split_count + MOST_ROUND_SPLITS;
    size_t room = LEAST_ROUND_BOXES + refinement->summed_count / 2;
    room = room < MOST_ROUND_BOXES ? room : MOST_ROUND_BOXES;
    do {
        struct box box = heap_pop(open);
        if (!(box.next == BOX_SPLIT ? split(refinement, box, error)
                                    : submit(refinement, box, batch, error)))
            return false;
    } while (open->count > 0 && open->boxes[0].error > fair_error &&
             refinement->pending.count < room && refinement->split_count < last_split);
    return true;
}

bool refinement_advance(struct refinement *refinement, const double **sums, int depth,
                        struct starsift_error *error)
{
    for (size_t i = 0; i < refinement->pending.count; i++) {
        struct box *box = &refinement->pending.boxes[i];
        *sums += box_take_sums(box, *sums, depth) * (size_t)depth;
        if (!file_box(refinement, box, error))
            return false;
    }
    refinement->pending.count = 0;
    return true;
}

void refinement_free(struct refinement *refinement)
{
    free(refinement->open.boxes);
    free(refinement->pending.boxes);
    refinement->open = refinement->pending = (struct box_list){0};
}
