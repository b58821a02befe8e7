#include "sample/summary.h"

#include <stdlib.h>

#include "base/matrix.h"
#include "base/statistics.h"

struct draw {
    double value;
    size_t place; // half-chain by half-chain
};

struct halves {
    size_t count, length, total;
    struct draw *sorted;
    double *scores;
};

static int compare_draws(const void *a, const void *b)
{
    double first = ((const struct draw *)a)->value, second = ((const struct draw *)b)->value;
    return (first > second) - (first < second);
}

// Sorts the draws, and gives each the normal score of its rank. Equal ones share theirs.
static void rank(struct halves *halves)
{
    struct draw *sorted = halves->sorted;
    qsort(sorted, halves->total, sizeof *sorted, compare_draws);
    for (size_t first = 0, end = 0; first < halves->total;) {
        while (end < halves->total && !(sorted[end].value > sorted[first].value))
            end++;
        double mean_rank = (double)(first + end + 1) / 2;
        double score = normal_quantile((mean_rank - 0.375) / ((double)halves->total + 0.25));
        for (; first < end; first++)
            halves->scores[sorted[first].place] = score;
    }
}

static double quantile(const struct halves *halves, double share)
{
    double place = share * (double)(halves->total - 1);
    const struct draw *below = &halves->sorted[(size_t)place];
    return below->value + (place - floor(place)) * (below[1].value - below->value);
}

static double autocovariance(const struct halves *halves, size_t lag)
{
    double sum = 0;
    for (const double *half = halves->scores; half < halves->scores + halves->total;
         half += halves->length)
        sum += dot_product(half, half + lag, (ptrdiff_t)(halves->length - lag));
    return sum / (double)halves->total;
}

struct variances {
    double within, overall;
};

// Leaves each half's scores about its own mean.
static struct variances centre(struct halves *halves)
{
    double sum = 0, squares = 0, count = (double)halves->count, length = (double)halves->length;
    for (double *half = halves->scores; half < halves->scores + halves->total;
         half += halves->length) {
        double mean = 0;
        for (size_t i = 0; i < halves->length; i++)
            mean += half[i] / length;
        for (size_t i = 0; i < halves->length; i++)
            half[i] -= mean;
        sum += mean;
        squares += mean * mean;
    }
    double own = autocovariance(halves, 0);
    return (struct variances){own * length / (length - 1),
                              own + (squares - sum * sum / count) / (count - 1)};
}

// Sums pairs of autocorrelations while they are positive and falling (Geyer 1992).
static double effective_draws(const struct halves *halves, struct variances variances)
{
    double time = -1, last = 2;
    for (size_t lag = 0; lag + 1 < halves->length; lag += 2) {
        double even =
            lag ? 1 - (variances.within - autocovariance(halves, lag)) / variances.overall : 1;
        double odd = 1 - (variances.within - autocovariance(halves, lag + 1)) / variances.overall;
        last = fmin(last, even + odd);
        if (!(last > 0)) {
            time += fmax(even, 0);
            break;
        }
        time += 2 * last;
    }
    return (double)halves->total / fmax(time, 1 / log10((double)halves->total));
}

static void summarise_halves(struct summary *summary, struct halves *halves)
{
    rank(halves);
    *summary = (struct summary){quantile(halves, 0.5),
                                quantile(halves, 0.16),
                                quantile(halves, 0.84),
                                quantile(halves, 0.025),
                                quantile(halves, 0.975),
                                NAN,
                                NAN};
    if (halves->sorted[0].value == halves->sorted[halves->total - 1].value)
        return;
    struct variances bulk = centre(halves);
    summary->effective_draws = effective_draws(halves, bulk);
    for (size_t i = 0; i < halves->total; i++)
        halves->sorted[i].value = fabs(halves->sorted[i].value - summary->median);
    rank(halves);
    struct variances folded = centre(halves);
    summary->r_hat = sqrt(fmax(bulk.overall / bulk.within, folded.overall / folded.within));
}

bool summarise_draws(struct summary *summary, const double *values, size_t stride, size_t length,
                     size_t chains, struct starsift_error *error)
{
    size_t total = length / 2 * 2 * chains;
    struct halves halves = {2 * chains, length / 2, total,
                            allocate(total, sizeof(struct draw), error),
                            allocate(total, sizeof(double), error)};
    bool has_room = halves.sorted && halves.scores;
    for (size_t i = 0; has_room && i < total; i++)
        halves.sorted[i] =
            (struct draw){values[i * stride], i % chains * 2 * halves.length + i / chains};
    if (has_room)
        summarise_halves(summary, &halves);
    free(halves.sorted);
    free(halves.scores);
    return has_room;
}
