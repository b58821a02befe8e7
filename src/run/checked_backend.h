// Home GPUs are overclocked and sometimes wrong. This backend passes its work to a GPU, and has the
// CPU recompute a sample of each batch, and one of its answers that is not finite, if any is. A
// batch that disagrees is repeated; if it keeps disagreeing, the run stops.
#ifndef STARSIFT_RUN_CHECKED_BACKEND_H
#define STARSIFT_RUN_CHECKED_BACKEND_H

#include "integral/backend.h"
#include "run/settings.h"

// All three must outlive it. `precision` is that of the GPU's integrals.
struct backend *checked_backend_create(struct backend *gpu, struct backend *cpu,
                                       enum precision precision, const struct warnings *warnings,
                                       struct starsift_error *error);

#endif
