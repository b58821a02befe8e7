#include <stdatomic.h>

#include "base/system.h"
#include "cpu/cpu.h"
#include "tests/support/testing.h"

enum { THREADS = 4, MOST_TASKS = 40 };

static const double long_pause = 0.003; // seconds; every waiting thread falls asleep meanwhile

static void count_call(void *calls, size_t index)
{
    ((int *)calls)[index]++;
}

static void each_task_runs_once_however_soon_the_next_come(void **state)
{
    (void)state;
    struct starsift_error error;
    struct pool *pool = pool_create(THREADS, &error);
    assert_non_null(pool);
    for (size_t run = 0; run < 20000; run++) {
        int calls[MOST_TASKS] = {0};
        size_t count = run % MOST_TASKS;
        pool_run(pool, count_call, calls, count, 1 + run % 3);
        for (size_t i = 0; i < MOST_TASKS; i++)
            assert_int_equal(calls[i], i < count);
        if (run % 1000 == 0)
            system_sleep(long_pause);
    }
    pool_free(pool);
}

struct meeting {
    atomic_int arrived, left;
};

// No task ends before all have begun, and the first, which is most often the caller's, ends first.
static void meet(void *context, size_t index)
{
    struct meeting *meeting = context;
    meeting->arrived++;
    while (meeting->arrived < THREADS)
        system_sleep(long_pause / 10);
    system_sleep(long_pause * (double)index);
    meeting->left++;
}

static void sleeping_workers_all_join_and_are_waited_for(void **state)
{
    (void)state;
    struct starsift_error error;
    struct pool *pool = pool_create(THREADS, &error);
    assert_non_null(pool);
    for (int run = 0; run < 20; run++) {
        struct meeting meeting = {0};
        system_sleep(long_pause);
        pool_run(pool, meet, &meeting, THREADS, 1);
        assert_int_equal(meeting.left, THREADS);
    }
    pool_free(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_however_soon_the_next_come),
        cmocka_unit_test(sleeping_workers_all_join_and_are_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
