#include "survey/survey_sample.h"

#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "base/random.h"
#include "base/statistics.h"
#include "base/system.h"

enum { CHECKPOINT_VERSION = 1, WARM_UP = 60, SWEEPS_BETWEEN_CHECKS = 50, MOST_SWEEPS = 10000 };
enum { MOST_LEAPS = 40, ANCHORS = 32, BRIDGE_DRAWS = 2000 };
enum { ANCHOR_BRANCH = MOST_SWEEPS, BRIDGE_BRANCH }; // of the seed; each sweep has its own too

static const double most_strays = 0.01; // of all proposals

// Chains move in coordinates in which the fit's covariance is round.
struct chains {
    struct survey_sample *sample;
    struct landscape *landscape;
    ptrdiff_t n;
    double *factor;                       // Cholesky's, of that covariance
    double *points, *momenta, *gradients; // by chain, in flight
    double *resting_gradients;            // at the last sweep's rows
    double heights[SURVEY_CHAINS];
};

static ptrdiff_t sweep_length(const struct survey_sample *sample)
{
    return SURVEY_CHAINS * (ptrdiff_t)(sample->fit->galaxy.dimension + 1);
}

static void write_state(struct archive *archive, const void *state)
{
    const struct survey_sample *sample = state;
    archive_write_field(archive, "survey_sample", CHECKPOINT_VERSION);
    archive_write_field(archive, "sweeps", sample->sweeps);
    archive_write_field(archive, "strays", sample->strays);
    archive_transfer(archive, &(double){sample->leap}, 1);
    for (ptrdiff_t i = 0; i < sample->sweeps; i++)
        archive_transfer(archive, sample->rows + i * sweep_length(sample),
                         (int)sweep_length(sample));
}

static const char *read_state(struct archive *archive, void *state)
{
    struct survey_sample *sample = state;
    struct starsift_error error;
    if (archive_read_field(archive, "survey_sample") != CHECKPOINT_VERSION)
        return "it is of another version";
    long sweeps = archive_read_field(archive, "sweeps"),
         strays = archive_read_field(archive, "strays");
    double leap = 0;
    if (sweeps < 0 || sweeps > MOST_SWEEPS || strays < 0 || strays > sweeps * SURVEY_CHAINS ||
        !archive_transfer_finite(archive, &leap, 1) || leap <= 0)
        return "its header is malformed";
    if (!RESERVE(sample->rows, sample->row_capacity, (size_t)(sweeps * sweep_length(sample)),
                 &error))
        return "there is no memory for it";
    bool is_sound = true;
    for (ptrdiff_t i = 0; is_sound && i < sweeps; i++)
        is_sound = archive_transfer_finite(archive, sample->rows + i * sweep_length(sample),
                                           (int)sweep_length(sample));
    if (!is_sound || !archive_is_at_end(archive))
        return "its numbers do not fit its header";
    sample->sweeps = (int)sweeps;
    sample->strays = (int)strays;
    sample->leap = leap;
    return NULL;
}

// From the normal distribution that the fit's covariance describes, `scale` times as wide.
static void draw_normal(const struct chains *chains, const double *mean, double scale,
                        struct random *random, double *point)
{
    for (ptrdiff_t i = 0; i < chains->n; i++)
        point[i] = scale * random_normal(random);
    lower_multiply(chains->factor, chains->n, point);
    add_multiple(point, 1, mean, chains->n);
}

static bool lay_for_draws(const struct chains *chains, struct starsift_error *error)
{
    struct random random = random_branch(chains->sample->seed, ANCHOR_BRANCH);
    double *anchors = allocate(ANCHORS, (size_t)chains->n * sizeof(double), error);
    for (ptrdiff_t i = 0; anchors && i < ANCHORS; i++)
        draw_normal(chains, chains->sample->fit->best.point, i > 0, &random,
                    anchors + i * chains->n);
    bool laid = anchors && landscape_lay(chains->landscape, anchors, ANCHORS, error);
    free(anchors);
    return laid;
}

// The last sweep's, or the peak.
static const double *resting_point(const struct chains *chains, ptrdiff_t chain)
{
    const struct survey_sample *sample = chains->sample;
    return sample->sweeps == 0 ? sample->fit->best.point
                               : sample->rows + (sample->sweeps - 1) * sweep_length(sample) +
                                     chain * (chains->n + 1);
}

static void kick(const struct chains *chains, double time)
{
    for (ptrdiff_t c = 0, n = chains->n; c < SURVEY_CHAINS; c++) {
        double pull[MAX_SURVEY_PARAMETERS];
        upper_multiply(chains->factor, n,
                       memcpy(pull, chains->gradients + c * n, (size_t)n * sizeof(double)));
        add_multiple(chains->momenta + c * n, time, pull, n);
    }
}

