// Home GPUs are overclocked and sometimes wrong. This backend passes its work to a GPU, and has the
// CPU recompute a sample of each batch, and one of its answers that is not finite, if any is. A
// batch that disagrees is repeated, and from then on every batch must come out the same twice. If
// mismatches persist, the run stops. For a GPU that sums only lattices, the CPU does the rest.
#ifndef STARSIFT_ENGINE_CHECKED_BACKEND_H
#define STARSIFT_ENGINE_CHECKED_BACKEND_H

#include "backend/backend.h"
#include "engine/settings.h"

// All three must outlive it. `precision` is that of the GPU's integrals.
struct backend *checked_backend_create(struct backend *gpu, struct backend *cpu,
                                       enum precision precision, const struct warnings *warnings,
                                       struct starsift_error *error);

// Notes the n-th mismatch running. Warns that the work is to be repeated, or fails if n is too
// many.
bool checked_backend_blame(struct backend *backend, int mismatches, struct starsift_error *error);

// Whether it has had a mismatch, and whether it has failed so.
bool checked_backend_is_distrusted(const struct backend *backend);
bool checked_backend_is_condemned(const struct backend *backend);

// A number that is not finite agrees only with another.
bool sums_agree(double gpu, double cpu, double allowed_difference);

// Whether a set's sum of log2 is near enough to that in the CPU's row, or cannot be compared.
bool lattice_log_agrees(const struct lattice_batch *batch, size_t set, double log2_sum,
                        const double *due);

#endif
