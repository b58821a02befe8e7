// The driver: evaluates every set of a bundle, with progress, checkpoints and stops.
#ifndef STARSIFT_RUN_RUN_H
#define STARSIFT_RUN_RUN_H

#include "engine/engine.h"
#include "run/host.h"

struct run;

// What a run really uses, with no `auto` left, and what it has cost this process so far.
struct run_summary {
    enum method method;
    enum backend_choice backend;
    enum precision precision;
    enum simd simd;
    int threads;
    double tolerance; // zero for the grid
    bool gpu_likelihood;
    int device;            // the GPU's number and name, on the CUDA backend
    char device_name[256]; // otherwise empty

    double resumed_fraction; // of the work, found in a checkpoint
    double integral_seconds; // wall time; on a GPU it hides most of the stars' time
    double likelihood_seconds;
    double longest_launch_seconds;
};

// Starts the threads and the GPU, and reads any checkpoint. NULL on failure. The problem, which
// must have stars, the bundle and the host must outlive the run.
struct run *run_create(const struct problem *problem, const struct bundle *bundle,
                       const struct settings *settings, const struct host *host,
                       struct starsift_error *error);
void run_free(struct run *run);

// Works until every set is done. If it fails or the host stops it (STARSIFT_STOPPED), it first
// saves what it has, unless a GPU was found to give wrong sums.
bool run_evaluate(struct run *run, struct starsift_error *error);

// Then finds each set's flaw, which no checkpoint holds.
bool run_judge(struct run *run, struct starsift_error *error);

const struct results *run_results(const struct run *run);
struct run_summary run_summary(const struct run *run);

// The probability that each star belongs to each component under a finished set: star_count rows
// of one value a component, for the caller to free. NaN where the set's fitness failed.
double *run_memberships(struct run *run, size_t set_index, struct starsift_error *error);

// The checkpoint outlives run_evaluate, so that results which could not be delivered are not
// lost. Once they are delivered this removes it; if they were not, it saves them.
void run_settle_checkpoint(struct run *run, bool delivered);

#endif
