// Threads that share out numbered tasks, and sleep in between.
#ifndef STARSIFT_CPU_POOL_H
#define STARSIFT_CPU_POOL_H

#include "base/error.h"

struct pool;

// `thread_count` includes the caller's own.
struct pool *pool_create(int thread_count, struct starsift_error *error);
void pool_free(struct pool *pool);

// Calls task(context, i) for each i below `count`, and returns when all are done. A thread takes
// `grain` tasks at a time, so no more threads are woken than there are grains.
void pool_run(struct pool *pool, void (*task)(void *context, size_t index), void *context,
              size_t count, size_t grain);

#endif
