// The fitness of one parameter set at a time, with its exact gradient: what an optimiser calls.
//
// It always uses the reduced method, and takes a few milliseconds. One thread at a time may use an
// objective, but any number of objectives may share a workunit or a GPU.
#ifndef STARSIFT_RUN_OBJECTIVE_H
#define STARSIFT_RUN_OBJECTIVE_H

#include "input/workunit.h"
#include "run/results.h"
#include "run/settings.h"

struct objective;

// Of the settings, these count: backend, simd, threads, tolerance, and the GPU's. With
// BACKEND_CUDA the integrals go to the GPU; with gpu_likelihood the stars do. The workunit and the
// warnings must outlive the objective.
struct objective *objective_create(const struct workunit *workunit, const struct settings *settings,
                                   const struct warnings *warnings, struct starsift_error *error);
void objective_free(struct objective *objective);

// `set` and `gradient` have the workunit's free_count values; `gradient` may be NULL. The fitness
// is FAILED_FITNESS, and the gradient zero, where either is not finite, and also for a set that
// only the whole grid could settle, which would take an optimiser too long.
bool objective_evaluate(struct objective *objective, const double *set, double *fitness,
                        double *gradient, struct starsift_error *error);

#endif
