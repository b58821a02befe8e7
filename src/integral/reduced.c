// Each component's boxes are summed and split, the worst first, until their errors add up to less
// than the tolerance.
//
// That goes in rounds, so that a backend gets many boxes at once. What a round does depends on its
// own integral alone, so a result does not depend on what else shares the batch.
#include "integral/reduced.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "integral/box.h"

enum {
    MAX_OPEN_BOXES = 1 << 17,   // of one integral
    MAX_SHARED_BOXES = 1 << 17, // past this, later integrals wait for earlier ones to finish
    MAX_BATCH_JOBS = 1 << 17,
    SHARD_INTEGRALS = 128,
    KEPT_BOXES = 256, // room for so many stays with an integral's place, as allocating is slow
    // Early rounds are short, since they work without knowing the size of the sum.
    LEAST_ROUND_BOXES = 8,
    MOST_ROUND_BOXES = 512,
    MOST_ROUND_SPLITS = 4096,
    SPLIT_COST = 500, // in points
};

static const double negligible_share = 1e-6;  // of the error allowed
static const double rounding_share = 1e-13;   // of a box's own sum
static const double cancelling_error = 1e-14; // of all boxes' sums, signs aside
static const double noise_share = 1e-12;      // of those too; an integral below it is zero

enum refinement_state {
    REFINEMENT_WORKING,
    REFINEMENT_DONE,
    REFINEMENT_GAVE_UP, // the grid is the cheaper or the only way
};

struct box_list {
    struct box *boxes;
    size_t count, capacity;
};

// One component's integral.
struct refinement {
    const struct stripe_frame *frame;
    const struct galaxy *galaxy;
    int component;
    int component_index; // in the batch
    double tolerance;
    double point_budget;

    enum refinement_state state;
    double moments[MOMENT_COUNT], error; // the value and error are as of the last round
    double points;
    bool is_cancelled;

    struct box_list open;              // a heap, the largest error on top
    struct box_list pending;           // the round's, for the backend
    size_t first_job;                  // of those, in its shard's batch
    struct kahan closed[MOMENT_COUNT]; // of boxes that need no more work
    double closed_magnitude;           // their values, signs aside
    double dropped_error;              // theirs, where it was too small to keep them for
    double rounding_error;             // theirs, where the rules differed only by rounding
    size_t summed_count, split_count;
};

// Consecutive integrals, whose rounds one thread prepares.
struct shard {
    struct batch batch;
    size_t active_count; // its first integrals, whose rounds are in that
    size_t first_job;    // of those, in the whole batch
    bool has_failed;
    struct starsift_error error;
};

struct reduced {
    const struct grid *grid;
    struct axis_trees *trees;
    struct pool *pool;
    size_t width, count; // components a set, and refinements
    struct refinement *refinements;
    size_t capacity, used; // those past `used` hold nothing yet
    struct shard shards[MAX_REDUCED_INTEGRALS / SHARD_INTEGRALS];
};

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

static bool refinement_add(struct refinement *refinement, struct box box,
                           struct starsift_error *error)
{
    box_inspect(&box, refinement->frame, refinement->galaxy, refinement->component,
                refinement->tolerance);
    return file_box(refinement, &box, error);
}

static bool split(struct refinement *refinement, struct box box, struct starsift_error *error)
{
    struct segment *halves = segment_halves(box.segments[box.split_axis], error);
    if (!halves)
        return false;
    refinement->split_count++;
    box.depth++;
    for (int half = 0; half < 2; half++) {
        box.segments[box.split_axis] = &halves[half];
        if (!refinement_add(refinement, box, error))
            return false;
    }
    return true;
}

static bool submit(struct refinement *refinement, struct box box, struct starsift_error *error)
{
    struct box_list *pending = &refinement->pending;
    if (!RESERVE(pending->boxes, pending->capacity, pending->count + 1, error))
        return false;
    pending->boxes[pending->count++] = box;
    refinement->summed_count++;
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

    // Where cuts take away nearly all, rounding leaves the rest few digits, or none.
    double allowed = allowed_error(refinement), rounding = cancelling_error * magnitude;
    if (open_error <= fmax(allowed, rounding)) {
        refinement->is_cancelled =
            fabs(refinement->moments[MOMENT_VALUE]) + refinement->error < noise_share * magnitude;
        bool is_vouched = fmax(rounding, refinement->dropped_error) <= allowed;
        return is_vouched || refinement->is_cancelled ? REFINEMENT_DONE : REFINEMENT_GAVE_UP;
    }
    double cost = refinement->points + SPLIT_COST * (double)refinement->split_count;
    return cost > refinement->point_budget || refinement->open.count > MAX_OPEN_BOXES
               ? REFINEMENT_GAVE_UP
               : REFINEMENT_WORKING;
}

