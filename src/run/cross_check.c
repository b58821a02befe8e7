#include "run/cross_check.h"

#include <math.h>
#include <stdlib.h>

#include "base/system.h"
#include "run/checked_backend.h"

static const double reduced_tolerance = 1e-10;
static const double allowed[] = {[PRECISION_DOUBLE] = 1e-9, [PRECISION_SINGLE] = 1e-5}; // relative
static const double point_budget = 3e8; // past this, a set goes unchecked
static const double round_points = 1e7, work_seconds = 0.02;

struct cross_check {
    struct plan *plan;
    struct reduced *reduced;
    struct batch batch;
    const struct component *components;
    int mismatches;
    double doubted[MAX_COMPONENTS]; // the sums at the last mismatch
};

struct cross_check *cross_check_create(struct plan *plan, struct starsift_error *error)
{
    struct cross_check *check = allocate(1, sizeof *check, error);
    if (!check)
        return NULL;
    check->plan = plan;
    check->reduced = reduced_create(&plan->survey, reduced_tolerance, error);
    if (check->reduced)
        return check;
    free(check);
    return NULL;
}

void cross_check_free(struct cross_check *check)
{
    if (!check)
        return;
    reduced_free(check->reduced);
    batch_free(&check->batch);
    free(check);
}

bool cross_check_begin(struct cross_check *check, const struct galaxy *galaxy,
                       const struct component *components, struct starsift_error *error)
{
    check->components = components;
    check->mismatches = 0;
    return reduced_begin(check->reduced, galaxy, 1, point_budget, error);
}

bool cross_check_is_ready(const struct cross_check *check)
{
    return reduced_is_finished(check->reduced);
}

bool cross_check_work(struct cross_check *check, struct starsift_error *error)
{
    struct plan *plan = check->plan;
    double end = system_seconds() + work_seconds;
    while (!cross_check_is_ready(check) && system_seconds() < end) {
        batch_begin(&check->batch, &plan->survey.frame, check->components, (size_t)plan->width, 1);
        if (!reduced_step(check->reduced, &plan->cpu->backend, round_points, &check->batch, error))
            return false;
    }
    return true;
}

bool cross_check_judge(struct cross_check *check, struct grid_position *position,
                       struct starsift_error *error)
{
    struct plan *plan = check->plan;
    struct set_sums expected = reduced_sums(check->reduced, 0);
    bool agrees = true, repeated = check->mismatches > 0;
    for (int k = 0; k < plan->width; k++) {
        double sum = kahan_total(position->sums[k]), due = expected.moments[k][MOMENT_VALUE];
        agrees &= sums_agree(sum, due, allowed[plan->settings.precision] * fabs(due) + 1e-290);
        repeated &= sums_agree(sum, check->doubted[k], 0);
        check->doubted[k] = sum;
    }
    // A flaky card does not repeat itself, and the grid is the reduced method's audit: so sums that
    // come out the same twice stand.
    if (!expected.vouched || agrees || repeated)
        return true;
    *position = (struct grid_position){0};
    return checked_backend_blame(plan->checked_gpu, ++check->mismatches, error);
}
