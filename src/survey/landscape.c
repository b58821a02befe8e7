#include "survey/landscape.h"

#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "base/statistics.h"
#include "base/system.h"

enum { MOST_SETS = 256, MOST_ROW_BYTES = 1 << 27 }; // in a batch

bool landscape_init(struct landscape *landscape, struct surveyor *surveyor,
                    struct starsift_error *error)
{
    *landscape = (struct landscape){surveyor, .pacer = {.target_seconds = 0.1, .size = 1}};
    for (int i = 0; i < surveyor->survey->population_count; i++)
        if (!mosaic_init(&landscape->mosaics[i], surveyor, i, error))
            return false;
    return true;
}

void landscape_free(struct landscape *landscape)
{
    for (int i = 0; i < MAX_TRACERS; i++)
        mosaic_free(&landscape->mosaics[i]);
    free(landscape->details.list);
    free(landscape->prior_mean);
}

// Each parameter's own prior, and that of the difference which ends at it.
static void add_prior(struct landscape *landscape, ptrdiff_t slot)
{
    static const double differences[][3] = {{0}, {1, -1}, {1, -2, 1}};
    const struct milky_way *galaxy = &landscape->galaxy;
    const struct key *key = slot_key(galaxy, (int)slot);
    ptrdiff_t n = galaxy->dimension, order = key->difference;
    if (!isnan(key->mean))
        landscape->prior_mean[slot] = key->mean;
    landscape->prior_precision[slot * n + slot] += 1 / (key->deviation * key->deviation);
    for (ptrdiff_t i = 0; order > 0 && galaxy->slots[slot].index >= order && i <= order; i++)
        for (ptrdiff_t j = 0; j <= order; j++)
            landscape->prior_precision[(slot - i) * n + slot - j] +=
                differences[order][i] * differences[order][j] / (key->roughness * key->roughness);
}

bool landscape_choose(struct landscape *landscape, const struct milky_way *galaxy,
                      struct starsift_error *error)
{
    ptrdiff_t n = galaxy->dimension;
    landscape->galaxy = *galaxy;
    landscape->edition++;
    free(landscape->prior_mean);
    landscape->prior_mean = allocate((size_t)(n + 2 * n * n), sizeof(double), error);
    if (!landscape->prior_mean)
        return false;
    landscape->prior_precision = landscape->prior_mean + n;
    milky_way_point(galaxy, landscape->prior_mean);
    for (ptrdiff_t slot = 0; slot < n; slot++)
        add_prior(landscape, slot);
    double *factor = memcpy(landscape->prior_precision + n * n, landscape->prior_precision,
                            (size_t)(n * n) * sizeof(double));
    (void)cholesky_factorise(factor, n, 0);
    landscape->log_prior_height = 0;
    for (ptrdiff_t i = 0; i < n; i++)
        landscape->log_prior_height += log(factor[i * n + i]) - LOG_ROOT_2PI;
    return true;
}

double landscape_log_prior(const struct landscape *landscape, const double *point, double *gradient)
{
    ptrdiff_t n = landscape->galaxy.dimension;
    double away[MAX_SURVEY_PARAMETERS], log_prior = landscape->log_prior_height;
    for (ptrdiff_t i = 0; i < n; i++)
        away[i] = point[i] - landscape->prior_mean[i];
    for (ptrdiff_t i = 0; i < n; i++) {
        double pull = dot_product(landscape->prior_precision + i * n, away, n);
        log_prior -= pull * away[i] / 2;
        if (gradient)
            gradient[i] -= pull;
    }
    return log_prior;
}

static bool find_details(struct landscape *landscape, const double *points, size_t count,
                         struct starsift_error *error)
{
    struct milky_way galaxy = landscape->galaxy;
    landscape->details.count = 0;
    landscape->details.too_thin = 0;
    for (size_t i = 0; i < count; i++) {
        milky_way_move(&galaxy, points + i * (size_t)galaxy.dimension);
        if (!details_add(&landscape->details, landscape->surveyor->survey, &galaxy, error))
            return false;
    }
    return true;
}

bool landscape_lay(struct landscape *landscape, const double *points, size_t count,
                   struct starsift_error *error)
{
    bool laid = find_details(landscape, points, count, error);
    landscape->edition++;
    for (int i = 0; laid && i < landscape->surveyor->survey->population_count; i++)
        laid = mosaic_lay(&landscape->mosaics[i], landscape->surveyor, &landscape->details, error);
    return laid;
}

bool landscape_resolution(struct landscape *landscape, const double *point,
                          enum resolution *resolution, struct starsift_error *error)
{
    if (!find_details(landscape, point, 1, error))
        return false;
    *resolution = landscape->details.too_thin ? UNRESOLVABLE : RESOLVED;
    for (int i = 0; *resolution == RESOLVED && i < landscape->surveyor->survey->population_count;
         i++)
        if (!mosaic_is_adequate(&landscape->mosaics[i], &landscape->details))
            *resolution = UNRESOLVED;
    return true;
}

struct flock {
    const struct landscape *landscape;
    const double *points;
    size_t count;
    double *heights, *gradients;
    double *constants, *by_constant, *sums, prices[MOST_SETS]; // rows for each point
};

static void prepare_task(void *context, size_t i)
{
    const struct flock *flock = context;
    struct milky_way galaxy = flock->landscape->galaxy;
    milky_way_move(&galaxy, flock->points + i * (size_t)galaxy.dimension);
    milky_way_constants(&galaxy, flock->constants + i * (size_t)galaxy.plan.constant_count);
    flock->heights[i] = 0;
}

