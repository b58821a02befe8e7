// The normal and the chi-square distribution, and sums of exponentials.
#ifndef STARSIFT_BASE_STATISTICS_H
#define STARSIFT_BASE_STATISTICS_H

#include <math.h>

#define LOG_ROOT_2PI 0.91893853320467274178

static inline double normal_density(double x)
{
    return exp(-x * x / 2 - LOG_ROOT_2PI);
}

// The probability of less than x, and the inverse of that.
static inline double normal_probability(double x)
{
    return erfc(-x * M_SQRT1_2) / 2;
}

double normal_quantile(double probability);

// The probability of `chi_square` or more.
double chi_square_tail(double chi_square, int degrees);

// ln Gamma(n / 2). The C library's writes to a global.
double log_gamma_of_half(int n);

// ln(e^a + e^b).
static inline double log_sum(double a, double b)
{
    return a == -INFINITY ? b : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

#endif
