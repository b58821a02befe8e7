#include "run/settings.h"

#include <stddef.h>

const char *const method_names[] = {"reduced", "grid", NULL};
const char *const backend_names[] = {"auto", "cpu", "cuda", NULL};
const char *const precision_names[] = {"double", "single", NULL};
const char *const simd_names[] = {"auto", "portable", "avx2", "avx512", NULL};
