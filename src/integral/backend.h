// Whatever does the arithmetic: the CPU's vector kernels or a GPU. It knows nothing of files,
// grids or BOINC. Each answer depends on its own job alone, never on the rest of the batch.
#ifndef STARSIFT_INTEGRAL_BACKEND_H
#define STARSIFT_INTEGRAL_BACKEND_H

#include "integral/batch.h"
#include "likelihood/star_batch.h"

struct backend {
    // A GPU works between start and finish, while the caller does something else. The batch's sums
    // are there after finish, and nothing in it may change before.
    bool (*start)(struct backend *backend, const struct batch *batch, struct starsift_error *error);
    bool (*finish)(struct backend *backend, const struct batch *batch,
                   struct starsift_error *error);

    bool (*sum_stars)(struct backend *backend, const struct star_batch *batch,
                      struct starsift_error *error);

    void (*free)(struct backend *backend);
};

static inline bool backend_sum(struct backend *backend, const struct batch *batch,
                               struct starsift_error *error)
{
    return backend->start(backend, batch, error) && backend->finish(backend, batch, error);
}

#endif
