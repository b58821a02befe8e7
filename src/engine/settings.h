// How to evaluate a workunit. Zero is the default of every field.
#ifndef STARSIFT_ENGINE_SETTINGS_H
#define STARSIFT_ENGINE_SETTINGS_H

#include "gpu/gpu.h"

enum method { METHOD_REDUCED, METHOD_GRID };
enum backend_choice { BACKEND_AUTO, BACKEND_CPU, BACKEND_CUDA, BACKEND_OPENCL };

static inline bool backend_is_gpu(enum backend_choice backend)
{
    return backend == BACKEND_CUDA || backend == BACKEND_OPENCL;
}

// Each choice's name on the command line and in reports, indexed by its enum, then NULL.
extern const char *const method_names[];
extern const char *const backend_names[];

enum { MAX_THREADS = 1024 };

#define DEFAULT_TOLERANCE 1e-10
#define MIN_TOLERANCE 1e-13
#define MAX_TOLERANCE 1e-2
#define DEFAULT_LAUNCH_FREQUENCY 60.0 // a second: one for each frame of the desktop

struct settings {
    enum method method;
    enum backend_choice backend;
    enum precision precision; // single applies to the grid on a GPU; all else is always double
    enum simd simd;
    int threads;      // 0: every core that the process may use
    int r_increment;  // r steps between chances to checkpoint; 0: chosen from measured time
    double tolerance; // of each component under the reduced method, relative; 0: the default

    struct gpu_list devices;
    double launch_frequency; // GPU launches a second, at least; 0: the default
    bool long_launches;      // ignore launch_frequency
    bool never_spins;        // a thread that waits goes to sleep at once
    bool gpu_likelihood;     // `auto` takes a GPU however little the work

    const char *checkpoint_directory; // NULL: no checkpoints
    bool ignore_checkpoint;           // do not resume
    bool no_gpu_checkpoints;          // write none while on a GPU
};

#endif
