#include "base/statistics.h"

#include <float.h>

// Abramowitz and Stegun's 26.2.22 is good to 0.003, and each of Halley's steps cubes that.
double normal_quantile(double probability)
{
    double tail = fmax(fmin(probability, 1 - probability), DBL_MIN), t = sqrt(-2 * log(tail));
    double x = (2.30753 + 0.27061 * t) / (1 + (0.99229 + 0.04481 * t) * t) - t;
    for (int step = 0; step < 2; step++) {
        double miss = (normal_probability(x) - tail) / normal_density(x);
        x -= miss / (1 + x * miss / 2);
    }
    return probability > 0.5 ? -x : x;
}

// Each two degrees add a Poisson term: Abramowitz and Stegun's 26.4.4 and 26.4.5.
double chi_square_tail(double chi_square, int degrees)
{
    double half = fmax(chi_square / 2, DBL_MIN), tail = degrees % 2 ? erfc(sqrt(half)) : 0;
    double log_term = -half + (degrees % 2 ? log(M_2_SQRTPI * sqrt(half)) : 0);
    for (int k = degrees % 2; k < degrees; k += 2) {
        tail += exp(log_term);
        log_term += log(half / (k / 2.0 + 1));
    }
    return fmin(tail, 1);
}

double log_gamma_of_half(int n)
{
    double sum = n % 2 ? log(M_PI) / 2 : 0;
    for (int k = n - 2; k > 0; k -= 2)
        sum += log(k / 2.0);
    return sum;
}
