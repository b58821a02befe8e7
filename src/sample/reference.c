#include "sample/reference.h"

#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "base/statistics.h"

enum { TAIL_DEGREES = 10 }; // of freedom

bool reference_init(struct reference *reference, int dimension, struct starsift_error *error)
{
    size_t size = (size_t)dimension * (size_t)(1 + dimension);
    double *numbers = allocate(MAX_CLOUDS * size, sizeof *numbers, error);
    *reference = (struct reference){.dimension = dimension};
    for (size_t i = 0; numbers && i < MAX_CLOUDS; i++)
        reference->clouds[i] =
            (struct cloud){.mean = numbers + i * size, .factor = numbers + i * size + dimension};
    return numbers != NULL;
}

void reference_free(struct reference *reference)
{
    free(reference->clouds[0].mean);
}

void reference_finish(struct reference *reference)
{
    int n = reference->dimension;
    double total = -INFINITY, constant = log_gamma_of_half(TAIL_DEGREES + n) -
                                         log_gamma_of_half(TAIL_DEGREES) -
                                         n * log(TAIL_DEGREES * M_PI) / 2;
    for (int i = 0; i < reference->count; i++)
        total = log_sum(total, reference->clouds[i].log_weight);
    for (struct cloud *cloud = reference->clouds; cloud < reference->clouds + reference->count;
         cloud++) {
        cloud->log_weight -= total;
        cloud->log_height = cloud->log_weight + constant;
        for (int i = 0; i < n; i++)
            cloud->log_height -= log(cloud->factor[i * n + i]);
    }
}

void cloud_whiten(const struct cloud *cloud, int dimension, const double *point, double *white)
{
    for (int i = 0; i < dimension; i++)
        white[i] = point[i] - cloud->mean[i];
    lower_solve(cloud->factor, dimension, white);
}

void cloud_colour(const struct cloud *cloud, int dimension, const double *white, double *point)
{
    memcpy(point, white, (size_t)dimension * sizeof *point);
    lower_multiply(cloud->factor, dimension, point);
    add_multiple(point, 1, cloud->mean, dimension);
}

double reference_log_density(const struct reference *reference, const double *point, double *shares,
                             double *gradient)
{
    const double least_share = 1e-6; // that is worth a place in the gradient, which only steers
    int n = reference->dimension;
    double white[MAX_PARAMETERS], highest = -INFINITY, sum = 0;
    for (int i = 0; i < reference->count; i++) {
        cloud_whiten(&reference->clouds[i], n, point, white);
        shares[i] = reference->clouds[i].log_height -
                    (TAIL_DEGREES + n) * log1p(dot_product(white, white, n) / TAIL_DEGREES) / 2;
        highest = fmax(highest, shares[i]);
    }
    for (int i = 0; i < reference->count; i++)
        sum += shares[i] = exp(shares[i] - highest);
    if (gradient)
        memset(gradient, 0, (size_t)n * sizeof *gradient);
    for (int i = 0; i < reference->count; i++) {
        shares[i] /= sum;
        if (!gradient || shares[i] < least_share)
            continue;
        cloud_whiten(&reference->clouds[i], n, point, white);
        double steepness = (TAIL_DEGREES + n) / (TAIL_DEGREES + dot_product(white, white, n));
        upper_solve(reference->clouds[i].factor, n, white);
        add_multiple(gradient, -shares[i] * steepness, white, n);
    }
    return highest + log(sum);
}

const struct cloud *reference_pick(const struct reference *reference, const double *shares,
                                   struct random *random)
{
    double rest = random_between(random, 0, 1);
    int i = 0;
    while (i + 1 < reference->count &&
           (rest -= shares ? shares[i] : exp(reference->clouds[i].log_weight)) >= 0)
        i++;
    return &reference->clouds[i];
}

double cloud_scale(const double *white, int dimension, struct random *random)
{
    double chi_square = 0;
    for (int i = 0; i < TAIL_DEGREES + dimension; i++)
        chi_square += pow(random_normal(random), 2);
    return sqrt((TAIL_DEGREES + dot_product(white, white, dimension)) / chi_square);
}