static void finish_task(void *context, size_t i)
{
    const struct flock *flock = context;
    struct milky_way galaxy = flock->landscape->galaxy;
    const double *point = flock->points + i * (size_t)galaxy.dimension;
    double *gradient = flock->gradients ? flock->gradients + i * (size_t)galaxy.dimension : NULL;
    milky_way_move(&galaxy, point);
    if (gradient)
        milky_way_chain_rule(&galaxy, flock->by_constant + i * (size_t)galaxy.plan.constant_count,
                             gradient);
    flock->heights[i] += landscape_log_prior(flock->landscape, point, gradient);
    if (!isfinite(flock->heights[i]) ||
        (gradient && !isfinite(dot_product(gradient, gradient, galaxy.dimension))))
        flock->heights[i] = -INFINITY;
}

// The gradient needs the integral, and so a second pass.
static bool add_population(struct flock *flock, int population, struct starsift_error *error)
{
    const struct landscape *landscape = flock->landscape;
    const struct mosaic *mosaic = &landscape->mosaics[population];
    struct backend *backend = landscape->surveyor->backends.chosen;
    struct mosaic_batch batch = {&landscape->galaxy.plan,
                                 shells_blur(&mosaic->shells),
                                 mosaic->records,
                                 mosaic->tiles.count,
                                 flock->constants,
                                 NULL,
                                 flock->count,
                                 flock->sums,
                                 population,
                                 landscape->edition};
    if (!backend->sum_mosaic(backend, &batch, error))
        return false;
    double stars = (double)landscape->surveyor->survey->populations[population].star_count;
    for (size_t i = 0; i < flock->count; i++) {
        const double *row = flock->sums + i * mosaic_row(&batch);
        flock->heights[i] += M_LN2 * row[MOSAIC_LOG2] - stars * log(row[MOSAIC_VOLUME]);
        flock->prices[i] = stars / row[MOSAIC_VOLUME];
    }
    batch.prices = flock->prices;
    if (flock->gradients && !backend->sum_mosaic(backend, &batch, error))
        return false;
    for (size_t i = 0, n = (size_t)batch.galaxy->constant_count;
         flock->gradients && i < flock->count; i++)
        add_multiple(flock->by_constant + i * n, 1,
                     flock->sums + i * mosaic_row(&batch) + MOSAIC_GRADIENT, (ptrdiff_t)n);
    return true;
}

static bool evaluate_flock(struct flock *flock, struct starsift_error *error)
{
    const struct surveyor *surveyor = flock->landscape->surveyor;
    size_t length =
        flock->count * (MOSAIC_GRADIENT + (size_t)flock->landscape->galaxy.plan.constant_count);
    flock->constants = allocate(3 * length, sizeof(double), error);
    if (!flock->constants)
        return false;
    flock->by_constant = flock->constants + length;
    flock->sums = flock->by_constant + length;
    pool_run(surveyor->backends.cpu->pool, prepare_task, flock, flock->count, 16);
    bool summed = true;
    for (int i = 0; summed && i < surveyor->survey->population_count; i++)
        summed = add_population(flock, i, error);
    if (summed)
        pool_run(surveyor->backends.cpu->pool, finish_task, flock, flock->count, 1);
    free(flock->constants);
    return summed;
}

bool landscape_evaluate(struct landscape *landscape, const double *points, size_t count,
                        double *heights, double *gradients, struct starsift_error *error)
{
    size_t n = (size_t)landscape->galaxy.dimension, tiles = 1;
    for (int i = 0; i < MAX_TRACERS; i++)
        tiles += landscape->mosaics[i].tiles.count;
    double set_bytes = (double)(tiles * sizeof(double)) * landscape->galaxy.plan.constant_count;
    size_t most = (size_t)fmin(MOST_SETS, 1 + MOST_ROW_BYTES / set_bytes);
    for (size_t done = 0; done < count;) {
        size_t size = pacer_count(&landscape->pacer, (double)tiles,
                                  count - done < most ? count - done : most);
        struct flock flock = {landscape, points + done * n, .count = size};
        flock.heights = heights + done;
        flock.gradients = gradients ? gradients + done * n : NULL;
        double start = system_seconds();
        if (!evaluate_flock(&flock, error))
            return false;
        pacer_observe(&landscape->pacer, (double)(size * tiles), system_seconds() - start);
        landscape->evaluations += (double)size;
        done += size;
        if (!surveyor_poll(landscape->surveyor, error))
            return false;
    }
    return true;
}

bool landscape_curvature(struct landscape *landscape, const double *point, double *curvature,
                         struct starsift_error *error)
{
    const double step = 0.003; // of a stride; far above the noise of a change in depths' level
    const struct milky_way *galaxy = &landscape->galaxy;
    size_t n = (size_t)galaxy->dimension;
    double *points = allocate(2 * n, (2 * n + 1) * sizeof(double), error);
    if (!points)
        return false;
    double *gradients = points + 2 * n * n, *heights = gradients + 2 * n * n;
    for (size_t i = 0; i < 2 * n; i++) {
        memcpy(points + i * n, point, n * sizeof *point);
        points[i * n + i / 2] += (i % 2 ? step : -step) * slot_key(galaxy, (int)(i / 2))->stride;
    }
    bool measured = landscape_evaluate(landscape, points, 2 * n, heights, gradients, error);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            curvature[i * n + j] = (gradients[2 * i * n + j] - gradients[(2 * i + 1) * n + j]) /
                                   (2 * step * slot_key(galaxy, (int)i)->stride);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            curvature[i * n + j] = curvature[j * n + i] =
                (curvature[i * n + j] + curvature[j * n + i]) / 2;
    free(points);
    return measured;
}
