#include "cpu/cpu.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"

// A thread looks out for so long before it sleeps. Waking one takes tens of microseconds, which is
// as long as the host's whole part in a step of a search on a GPU.
static const double alert_seconds = 300e-6;

struct pool {
    pthread_mutex_t lock; // for sleeping and waking alone
    pthread_cond_t work_offered, work_done;
    atomic_int vacancies; // how many more workers may join the present work
    atomic_int busy;      // how many are at it, or about to be
    atomic_int sleeping_workers, sleeping_callers;
    atomic_bool closing, never_spins;

    void (*task)(void *context, size_t index);
    void *context;
    size_t count, grain;
    atomic_size_t next;

    int worker_count;
    pthread_t workers[];
};

static void take_tasks(struct pool *pool)
{
    size_t first = 0;
    while ((first = atomic_fetch_add(&pool->next, pool->grain)) < pool->count)
        for (size_t i = first; i < first + pool->grain && i < pool->count; i++)
            pool->task(pool->context, i);
    pool->vacancies = 0;
}

static bool has_news(const struct pool *pool)
{
    return pool->vacancies > 0 || pool->closing;
}

static bool is_idle(const struct pool *pool)
{
    return pool->busy == 0;
}

// `sleepers` counts those who must be woken for it. A worker gives way to any other program
// meanwhile; the caller does not, as all the work would wait for its next turn.
static void await(struct pool *pool, bool (*event)(const struct pool *pool), pthread_cond_t *call,
                  atomic_int *sleepers)
{
    for (double started = system_seconds();
         !pool->never_spins && system_seconds() - started < alert_seconds;) {
        if (event(pool))
            return;
        if (event != is_idle)
            sched_yield();
    }
    pthread_mutex_lock(&pool->lock);
    ++*sleepers;
    while (!event(pool))
        pthread_cond_wait(call, &pool->lock);
    --*sleepers;
    pthread_mutex_unlock(&pool->lock);
}

static void wake_one(struct pool *pool, pthread_cond_t *call)
{
    pthread_mutex_lock(&pool->lock);
    pthread_cond_signal(call);
    pthread_mutex_unlock(&pool->lock);
}

// Each worker wakes the next, so that the caller pays for one wake-up and gets on.
static void recruit(struct pool *pool)
{
    int sleepers = pool->sleeping_workers;
    if (sleepers > 0 && pool->vacancies > pool->worker_count - sleepers - pool->busy)
        wake_one(pool, &pool->work_offered);
}

static bool take_vacancy(struct pool *pool)
{
    int left = pool->vacancies;
    while (left > 0 && !atomic_compare_exchange_weak(&pool->vacancies, &left, left - 1))
        continue;
    return left > 0;
}

static void *work(void *argument)
{
    struct pool *pool = argument;
    while (!pool->closing) {
        await(pool, has_news, &pool->work_offered, &pool->sleeping_workers);
        pool->busy++;
        if (take_vacancy(pool)) {
            recruit(pool);
            take_tasks(pool);
        }
        if (--pool->busy == 0 && pool->sleeping_callers > 0)
            wake_one(pool, &pool->work_done);
    }
    return NULL;
}

struct pool *pool_create(int thread_count, struct starsift_error *error)
{
    struct pool *pool = allocate(1, sizeof *pool + (size_t)thread_count * sizeof(pthread_t), error);
    if (!pool)
        return NULL;
    *pool = (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .work_offered = PTHREAD_COND_INITIALIZER,
                          .work_done = PTHREAD_COND_INITIALIZER};
    for (; pool->worker_count < thread_count - 1; pool->worker_count++) {
        int failure = thread_start(&pool->workers[pool->worker_count], work, pool);
        if (failure) {
            error_set(error, STARSIFT_OUT_OF_MEMORY, "cannot start %d threads: %s", thread_count,
                      strerror(failure));
            pool_free(pool);
            return NULL;
        }
    }
    return pool;
}

void pool_forbid_spinning(struct pool *pool)
{
    pool->never_spins = true;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_offered);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i], NULL);
    pthread_cond_destroy(&pool->work_offered);
    pthread_cond_destroy(&pool->work_done);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void pool_run(struct pool *pool, void (*task)(void *context, size_t index), void *context,
              size_t count, size_t grain)
{
    size_t spare_grains = count > 0 ? (count - 1) / grain : 0;
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->grain = grain;
    pool->next = 0;
    pool->vacancies =
        spare_grains < (size_t)pool->worker_count ? (int)spare_grains : pool->worker_count;
    recruit(pool);
    take_tasks(pool);
    await(pool, is_idle, &pool->work_done, &pool->sleeping_callers);
}
