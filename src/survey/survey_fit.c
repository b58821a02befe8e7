#include "survey/survey_fit.h"

#include <stdlib.h>

#include "base/matrix.h"
#include "base/random.h"
#include "base/system.h"
#include "sky/track.h"
#include "survey/coverage.h"

enum { CHECKPOINT_VERSION = 1 };

static bool transfer_vector(struct archive *archive, struct vector *vector)
{
    return archive_transfer_finite(archive, &vector->x, 1) &&
           archive_transfer_finite(archive, &vector->y, 1) &&
           archive_transfer_finite(archive, &vector->z, 1);
}

static bool transfer_frame(struct archive *archive, struct tube_plan *tube)
{
    return transfer_vector(archive, &tube->middle) && transfer_vector(archive, &tube->ahead) &&
           archive_transfer_finite(archive, &tube->half_length, 1) && tube->half_length > 0 &&
           tube->half_length < PI;
}

static void write_state(struct archive *archive, const void *state)
{
    const struct survey_fit *fit = state;
    archive_write_field(archive, "survey_fit", CHECKPOINT_VERSION);
    archive_write_field(archive, "streams", fit->form.plan.tube_count);
    archive_write_field(archive, "starts", fit->starts);
    for (int k = fit->given_streams; k < fit->form.plan.tube_count; k++) {
        struct tube_plan tube = fit->form.plan.tubes[k];
        (void)transfer_frame(archive, &tube);
    }
    struct ascent ascents[] = {fit->ascent, fit->best};
    for (size_t i = 0; i < COUNT_OF(ascents); i++)
        (void)ascent_transfer(&ascents[i], fit->form.dimension, archive);
}

static const char *read_state(struct archive *archive, void *state)
{
    struct survey_fit *fit = state;
    if (archive_read_field(archive, "survey_fit") != CHECKPOINT_VERSION)
        return "it is of another version";
    long streams = archive_read_field(archive, "streams"),
         starts = archive_read_field(archive, "starts");
    if (streams < fit->given_streams || streams > fit->request.stream_count || starts < 0 ||
        starts > fit->request.start_count)
        return "it does not fit the survey";
    struct milky_way form = fit->form;
    struct ascent ascent = {0}, best = {0};
    bool is_sound = true;
    while (form.plan.tube_count < streams) {
        struct part stream = {PART_STREAM, .counts = {FOUND_KNOTS, FOUND_KNOTS, 1, FOUND_KNOTS}};
        is_sound &= transfer_frame(archive, &stream.tube);
        milky_way_add_stream(&form, &stream);
    }
    if (!is_sound || !ascent_transfer(&ascent, form.dimension, archive) ||
        !ascent_transfer(&best, form.dimension, archive) || !archive_is_at_end(archive))
        return "its numbers do not fit its header";
    fit->form = form;
    fit->starts = (int)starts;
    fit->ascent = ascent;
    fit->best = best;
    return NULL;
}

static double fraction_done(const struct survey_fit *fit)
{
    const double climbing = 0.9, usual_legs = 4;
    int added = fit->form.plan.tube_count - fit->given_streams;
    int climbs = fit->request.stream_count - fit->given_streams + fit->request.start_count;
    double part =
        fit->starts < fit->request.start_count ? -expm1(-fit->ascent.legs / usual_legs) : 0;
    return climbing * (added + fit->starts + part) / climbs;
}

static void drop_streams(struct milky_way *galaxy, int count)
{
    int kept = 0, streams = 0;
    for (int i = 0; i < galaxy->part_count; i++)
        if (galaxy->parts[i].kind != PART_STREAM || streams++ < count)
            galaxy->parts[kept++] = galaxy->parts[i];
    galaxy->part_count = kept;
    milky_way_finish(galaxy);
}

// Up to a stride away in every coordinate.
static void start_near(struct survey_fit *fit, const double *centre)
{
    struct random random = random_branch(fit->request.seed, (uint64_t)fit->starts);
    double point[MAX_SURVEY_PARAMETERS];
    for (int i = 0; i < fit->form.dimension; i++)
        point[i] = centre[i] + slot_key(&fit->form, i)->stride * random_between(&random, -1, 1);
    ascent_begin(&fit->ascent, point, fit->form.dimension);
}

bool survey_fit_resume(struct survey_fit *fit, struct survey_checkpoint *checkpoint,
                       const char *word)
{
    const struct survey_request *request = &fit->request;
    const double key[] = {(double)(request->seed >> 32), (double)(uint32_t)request->seed,
                          request->start_count,          request->stream_count,
                          request->random_start,         fit->start_mark};
    return surveyor_resume(&fit->surveyor, checkpoint, word, key, COUNT_OF(key));
}

