// The sizing of GPU launches, on simulated cards.
#include "gpu/gpu.h"
#include "tests/support/testing.h"

static const double limit = 1.0 / 60;    // seconds
static const double h100_rate = 2e12;    // work a second
static const double launch_delay = 3e-4; // seconds; even an empty launch takes this on a slow card

// Returns the last launch's time, after checking each against the limit.
static double launch_many(struct pacer *pacer, double rate, int count)
{
    double seconds = 0;
    for (int i = 0; i < count; i++) {
        seconds = launch_delay + pacer->size / rate;
        assert_true(seconds < limit);
        pacer_observe(pacer, pacer->size, seconds);
    }
    return seconds;
}

static void test_launches_grow_to_fit_any_card_and_never_overrun(void **state)
{
    (void)state;
    const double slowness[] = {0.1, 1, 100, 1000};
    for (size_t i = 0; i < sizeof slowness / sizeof *slowness; i++) {
        struct pacer pacer = launch_pacer(limit);
        assert_true(launch_many(&pacer, h100_rate / slowness[i], 8) > limit / 3);
    }
}

static void test_launches_shrink_when_a_card_slows_down(void **state)
{
    (void)state;
    struct pacer pacer = launch_pacer(limit);
    double rate = h100_rate;
    for (int step = 0; step < 10; step++) {
        launch_many(&pacer, rate, 8);
        rate /= 1.8;
    }
}

static void test_a_small_leftover_does_not_shrink_the_next_launch(void **state)
{
    (void)state;
    struct pacer pacer = launch_pacer(limit);
    launch_many(&pacer, h100_rate, 8);
    double size = pacer.size;
    pacer_observe(&pacer, 1, launch_delay);
    assert_true(pacer.size == size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_launches_grow_to_fit_any_card_and_never_overrun),
        cmocka_unit_test(test_launches_shrink_when_a_card_slows_down),
        cmocka_unit_test(test_a_small_leftover_does_not_shrink_the_next_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
