// The processors that an engine works on, and the one policy that chooses them.
#ifndef STARSIFT_ENGINE_BACKENDS_H
#define STARSIFT_ENGINE_BACKENDS_H

#include "cpu/cpu.h"
#include "engine/plan.h"
#include "gpu/gpu.h"

// The work ahead, from which `auto` judges whether a GPU repays its start.
struct workload {
    size_t sets;
    size_t climbs; // local searches, each of hundreds of gradients
    bool searches; // from hundreds of starts, on lattices

    // Optional. While a GPU starts, this is called for as long as it returns true, to do a short
    // step of the set-up.
    bool (*prepare)(void *context);
    void *context;
};

struct backends {
    struct settings settings; // as really used, with no default or `auto` left
    struct cpu *cpu;
    struct gpu *opened;          // NULL if the CPU does all the work
    struct gpu *gpu;             // that, if it has the doubles to do the exact sums too
    struct backend *checked_gpu; // the first, as checked and completed by the CPU
    struct backend *chosen;      // that, or else the CPU
};

// What `auto` asks, of settings with no default left.
bool gpu_repays_starting(const struct settings *settings, const struct plan *plan,
                         struct workload workload);

// After a failure too, they are to be closed.
bool backends_open(struct backends *backends, const struct plan *plan, struct settings settings,
                   struct workload workload, const struct warnings *warnings,
                   struct starsift_error *error);
void backends_close(struct backends *backends);

#endif