static bool begin(struct survey_fit *fit, const struct milky_way *start,
                  struct starsift_error *error)
{
    struct survey_request *request = &fit->request;
    if (request->stream_count > MAX_TUBES)
        return fail(error, STARSIFT_BAD_CALL, "a survey has at most %d streams", MAX_TUBES);
    if (!milky_way_is_valid(start) || start->dimension == 0)
        return fail(error, STARSIFT_BAD_INPUT, "%s",
                    start->dimension ? "a length or a density of the start is not positive"
                                     : "every parameter is fixed, so there is nothing to fit");
    request->start_count += request->start_count == 0;
    request->stream_count =
        request->stream_count < 0 ? start->plan.tube_count : request->stream_count;
    fit->form = *start;
    drop_streams(&fit->form, request->stream_count);
    fit->given_streams = fit->form.plan.tube_count;
    double point[MAX_SURVEY_PARAMETERS];
    milky_way_point(&fit->form, point);
    ascent_begin(&fit->ascent, point, fit->form.dimension);
    for (int i = 0; i < fit->form.dimension; i++)
        fit->start_mark = fmod(31 * fit->start_mark + rint(1e7 * point[i]), 0x1p47 - 115);
    if (request->random_start)
        start_near(fit, point);
    fit->best = fit->ascent;
    fit->checkpoint = (struct survey_checkpoint){.writer = write_state, read_state, fit};
    (void)survey_fit_resume(fit, &fit->checkpoint, "fit");
    fit->surveyor.fraction = fit->resumed_fraction = fraction_done(fit);
    return true;
}

struct survey_fit *survey_fit_create(const struct survey *survey, const struct milky_way *start,
                                     struct survey_request request, const struct settings *settings,
                                     const struct host *host, struct starsift_error *error)
{
    struct survey_fit *fit = allocate(1, sizeof *fit, error);
    if (!fit)
        return NULL;
    fit->request = request;
    fit->seconds = -system_seconds();
    if (surveyor_open(&fit->surveyor, survey, settings, host, true, error) &&
        begin(fit, start, error))
        return fit;
    survey_fit_free(fit);
    return NULL;
}

void survey_fit_free(struct survey_fit *fit)
{
    if (!fit)
        return;
    landscape_free(&fit->landscape);
    surveyor_close(&fit->surveyor);
    free(fit->covariance);
    free(fit);
}

// It is sought among the stars of the largest population.
static bool add_stream(struct survey_fit *fit, struct starsift_error *error)
{
    const struct survey *survey = fit->surveyor.survey;
    int largest = 0;
    for (int i = 0; i < survey->population_count; i++)
        if (survey->populations[i].star_count > survey->populations[largest].star_count)
            largest = i;
    struct milky_way galaxy = fit->form;
    milky_way_move(&galaxy, fit->ascent.point);
    struct atlas atlas;
    struct part stream;
    bool found =
        atlas_init(&atlas, &fit->surveyor, &fit->landscape.mosaics[largest], &galaxy, error) &&
        atlas_find_stream(&atlas, &fit->surveyor, &galaxy, &stream, error);
    atlas_free(&atlas);
    if (!found)
        return false;
    double point[MAX_SURVEY_PARAMETERS];
    milky_way_add_stream(&fit->form, &stream);
    milky_way_add_stream(&galaxy, &stream);
    milky_way_point(&galaxy, point);
    ascent_begin(&fit->ascent, point, galaxy.dimension);
    fit->ascent.legs = galaxy.plan.tube_count - 1; // the other streams have settled
    fit->best = fit->ascent;
    return landscape_choose(&fit->landscape, &fit->form, error);
}

static void next_start(struct survey_fit *fit)
{
    if (fit->starts++ == 0 || fit->ascent.height > fit->best.height)
        fit->best = fit->ascent;
    double given[MAX_SURVEY_PARAMETERS];
    milky_way_point(&fit->form, given);
    bool is_fresh = fit->request.random_start && fit->form.plan.tube_count == fit->given_streams;
    start_near(fit, is_fresh ? given : fit->best.point);
}

static bool climb(struct survey_fit *fit, struct starsift_error *error)
{
    while (fit->starts < fit->request.start_count) {
        if (fit->ascent.state == ASCENDING) {
            if (!ascent_leg(&fit->ascent, &fit->landscape, error))
                return false;
        } else if (fit->form.plan.tube_count < fit->request.stream_count) {
            if (!add_stream(fit, error))
                return false;
        } else {
            next_start(fit);
        }
        fit->surveyor.fraction = fmax(fit->surveyor.fraction, fraction_done(fit));
    }
    return true;
}

static bool measure_errors(struct survey_fit *fit, struct starsift_error *error)
{
    ptrdiff_t n = fit->form.dimension;
    double *matrices = allocate((size_t)(2 * n * n), sizeof(double), error);
    bool measured = matrices && landscape_lay(&fit->landscape, fit->best.anchor, 1, error) &&
                    landscape_curvature(&fit->landscape, fit->best.point, matrices + n * n, error);
    if (measured && cholesky_factorise(matrices + n * n, n, 0) < 0)
        cholesky_invert(matrices + n * n, n, fit->covariance = matrices);
    else
        free(matrices);
    return measured;
}

