#include "base/matrix.h"

#include <math.h>

int cholesky_factorise(double *matrix, ptrdiff_t n, double least_pivot)
{
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j <= i; j++) {
            double *element = &matrix[i * n + j];
            double rest = *element - dot_product(matrix + i * n, matrix + j * n, j);
            if (i == j && !(rest > least_pivot * fabs(*element)))
                return (int)i;
            *element = i == j ? sqrt(rest) : rest / matrix[j * n + j];
        }
    return -1;
}

void lower_multiply(const double *lower, ptrdiff_t n, double *x)
{
    for (ptrdiff_t i = n - 1; i >= 0; i--)
        x[i] = dot_product(lower + i * n, x, i + 1);
}

void upper_multiply(const double *lower, ptrdiff_t n, double *x)
{
    for (ptrdiff_t i = 0; i < n; i++) {
        add_multiple(x, x[i], lower + i * n, i);
        x[i] *= lower[i * n + i];
    }
}

void lower_solve(const double *lower, ptrdiff_t n, double *x)
{
    for (ptrdiff_t i = 0; i < n; i++)
        x[i] = (x[i] - dot_product(lower + i * n, x, i)) / lower[i * n + i];
}

void upper_solve(const double *lower, ptrdiff_t n, double *x)
{
    for (ptrdiff_t i = n - 1; i >= 0; i--) {
        x[i] /= lower[i * n + i];
        add_multiple(x, -x[i], lower + i * n, i);
    }
}

void cholesky_invert(const double *lower, ptrdiff_t n, double *inverse)
{
    for (ptrdiff_t i = 0; i < n; i++) {
        double *row = inverse + i * n;
        for (ptrdiff_t j = 0; j < n; j++)
            row[j] = i == j;
        lower_solve(lower, n, row);
        upper_solve(lower, n, row);
        for (ptrdiff_t j = 0; j < i; j++)
            row[j] = inverse[j * n + i];
    }
}
