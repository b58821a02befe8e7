// Which climbs a search goes on with, and which it reports.
#include <math.h>

#include "fit/search.h"
#include "model/coordinates.h"
#include "tests/unit/test_input_support.h"

struct subject {
    struct loaded loaded;
    struct climb scout;
    struct search search;
};

// A search whose one scout has finished at the workunit's own values.
static void subject_open(struct subject *subject, struct scratch *scratch)
{
    *subject = (struct subject){.search = {.scout_count = 1, .scouts = &subject->scout}};
    load(&subject->loaded, parameters(scratch, LUA_WORKUNIT));
    const struct workunit *workunit = &subject->loaded.workunit;
    struct starsift_error error;
    assert_true(
        space_init(&subject->search.space, &workunit->problem, &workunit->bundle, NULL, &error));
    subject->search.start = workunit->bundle.start;
    subject->scout = (struct climb){workunit->bundle.start, -2.8, 100, .finished = true};
}

static void a_stop_while_the_start_climbs_keeps_what_scouts_found(void **state)
{
    struct subject subject;
    subject_open(&subject, *state);
    struct search *search = &subject.search;
    search->uses_start = true;
    search_choose_finalists(search);
    search->finalists[0] = (struct climb){search->start, -2.9, 1, .finished = false};
    assert_ptr_equal(search_best(search), &subject.scout);
    search->finalists[1] = (struct climb){search->start, -2.85, 1, .finished = false};
    assert_ptr_equal(search_best(search), &search->finalists[1]);
    workunit_free(&subject.loaded.workunit);
}

static void a_stream_on_the_far_bound_gets_another_start(void **state)
{
    struct subject subject;
    subject_open(&subject, *state);
    struct search *search = &subject.search;
    search_choose_finalists(search);
    assert_int_equal(search->finalist_count, 1);

    // Along the line of sight, which lies in the stripe's plane.
    const struct workunit *workunit = &subject.loaded.workunit;
    struct stream_parameters *stream = &subject.scout.parameters.streams[0];
    struct stripe_frame frame = stripe_frame(&workunit->problem.model);
    stream->mu = (workunit->problem.areas[0].mu.min + workunit->problem.areas[0].mu.max) / 2;
    struct star axis = star_at(stripe_direction(&frame, stream->mu, 0), 1);
    stream->theta = (90 - axis.b) * RADIANS_PER_DEGREE;
    stream->phi = axis.l * RADIANS_PER_DEGREE;
    stream->r = search->space.bounds[STREAM_INDEX(0, r)].high;
    search_choose_finalists(search);
    assert_int_equal(search->finalist_count, 2);
    struct stream_parameters slid = search->finalist_starts[1].streams[0];
    assert_true(slid.r > 5 && slid.r < 20 && fabs(slid.mu - stream->mu) < 1e-6);
    workunit_free(&subject.loaded.workunit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_stop_while_the_start_climbs_keeps_what_scouts_found),
        scratch_test(a_stream_on_the_far_bound_gets_another_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