static bool fly(struct chains *chains, int leaps, double leap, bool *is_lost,
                struct starsift_error *error)
{
    ptrdiff_t n = chains->n;
    for (int i = 0; i < leaps; i++) {
        kick(chains, leap / 2);
        for (ptrdiff_t c = 0; c < SURVEY_CHAINS; c++) {
            double move[MAX_SURVEY_PARAMETERS];
            lower_multiply(chains->factor, n,
                           memcpy(move, chains->momenta + c * n, (size_t)n * sizeof(double)));
            is_lost[c] |= !(dot_product(chains->momenta + c * n, chains->momenta + c * n, n) <
                            100 * (double)(n + 10));
            if (!is_lost[c])
                add_multiple(chains->points + c * n, leap, move, n);
        }
        if (!landscape_evaluate(chains->landscape, chains->points, SURVEY_CHAINS, chains->heights,
                                chains->gradients, error))
            return false;
        kick(chains, leap / 2);
    }
    return true;
}

static bool sweep(struct chains *chains, double *resting_heights, struct starsift_error *error)
{
    const double wanted_acceptance = 0.85, flight = 1.7; // about a quarter of an orbit
    struct survey_sample *sample = chains->sample;
    ptrdiff_t n = chains->n;
    size_t size = (size_t)n * sizeof(double);
    if (!RESERVE(sample->rows, sample->row_capacity,
                 (size_t)((sample->sweeps + 1) * sweep_length(sample)), error))
        return false;
    struct random random = random_branch(sample->seed, (uint64_t)sample->sweeps);
    double energies[SURVEY_CHAINS], acceptance = 0,
                                    leap = sample->leap * random_between(&random, 0.8, 1.2);
    bool is_lost[SURVEY_CHAINS] = {false};
    memcpy(chains->gradients, chains->resting_gradients, SURVEY_CHAINS * size);
    for (ptrdiff_t c = 0; c < SURVEY_CHAINS; c++) {
        double *momentum = chains->momenta + c * n;
        memcpy(chains->points + c * n, resting_point(chains, c), size);
        for (ptrdiff_t i = 0; i < n; i++)
            momentum[i] = random_normal(&random);
        energies[c] = dot_product(momentum, momentum, n) / 2 - resting_heights[c];
    }
    // Two long leaps would make half an orbit, which only mirrors a point.
    int leaps =
        1.5 * sample->leap > flight ? 1 : (int)fmin(ceil(flight / sample->leap), MOST_LEAPS);
    if (!fly(chains, leaps, leap, is_lost, error))
        return false;
    double *row = sample->rows + sample->sweeps * sweep_length(sample);
    for (ptrdiff_t c = 0; c < SURVEY_CHAINS; c++, row += n + 1) {
        const double *momentum = chains->momenta + c * n;
        double gain = energies[c] - dot_product(momentum, momentum, n) / 2 + chains->heights[c];
        double chance = is_lost[c] || isnan(gain) ? 0 : exp(fmin(gain, 0));
        enum resolution resolution = UNRESOLVABLE;
        if (random_between(&random, 0, 1) < chance &&
            !landscape_resolution(chains->landscape, chains->points + c * n, &resolution, error))
            return false;
        memcpy(row, resolution == RESOLVED ? chains->points + c * n : resting_point(chains, c),
               size);
        if (resolution == RESOLVED) {
            resting_heights[c] = chains->heights[c];
            memcpy(chains->resting_gradients + c * n, chains->gradients + c * n, size);
        }
        row[n] = resting_heights[c];
        sample->strays += resolution == UNRESOLVED;
        acceptance += chance / SURVEY_CHAINS;
    }
    if (sample->sweeps++ < WARM_UP)
        sample->leap *= exp((acceptance - wanted_acceptance) * 4 / (3 + sqrt(sample->sweeps)));
    return true;
}

size_t survey_sample_length(const struct survey_sample *sample)
{
    return sample->sweeps > WARM_UP ? (size_t)(sample->sweeps - WARM_UP) : 0;
}

static const double *kept_rows(const struct survey_sample *sample)
{
    return sample->rows + WARM_UP * sweep_length(sample);
}

static bool summarise(struct survey_sample *sample, struct starsift_error *error)
{
    const struct milky_way *galaxy = &sample->fit->galaxy;
    sample->worst_r_hat = 1;
    sample->fewest_draws = INFINITY;
    for (int i = 0; i <= galaxy->dimension; i++) {
        struct summary *summary = &sample->summaries[i];
        if (!summarise_draws(summary, kept_rows(sample) + i, (size_t)galaxy->dimension + 1,
                             survey_sample_length(sample), SURVEY_CHAINS, error))
            return false;
        sample->worst_r_hat =
            fmax(sample->worst_r_hat, isnan(summary->r_hat) ? INFINITY : summary->r_hat);
        sample->fewest_draws = fmin(sample->fewest_draws, summary->effective_draws);
        double *const values[] = {&summary->median, &summary->lower, &summary->upper,
                                  &summary->wide_lower, &summary->wide_upper};
        for (size_t j = 0;
             i < galaxy->dimension && slot_key(galaxy, i)->is_positive && j < COUNT_OF(values); j++)
            *values[j] = exp(*values[j]);
    }
    return true;
}

