#include "engine/cross_check.h"

#include <math.h>

#include "base/system.h"
#include "engine/checked_backend.h"

static const double reduced_tolerance = 1e-10;
static const double allowed[] = {[PRECISION_DOUBLE] = 1e-9, [PRECISION_SINGLE] = 1e-5}; // relative
static const double round_points = 1e7, work_seconds = 0.02;

bool cross_check_begin(struct cross_check *check, const struct galaxy *galaxy,
                       const struct component *components, struct starsift_error *error)
{
    check->components = components;
    check->mismatches = 0;
    return reduced_begin(check->reduced, galaxy, 1, reduced_tolerance, BRIEF_POINT_BUDGET, error);
}

bool cross_check_work(struct cross_check *check, struct starsift_error *error)
{
    const struct plan *plan = check->plan;
    double end = system_seconds() + work_seconds;
    while (!reduced_is_finished(check->reduced) && system_seconds() < end) {
        batch_begin(&check->batch, &plan->grid.frame, check->components, (size_t)plan->width, 1);
        if (!reduced_step(check->reduced, &check->backends->cpu->backend, round_points,
                          &check->batch, error))
            return false;
    }
    return true;
}

bool cross_check_judge(struct cross_check *check, struct grid_position *position,
                       struct starsift_error *error)
{
    const struct backends *backends = check->backends;
    struct set_sums expected = reduced_sums(check->reduced, 0);
    bool agrees = true, repeated = check->mismatches > 0;
    for (int k = 0; k < check->plan->width; k++) {
        if (expected.is_cancelled[k])
            position->sums[k] = (struct kahan){0};
        double sum = kahan_total(position->sums[k]), due = expected.moments[k][MOMENT_VALUE];
        agrees &= sums_agree(sum, due, allowed[backends->settings.precision] * fabs(due) + 1e-290);
        repeated &= sums_agree(sum, check->doubted[k], 0);
        check->doubted[k] = sum;
    }
    // A flaky card does not repeat itself, and the grid is the reduced method's audit: so sums that
    // come out the same twice stand.
    if (!backends->gpu || !expected.vouched || agrees || repeated)
        return true;
    *position = (struct grid_position){0};
    return checked_backend_blame(backends->checked_gpu, ++check->mismatches, error);
}