static void empty_list(struct box_list *list, size_t kept)
{
    list->count = 0;
    if (list->capacity <= kept)
        return;
    free(list->boxes);
    *list = (struct box_list){0};
}

static void empty_lists(struct refinement *refinement, size_t kept)
{
    empty_list(&refinement->open, kept);
    empty_list(&refinement->pending, kept);
}

static void conclude(struct refinement *refinement)
{
    for (size_t i = 0; i < refinement->open.count; i++)
        add_moments(refinement->closed, &refinement->open.boxes[i]);
    for (int m = 0; m < MOMENT_COUNT; m++)
        refinement->moments[m] = refinement->is_cancelled ? 0 : kahan_total(refinement->closed[m]);
    empty_lists(refinement, KEPT_BOXES);
}

// Chooses the next round's boxes, or else leaves the working state.
static bool refinement_choose(struct refinement *refinement, struct starsift_error *error)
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
                                    : submit(refinement, box, error)))
            return false;
    } while (open->count > 0 && open->boxes[0].error > fair_error &&
             refinement->pending.count < room && refinement->split_count < last_split);
    return true;
}

static bool refinement_take_sums(struct refinement *refinement, const double *sums, int depth,
                                 struct starsift_error *error)
{
    for (size_t i = 0, job = refinement->first_job; i < refinement->pending.count; i++) {
        struct box *box = &refinement->pending.boxes[i];
        job += box_take_sums(box, sums + job * (size_t)depth, depth);
        if (!file_box(refinement, box, error))
            return false;
    }
    refinement->pending.count = 0;
    return true;
}

struct reduced *reduced_create(const struct grid *grid, struct axis_trees *trees, struct pool *pool,
                               struct starsift_error *error)
{
    struct reduced *reduced = allocate(1, sizeof *reduced, error);
    if (reduced) {
        reduced->grid = grid;
        reduced->trees = trees;
        reduced->pool = pool;
    }
    return reduced;
}

void reduced_free(struct reduced *reduced)
{
    if (!reduced)
        return;
    for (size_t i = 0; i < reduced->used; i++)
        empty_lists(&reduced->refinements[i], 0);
    for (size_t i = 0; i < COUNT_OF(reduced->shards); i++)
        batch_free(&reduced->shards[i].batch);
    free(reduced->refinements);
    free(reduced);
}

// The stripe and its cuts share one heap, so the tolerance applies to what is left of the stripe.
static bool add_areas(struct reduced *reduced, struct refinement *refinement,
                      struct starsift_error *error)
{
    for (int area = 0; area < reduced->grid->area_count; area++) {
        struct box box = {.sign = area_sign(area)};
        for (enum axis_kind axis = 0; axis < AXIS_COUNT; axis++)
            box.segments[axis] = axis_trees_root(reduced->trees, area, axis);
        if (!refinement_add(refinement, box, error))
            return false;
    }
    return true;
}

bool reduced_begin(struct reduced *reduced, const struct galaxy *galaxies, size_t set_count,
                   double tolerance, double point_budget, struct starsift_error *error)
{
    for (size_t i = 0; i < reduced->count; i++)
        empty_lists(&reduced->refinements[i], KEPT_BOXES);
    for (size_t i = 0; i < COUNT_OF(reduced->shards); i++)
        reduced->shards[i].active_count = reduced->shards[i].batch.job_count = 0;
    reduced->width = 1 + (size_t)galaxies[0].stream_count;
    reduced->count = 0;
    if (!RESERVE(reduced->refinements, reduced->capacity, set_count * reduced->width, error))
        return false;
    while (reduced->count < set_count * reduced->width) {
        size_t i = reduced->count++;
        if (i == reduced->used)
            reduced->refinements[reduced->used++] = (struct refinement){0};
        int breaks = galaxies[i / reduced->width].components[0].halo.break_count;
        reduced->refinements[i] = (struct refinement){
            .frame = &reduced->grid->frame,
            .galaxy = &galaxies[i / reduced->width],
            .component = (int)(i % reduced->width),
            .component_index = (int)i,
            .tolerance = tolerance,
            .open = reduced->refinements[i].open,
            .pending = reduced->refinements[i].pending,
            .point_budget = point_budget * (i % reduced->width || breaks < 1 ? 1 : breaks),
        };
        if (!add_areas(reduced, &reduced->refinements[i], error))
            return false;
    }
    return true;
}