static bool run_chains(struct chains *chains, double wanted_draws, struct starsift_error *error)
{
    struct survey_sample *sample = chains->sample;
    struct surveyor *surveyor = chains->landscape->surveyor;
    double heights[SURVEY_CHAINS];
    for (ptrdiff_t c = 0; c < SURVEY_CHAINS; c++)
        memcpy(chains->points + c * chains->n, resting_point(chains, c),
               (size_t)chains->n * sizeof(double));
    if (!lay_for_draws(chains, error) ||
        !landscape_evaluate(chains->landscape, chains->points, SURVEY_CHAINS, heights,
                            chains->resting_gradients, error))
        return false;
    for (;;) {
        size_t length = survey_sample_length(sample);
        if (length > 0 && (length % SWEEPS_BETWEEN_CHECKS == 0 || sample->sweeps == MOST_SWEEPS)) {
            if (!summarise(sample, error))
                return false;
            if (sample->strays > most_strays * SURVEY_CHAINS * sample->sweeps ||
                sample->sweeps == MOST_SWEEPS)
                return true;
            if (sample->worst_r_hat < MOST_R_HAT && sample->fewest_draws >= wanted_draws) {
                sample->ending = SAMPLE_CONVERGED;
                return true;
            }
        }
        if (!sweep(chains, heights, error))
            return false;
        surveyor->fraction = 1 - 0.1 * exp(-sample->sweeps / 300.0);
    }
}

static void take_moments(struct survey_sample *sample, double *mean)
{
    ptrdiff_t n = sample->fit->galaxy.dimension;
    double count = (double)survey_sample_length(sample) * SURVEY_CHAINS,
           away[MAX_SURVEY_PARAMETERS];
    const double *end = sample->rows + sample->sweeps * sweep_length(sample);
    for (const double *row = kept_rows(sample); row < end; row += n + 1)
        add_multiple(mean, 1 / count, row, n);
    for (const double *row = kept_rows(sample); row < end; row += n + 1) {
        add_multiple(memcpy(away, row, (size_t)n * sizeof(double)), -1, mean, n);
        for (ptrdiff_t i = 0; i < n; i++)
            add_multiple(sample->covariance + i * n, away[i] / count, away, n);
    }
    milky_way_move(&sample->typical, mean);
}

// ln of the posterior's density over that normal distribution's, at a point of this height.
static double log_ratio(const struct chains *chains, const double *mean, const double *point,
                        double height)
{
    ptrdiff_t n = chains->n;
    double white[MAX_SURVEY_PARAMETERS];
    add_multiple(memcpy(white, point, (size_t)n * sizeof(double)), -1, mean, n);
    lower_solve(chains->factor, n, white);
    for (ptrdiff_t i = 0; i < n; i++)
        height += log(chains->factor[i * n + i]) + LOG_ROOT_2PI;
    return height + dot_product(white, white, n) / 2;
}

// Meng and Wong's bridge, with Fruhwirth-Schnatter's error. The first ratios are of normal draws.
static void cross_bridge(struct survey_sample *sample, const double *ratios, size_t count)
{
    double log_mass = ratios[count - 1], variance = 0;
    for (int round = 0; round < 100; round++) {
        double means[2] = {0}, squares[2] = {0},
               counts[2] = {BRIDGE_DRAWS, (double)(count - BRIDGE_DRAWS)};
        for (size_t i = 0; i < count; i++) {
            int side = i >= BRIDGE_DRAWS;
            double term = 1 / (1 + exp((side ? 1 : -1) * (ratios[i] - log_mass)));
            means[side] += term / counts[side];
            squares[side] += term * term / counts[side];
        }
        log_mass += log(means[0] / means[1]);
        variance = (squares[0] / (means[0] * means[0]) - 1) / BRIDGE_DRAWS +
                   (squares[1] / (means[1] * means[1]) - 1) / sample->fewest_draws;
    }
    sample->log_evidence = log_mass;
    sample->log_evidence_error = sqrt(variance);
}

// What the exact ln L has at the peak, over that of the landscape.
static double exact_excess(const struct survey_fit *fit)
{
    return fit->evaluation.log_likelihood - fit->best.height +
           landscape_log_prior(&fit->landscape, fit->best.point, NULL);
}

