#include "base/gauss_rule.h"

#include <float.h>
#include <math.h>

// Lanczos's process on the diagonal matrix of places, started from the roots of the weights.
void jacobi_init(struct jacobi_matrix *matrix, const struct weighted_point *points, int count,
                 int order, double *scratch)
{
    const double exhausted = 1e-13; // a shorter residual is rounding noise
    double *places = scratch, *current = places + count, *previous = current + count;
    double low = points[0].place, high = points[count - 1].place;
    *matrix = (struct jacobi_matrix){.centre = (low + high) / 2, .half_width = (high - low) / 2};
    double stretch = high > low ? 1 / matrix->half_width : 0;
    for (int i = 0; i < count; i++) {
        places[i] = (points[i].place - matrix->centre) * stretch;
        current[i] = sqrt(points[i].weight);
        previous[i] = 0;
        matrix->total_weight += points[i].weight;
    }

    double length = sqrt(matrix->total_weight), coupling = 0;
    do {
        double shrink = 1 / length, diagonal = 0, squares = 0;
        for (int i = 0; i < count; i++) {
            current[i] *= shrink;
            previous[i] = places[i] * current[i] - coupling * previous[i];
            diagonal += previous[i] * current[i];
        }
        for (int i = 0; i < count; i++) {
            double residual = previous[i] - diagonal * current[i];
            previous[i] = current[i];
            current[i] = residual;
            squares += residual * residual;
        }
        length = coupling = sqrt(squares);
        matrix->diagonal[matrix->order] = diagonal;
        matrix->beside[matrix->order++] = coupling;
    } while (matrix->order < order && matrix->order < count && coupling > exhausted);
}

// One implicit QR step, with Wilkinson's shift, on rows `first` to `last` of a symmetric
// tridiagonal matrix (Golub and Van Loan, section 8.3). `top` is the eigenvectors' first row.
static void chase_bulge(double *diagonal, double *beside, double *top, int first, int last)
{
    double gap = (diagonal[last - 1] - diagonal[last]) / 2;
    double corner = beside[last - 1] * beside[last - 1];
    double shift = diagonal[last] - corner / (gap + copysign(sqrt(gap * gap + corner), gap));
    double pivot = diagonal[first] - shift, bulge = beside[first];
    for (int i = first; i < last; i++) {
        double length = sqrt(pivot * pivot + bulge * bulge);
        double c = length > 0 ? pivot / length : 1, s = length > 0 ? bulge / length : 0;
        if (i > first)
            beside[i - 1] = length;
        double turn = s * (diagonal[i + 1] - diagonal[i]) + 2 * c * beside[i];
        diagonal[i] += s * turn;
        diagonal[i + 1] -= s * turn;
        pivot = beside[i] = c * turn - beside[i];
        if (i + 1 < last) {
            bulge = s * beside[i + 1];
            beside[i + 1] *= c;
        }
        double left = top[i], right = top[i + 1];
        top[i] = c * left + s * right;
        top[i + 1] = c * right - s * left;
    }
}

static void diagonalise(double *diagonal, double *beside, double *top, int order)
{
    const double negligible = DBL_EPSILON / 4; // beside eigenvalues that lie in [-1, 1]
    for (int last = order - 1; last > 0;) {
        int first = last;
        while (first > 0 && fabs(beside[first - 1]) > negligible)
            first--;
        if (first == last)
            last--;
        else
            chase_bulge(diagonal, beside, top, first, last);
    }
}

// The eigenvalues are the places, and the eigenvectors' first entries the roots of the weights.
int gauss_rule(const struct jacobi_matrix *matrix, int order, struct weighted_point *rule)
{
    struct jacobi_matrix work = *matrix;
    double top[MAX_GAUSS_ORDER] = {1};
    int count = order < matrix->order ? order : matrix->order;
    diagonalise(work.diagonal, work.beside, top, count);
    for (int i = 0; i < count; i++) {
        struct weighted_point point = {matrix->centre + matrix->half_width * work.diagonal[i],
                                       matrix->total_weight * top[i] * top[i]};
        int slot = i;
        for (; slot > 0 && rule[slot - 1].place > point.place; slot--)
            rule[slot] = rule[slot - 1];
        rule[slot] = point;
    }
    return count;
}

struct weighted_point legendre_node(int index, int count)
{
    enum { NEWTON_STEPS = 6 }; // from this start, enough to reach the last digit
    double t = cos(M_PI * (index + 0.75) / (count + 0.5)), slope = 1;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        double value = 1, previous = 0;
        for (int n = 1; n <= count; n++) {
            double next = (2 - 1.0 / n) * t * value - (1 - 1.0 / n) * previous;
            previous = value;
            value = next;
        }
        slope = count * (t * value - previous) / ((t - 1) * (t + 1));
        t -= value / slope;
    }
    return (struct weighted_point){t, 2 / ((1 - t) * (1 + t) * slope * slope)};
}