void reduced_skip(struct reduced *reduced, size_t set, int component)
{
    reduced->refinements[set * reduced->width + (size_t)component].state = REFINEMENT_DONE;
}

bool reduced_is_finished(const struct reduced *reduced)
{
    for (size_t i = 0; i < reduced->count; i++)
        if (reduced->refinements[i].state == REFINEMENT_WORKING)
            return false;
    return true;
}

struct step {
    struct reduced *reduced;
    const struct batch *batch;
    double points;
    size_t shard_count;
};

// Takes the answers to a shard's rounds, and fills its batch with the next, as far as they fit.
static bool advance_shard(const struct step *step, struct shard *shard,
                          struct refinement *refinements, size_t count)
{
    const struct batch *whole = step->batch;
    struct batch *batch = &shard->batch;
    for (size_t i = 0; i < shard->active_count; i++)
        if (refinements[i].pending.count > 0 &&
            !refinement_take_sums(&refinements[i],
                                  whole->sums + shard->first_job * batch_row(whole), whole->depth,
                                  &shard->error))
            return false;
    struct rule_places places = {0};
    size_t boxes = 0, shards = step->shard_count;
    batch_begin(batch, &whole->frame, NULL, 0, 1);
    for (shard->active_count = 0; shard->active_count < count;) {
        struct refinement *refinement = &refinements[shard->active_count++];
        if (refinement->state != REFINEMENT_WORKING)
            continue;
        if (!refinement_choose(refinement, &shard->error))
            return false;
        double points_before = batch->points;
        refinement->first_job = batch->job_count;
        for (size_t i = 0; i < refinement->pending.count; i++)
            if (!box_add_jobs(&refinement->pending.boxes[i], refinement->component_index, batch,
                              &places, &shard->error))
                return false;
        refinement->points += batch->points - points_before;
        boxes += refinement->open.count;
        if (batch->points * (double)shards > step->points ||
            batch->job_count * shards > MAX_BATCH_JOBS || boxes * shards > MAX_SHARED_BOXES)
            break;
    }
    return true;
}

static void shard_task(void *context, size_t index)
{
    const struct step *step = context;
    struct reduced *reduced = step->reduced;
    size_t first = index * SHARD_INTEGRALS, left = reduced->count - first;
    reduced->shards[index].has_failed =
        !advance_shard(step, &reduced->shards[index], reduced->refinements + first,
                       left < SHARD_INTEGRALS ? left : SHARD_INTEGRALS);
}

bool reduced_step(struct reduced *reduced, struct backend *backend, double points,
                  struct batch *batch, struct starsift_error *error)
{
    size_t count = (reduced->count + SHARD_INTEGRALS - 1) / SHARD_INTEGRALS;
    for (struct shard *shard = reduced->shards; shard < reduced->shards + count; shard++) {
        shard->first_job = batch->job_count;
        if (!batch_append(batch, &shard->batch, error))
            return false;
    }
    if (batch->job_count > 0 && !backend_sum(backend, batch, error))
        return false;
    pool_run(reduced->pool, shard_task, &(struct step){reduced, batch, points, count}, count, 1);
    for (struct shard *shard = reduced->shards; shard < reduced->shards + count; shard++)
        if (shard->has_failed) {
            *error = shard->error;
            return false;
        }
    return true;
}

struct set_sums reduced_sums(const struct reduced *reduced, size_t set)
{
    struct set_sums result = {.vouched = true};
    for (size_t k = 0; k < reduced->width; k++) {
        const struct refinement *refinement = &reduced->refinements[set * reduced->width + k];
        result.vouched &= refinement->state == REFINEMENT_DONE;
        memcpy(result.moments[k], refinement->moments, sizeof refinement->moments);
        result.is_cancelled[k] = refinement->is_cancelled;
        result.errors[k] = refinement->error;
        result.points += refinement->points;
    }
    return result;
}
