// Vectors of LANES doubles. GCC and Clang give them C's operators, lane by lane.
#ifndef STARSIFT_CPU_VECTOR_TYPES_H
#define STARSIFT_CPU_VECTOR_TYPES_H

#include <stdint.h>
#include <string.h>

// The kernels' loops take a constant that says which density to sum, and rely on its folding away.
#define INLINE static inline __attribute__((always_inline))

typedef double vec __attribute__((vector_size(LANES * sizeof(double))));
typedef uint64_t vec_bits __attribute__((vector_size(sizeof(vec))));
typedef __typeof__((vec){0} < (vec){1}) vec_mask;

INLINE vec vec_load(const double *values)
{
    vec x;
    memcpy(&x, values, sizeof x);
    return x;
}

INLINE void vec_store(double *values, vec x)
{
    memcpy(values, &x, sizeof x);
}

INLINE vec vec_select(vec_mask condition, vec if_true, vec if_false)
{
    return (vec)((condition & (vec_mask)if_true) | (~condition & (vec_mask)if_false));
}

INLINE vec vec_abs(vec x)
{
    return (vec)((vec_bits)x & (UINT64_MAX >> 1));
}

INLINE double vec_total(vec x)
{
    double total = x[0];
    for (int lane = 1; lane < LANES; lane++)
        total += x[lane];
    return total;
}

#endif
