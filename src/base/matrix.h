// Small dense matrices of doubles: n by n, and stored by rows.
#ifndef STARSIFT_BASE_MATRIX_H
#define STARSIFT_BASE_MATRIX_H

#include <stddef.h>

#include "base/portable.h"

// Adds up in a fixed order, which a compiler can put in vectors.
DEVICE double dot_product(GLOBAL const double *a, GLOBAL const double *b, ptrdiff_t n)
{
    double sums[4] = {0};
    ptrdiff_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < n; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static inline void add_multiple(double *restrict sum, double factor, const double *restrict a,
                                ptrdiff_t n)
{
    ptrdiff_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sum[i + lane] += factor * a[i + lane];
    for (; i < n; i++)
        sum[i] += factor * a[i];
}

// Replaces the lower triangle by Cholesky's L, with L L^T the matrix. Returns -1, or the first row
// whose pivot is no more than `least_pivot` times its diagonal element.
int cholesky_factorise(double *matrix, ptrdiff_t n, double least_pivot);

// Each replaces x: by L x, L^T x, and the solutions of L y = x and L^T y = x.
void lower_multiply(const double *lower, ptrdiff_t n, double *x);
void upper_multiply(const double *lower, ptrdiff_t n, double *x);
void lower_solve(const double *lower, ptrdiff_t n, double *x);
void upper_solve(const double *lower, ptrdiff_t n, double *x);

// Fills in the inverse of L L^T.
void cholesky_invert(const double *lower, ptrdiff_t n, double *inverse);

#endif
