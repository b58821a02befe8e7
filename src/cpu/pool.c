#include "cpu/cpu.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t work_offered, work_done;
    int vacancies; // how many more workers may join the present work
    int busy;      // how many are at it
    bool closing;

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
}

static void *work(void *argument)
{
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (pool->vacancies == 0) {
            pthread_cond_wait(&pool->work_offered, &pool->lock);
            continue;
        }
        pool->busy++;
        // Each worker wakes the next, so that the caller pays for one wake-up and gets on.
        if (--pool->vacancies > 0)
            pthread_cond_signal(&pool->work_offered);
        pthread_mutex_unlock(&pool->lock);
        take_tasks(pool);
        pthread_mutex_lock(&pool->lock);
        pool->vacancies = 0;
        if (--pool->busy == 0)
            pthread_cond_signal(&pool->work_done);
    }
    pthread_mutex_unlock(&pool->lock);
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
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->grain = grain;
    pool->next = 0;
    pool->vacancies =
        spare_grains < (size_t)pool->worker_count ? (int)spare_grains : pool->worker_count;
    if (pool->vacancies > 0)
        pthread_cond_signal(&pool->work_offered);
    pthread_mutex_unlock(&pool->lock);

    take_tasks(pool);

    pthread_mutex_lock(&pool->lock);
    pool->vacancies = 0;
    while (pool->busy > 0)
        pthread_cond_wait(&pool->work_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