// On the mosaics as they lie, and but for a constant. A density of zero would have no logarithm.
static bool log_likelihood_without(struct survey_fit *fit, int component, double *log_likelihood,
                                   struct starsift_error *error)
{
    struct milky_way *galaxy = &fit->landscape.galaxy;
    *galaxy = fit->galaxy;
    struct part *part = &galaxy->parts[galaxy->plan.has_disk + component];
    int key = part->kind == PART_STREAM ? KEY_DENSITY : KEY_CLOUD_DENSITY;
    for (int i = 0; component > 0 && i < part->counts[key]; i++)
        part->values[key][i] *= 1e-20;
    double point[MAX_SURVEY_PARAMETERS];
    milky_way_point(galaxy, point);
    bool done = landscape_evaluate(&fit->landscape, point, 1, log_likelihood, NULL, error);
    *log_likelihood -= landscape_log_prior(&fit->landscape, point, NULL);
    *galaxy = fit->form;
    return done;
}

static bool measure_gains(struct survey_fit *fit, struct starsift_error *error)
{
    double with_all = 0, without = 0;
    bool measured = log_likelihood_without(fit, 0, &with_all, error);
    for (int k = 1; measured && k < milky_way_component_count(&fit->galaxy); k++) {
        measured = log_likelihood_without(fit, k, &without, error);
        fit->gains[k] = with_all - without;
    }
    return measured;
}

static bool measure_goodness(struct survey_fit *fit, struct starsift_error *error)
{
    struct goodness sums = {0};
    bool measured = true;
    for (int i = 0; measured && i < fit->surveyor.survey->population_count; i++) {
        struct atlas atlas;
        measured =
            atlas_init(&atlas, &fit->surveyor, &fit->landscape.mosaics[i], &fit->galaxy, error);
        if (measured)
            atlas_add_deviates(&atlas, &sums);
        atlas_free(&atlas);
    }
    if (measured)
        fit->goodness = goodness_conclude(&sums);
    return measured;
}

bool survey_fit_perform(struct survey_fit *fit, struct starsift_error *error)
{
    struct surveyor *surveyor = &fit->surveyor;
    if (!landscape_init(&fit->landscape, surveyor, error) ||
        !landscape_choose(&fit->landscape, &fit->form, error))
        return false;
    for (int i = 0; !fit->request.is_task && i < surveyor->survey->population_count; i++)
        if (!survey_check_coverage(surveyor, &fit->landscape.mosaics[i], error))
            return false;
    surveyor->deadline = fit->request.time_limit > 0 ? fit->request.time_limit - fit->seconds : 0;
    return (climb(fit, error) || (surveyor->is_out_of_time && !surveyor->is_stopped)) &&
           survey_fit_conclude(fit, error);
}

bool survey_fit_conclude(struct survey_fit *fit, struct starsift_error *error)
{
    struct surveyor *surveyor = &fit->surveyor;
    fit->ending = surveyor->is_stopped                     ? FIT_STOPPED
                  : fit->starts < fit->request.start_count ? FIT_OUT_OF_TIME
                                                           : FIT_COMPLETE;
    surveyor->deadline = 0;
    surveyor->is_stopped = false;
    fit->galaxy = fit->form;
    milky_way_move(&fit->galaxy, fit->starts > 0 ? fit->best.point : fit->ascent.point);
    if (!survey_evaluate(surveyor, &fit->galaxy, &fit->evaluation, NULL, error))
        return false;
    if (fit->request.is_task)
        return true;
    if (fit->evaluation.fault)
        return fail(error, STARSIFT_BAD_INPUT, "the fit has no likelihood, as %s",
                    survey_fault_text(&fit->galaxy, &fit->evaluation).text);
    bool is_at_peak = fit->starts > 0 && fit->best.state == AT_PEAK;
    if (fit->ending != FIT_STOPPED &&
        ((is_at_peak && !(measure_errors(fit, error) && measure_gains(fit, error))) ||
         !measure_goodness(fit, error)))
        return false;
    fit->bic = fit->galaxy.dimension * log((double)survey_star_count(surveyor->survey)) -
               2 * fit->evaluation.log_likelihood;
    fit->seconds += system_seconds();
    return true;
}

double survey_fit_error(const struct survey_fit *fit, int slot)
{
    double set[MAX_SURVEY_PARAMETERS];
    milky_way_set(&fit->galaxy, set);
    if (!fit->covariance)
        return NAN;
    return sqrt(fit->covariance[(ptrdiff_t)slot * (fit->galaxy.dimension + 1)]) *
           (slot_key(&fit->galaxy, slot)->is_positive ? set[slot] : 1);
}
