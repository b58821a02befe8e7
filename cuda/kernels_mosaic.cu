// The kernels for a survey's mosaics.
#include "cuda/threads.cuh"

typedef double real;
#define real_of(number) ((double)(number))
#define real_fma fma
#define real_if_below(a, b, then, otherwise) ((a) < (b) ? (then) : (otherwise))

#include "gpu/mosaic_kernel.h"