static bool conclude(const struct chains *chains, struct starsift_error *error)
{
    struct survey_sample *sample = chains->sample;
    ptrdiff_t n = chains->n;
    size_t count = BRIDGE_DRAWS + survey_sample_length(sample) * SURVEY_CHAINS;
    double mean[MAX_SURVEY_PARAMETERS] = {0},
           *ratios = allocate(count + BRIDGE_DRAWS * (size_t)n, sizeof(double), error);
    if (!ratios)
        return false;
    take_moments(sample, mean);
    double *points = ratios + count;
    struct random random = random_branch(sample->seed, BRIDGE_BRANCH);
    for (ptrdiff_t i = 0; i < BRIDGE_DRAWS; i++)
        draw_normal(chains, mean, 1, &random, points + i * n);
    bool done = landscape_evaluate(chains->landscape, points, BRIDGE_DRAWS, ratios, NULL, error);
    for (ptrdiff_t i = 0; done && i < (ptrdiff_t)count; i++) {
        const double *point =
            i < BRIDGE_DRAWS ? points + i * n : kept_rows(sample) + (i - BRIDGE_DRAWS) * (n + 1);
        ratios[i] = log_ratio(chains, mean, point, i < BRIDGE_DRAWS ? ratios[i] : point[n]);
    }
    if (done)
        cross_bridge(sample, ratios, count);
    sample->log_evidence += exact_excess(sample->fit);
    free(ratios);
    return done;
}

bool survey_sample_perform(struct survey_sample *sample, struct survey_fit *fit,
                           const struct sample_request *request, struct starsift_error *error)
{
    if (!fit->covariance)
        return fail(error, STARSIFT_BAD_INPUT,
                    "the fit found no peak to sample round; fit shows where it ended");
    ptrdiff_t n = fit->galaxy.dimension;
    *sample = (struct survey_sample){fit,
                                     {.writer = write_state, read_state, sample},
                                     request->seed,
                                     .leap = 0.3,
                                     .ending = SAMPLE_UNCONVERGED,
                                     .worst_r_hat = NAN,
                                     NAN,
                                     NAN,
                                     NAN,
                                     fit->galaxy};
    sample->summaries = allocate((size_t)n + 1, sizeof *sample->summaries, error);
    sample->covariance = allocate((size_t)(n * n), sizeof(double), error);
    struct chains chains = {
        sample, &fit->landscape, n,
        .factor = allocate((size_t)(n * (n + 4L * SURVEY_CHAINS)), sizeof(double), error)};
    bool done = sample->summaries && sample->covariance && chains.factor;
    if (done) {
        for (ptrdiff_t i = 0; i <= n; i++)
            sample->summaries[i].r_hat = sample->summaries[i].effective_draws = NAN;
        chains.points = chains.factor + n * n;
        chains.momenta = chains.points + SURVEY_CHAINS * n;
        chains.gradients = chains.momenta + SURVEY_CHAINS * n;
        chains.resting_gradients = chains.gradients + SURVEY_CHAINS * n;
        (void)cholesky_factorise(
            memcpy(chains.factor, fit->covariance, (size_t)(n * n) * sizeof(double)), n, 0);
        (void)survey_fit_resume(fit, &sample->checkpoint, "sample");
        fit->surveyor.deadline =
            request->time_limit > 0 ? system_seconds() + request->time_limit - fit->seconds : 0;
        done = run_chains(&chains, request->wanted_draws ? request->wanted_draws : DEFAULT_DRAWS,
                          error);
        fit->surveyor.deadline = 0;
    }
    done = done && (sample->ending != SAMPLE_CONVERGED || conclude(&chains, error));
    if (!done && error->status == STARSIFT_STOPPED)
        sample->ending = fit->surveyor.is_stopped ? SAMPLE_STOPPED : SAMPLE_OUT_OF_TIME;
    free(chains.factor);
    return done;
}

void survey_sample_free(struct survey_sample *sample)
{
    free(sample->rows);
    free(sample->summaries);
    free(sample->covariance);
}

const char *survey_sample_fault(const struct survey_sample *sample)
{
    if (sample->ending != SAMPLE_UNCONVERGED)
        return sample_faults[sample->ending];
    return sample->sweeps < MOST_SWEEPS
               ? "the chains stray far from the fit, so there are no intervals; a stream or a "
                 "cloud is too loosely held"
               : "the chains have not converged, so there are no intervals; try fewer knots";
}

void survey_sample_draw(const struct survey_sample *sample, size_t chain, size_t index, double *row)
{
    const struct survey_fit *fit = sample->fit;
    int n = fit->galaxy.dimension;
    const double *point = kept_rows(sample) + (index * SURVEY_CHAINS + chain) * (size_t)(n + 1);
    for (int i = 0; i < n; i++)
        row[i] = slot_key(&fit->galaxy, i)->is_positive ? exp(point[i]) : point[i];
    row[n] = point[n] - landscape_log_prior(&fit->landscape, point, NULL) + exact_excess(fit);
}
