// The library's calls, for a survey.
#include <stdlib.h>

#include "library/handle.h"
#include "plot/sky_picture.h"
#include "report/survey.h"
#include "survey/mock.h"

static const struct survey *survey_of(const struct starsift *starsift)
{
    return &starsift->given.survey->survey;
}

static struct milky_way galaxy_of(const struct starsift *starsift, const double *set)
{
    struct milky_way galaxy = survey_of(starsift)->galaxy;
    milky_way_take_set(&galaxy, set);
    return galaxy;
}

// It would remember that the last call was stopped.
static struct surveyor *fresh_surveyor(struct starsift *starsift)
{
    starsift->surveyor->is_stopped = false;
    starsift->surveyor->fraction = 0;
    return starsift->surveyor;
}

static bool refuse_option(const char *option, struct starsift_error *error)
{
    return !option || fail(error, STARSIFT_BAD_CALL, "%s does not apply to a survey", option);
}

static bool check_galaxy(const struct milky_way *galaxy, struct starsift_error *error)
{
    return milky_way_is_valid(galaxy) ||
           fail(error, STARSIFT_BAD_INPUT, "a length or a density is not positive");
}

static bool settle_path(char **path, struct starsift_error *error)
{
    char *full = realpath(*path, NULL);
    if (!full)
        return fail(error, STARSIFT_BAD_INPUT, "%s: cannot find its full path", *path);
    free(*path);
    *path = full;
    return true;
}

// Its later scripts name the maps or their pack, and by then the caller may be in another folder.
static bool settle_paths(struct survey *survey, struct starsift_error *error)
{
    if (survey->pack_path)
        return settle_path(&survey->pack_path, error);
    for (struct field *at = survey->fields; at < survey->fields + survey->field_count; at++)
        if (at->map.path && !settle_path(&at->map.path, error))
            return false;
    return true;
}

static bool open_survey(struct starsift *starsift, const struct open_options *options,
                        struct starsift_error *error)
{
    const struct survey_input *input = starsift->given.survey;
    const struct milky_way *galaxy = &input->survey.galaxy;
    const struct settings *settings = &options->settings;
    if (!refuse_option(settings->method == METHOD_GRID           ? "method=grid"
                       : settings->tolerance > 0                 ? "tolerance"
                       : settings->precision == PRECISION_SINGLE ? "precision=single"
                                                                 : NULL,
                       error) ||
        !settle_paths(&starsift->given.survey->survey, error))
        return false;
    starsift->component_count = (size_t)milky_way_component_count(galaxy);
    starsift->tracer_count = (size_t)input->survey.population_count;
    for (int i = 0; i < input->file_count; i++)
        starsift->sources[i] = input->files[i].list;
    starsift->surveyor = allocate(1, sizeof *starsift->surveyor, error);
    return starsift->surveyor && surveyor_open(starsift->surveyor, &input->survey, settings,
                                               &starsift->host, false, error);
}

static void close_survey(struct starsift *starsift)
{
    if (starsift->surveyor)
        surveyor_close(starsift->surveyor);
    free(starsift->surveyor);
}

static void describe(struct starsift *starsift, struct inquiry *inquiry)
{
    const struct survey *survey = survey_of(starsift);
    struct milky_way galaxy = galaxy_of(starsift, inquiry->set);
    report_survey_json(inquiry->texts[JSON], survey, &galaxy, &starsift->log);
    report_survey(inquiry->texts[TEXT], survey, &galaxy);
    report_lua_warnings(inquiry->texts[LUA], &starsift->log);
    report_survey_lua(inquiry->texts[LUA], survey, &galaxy, NULL);
    if (milky_way_is_valid(&galaxy))
        report_tracks(inquiry->texts[STREAMS], &(struct tracks){survey, &galaxy, NULL},
                      &starsift->log);
}

static bool simulate(struct starsift *starsift, const double *set, struct drawing drawing,
                     struct starsift_error *error)
{
    struct milky_way galaxy = galaxy_of(starsift, set);
    return survey_mock(fresh_surveyor(starsift), &galaxy, (int)drawing.tracer, drawing.seed,
                       drawing.count, drawing.stars, drawing.components, error);
}

// From the derivatives of ln L by the coordinates to those of the fitness by the values.
static void convert_gradient(const struct survey *survey, const double *set, double *gradient)
{
    double scale = M_LN10 * (double)survey_star_count(survey);
    for (int i = 0; i < survey->galaxy.dimension; i++)
        gradient[i] /= scale * (slot_key(&survey->galaxy, i)->is_positive ? set[i] : 1);
}

static bool evaluate(struct starsift *starsift, const double *sets, size_t count,
                     struct answers answers, struct starsift_error *error)
{
    struct surveyor *surveyor = fresh_surveyor(starsift);
    for (size_t i = 0; i < count; i++) {
        const double *set = sets + i * starsift->set_size;
        double *gradient = answers.gradients ? answers.gradients + i * starsift->set_size : NULL;
        struct milky_way galaxy = galaxy_of(starsift, set);
        struct survey_evaluation evaluation;
        surveyor->fraction = (double)i / (double)count;
        if (!survey_evaluate(surveyor, &galaxy, &evaluation, gradient, error))
            return false;
        answers.fitnesses[i] = evaluation.fitness;
        if (gradient && evaluation.fault != SURVEY_NOT_FINITE)
            convert_gradient(surveyor->survey, set, gradient);
        if (!answers.soundness)
            continue;
        answers.soundness[i] = evaluation.fault ? STARSIFT_NO_LIKELIHOOD : STARSIFT_SOUND;
        if (evaluation.fault && answers.flaw->status == STARSIFT_OK) {
            if (check_galaxy(&galaxy, answers.flaw))
                error_set(answers.flaw, STARSIFT_REFUSED, "%s",
                          survey_fault_text(&galaxy, &evaluation).text);
            answers.flaw->status = STARSIFT_REFUSED;
        }
    }
    return true;
}

static bool memberships(struct starsift *starsift, const double *set, double *rows,
                        struct starsift_error *error)
{
    const struct survey_input *input = starsift->given.survey;
    struct surveyor *surveyor = fresh_surveyor(starsift);
    struct milky_way galaxy = galaxy_of(starsift, set);
    bool done = check_galaxy(&galaxy, error);
    for (int i = 0; done && i < input->file_count; i++) {
        const struct star_file *file = &input->files[i];
        surveyor->fraction = (double)i / input->file_count;
        done = survey_memberships(surveyor, &galaxy, file->population, file->field,
                                  file->list.stars, file->list.count, rows, error);
        rows += file->list.count * starsift->component_count;
    }
    return done;
}

static bool map(struct starsift *starsift, struct inquiry *inquiry, double cell_size,
                struct starsift_error *error)
{
    struct surveyor *surveyor = fresh_surveyor(starsift);
    struct milky_way galaxy = galaxy_of(starsift, inquiry->set);
    struct mosaic mosaics[MAX_TRACERS] = {0};
    struct atlas atlases[MAX_TRACERS] = {0};
    bool done =
        refuse_option(cell_size != 0 ? "cell_size" : NULL, error) && check_galaxy(&galaxy, error);
    for (int i = 0; done && i < surveyor->survey->population_count; i++)
        done = mosaic_init(&mosaics[i], surveyor, i, error) &&
               atlas_init(&atlases[i], surveyor, &mosaics[i], &galaxy, error);
    if (done)
        sky_table(inquiry->texts[TEXT], atlases, true);
    for (int i = 0; i < MAX_TRACERS; i++) {
        atlas_free(&atlases[i]);
        mosaic_free(&mosaics[i]);
    }
    return done;
}

static struct survey_fit *create_fit(struct starsift *starsift, const struct inquiry *inquiry,
                                     struct survey_request request, struct starsift_error *error)
{
    struct milky_way start = galaxy_of(starsift, inquiry->set);
    return survey_fit_create(survey_of(starsift), &start, request, &starsift->settings,
                             &inquiry->host, error);
}

// With no checkpoint to go on from, one that is stopped gives its best, if it has left its start.
static bool perform_fit(struct survey_fit *fit, struct host *host, struct starsift_error *error)
{
    if (survey_fit_perform(fit, error))
        return true;
    host->should_stop = NULL;
    return fit->surveyor.is_stopped && fit->landscape.evaluations > 0 &&
           survey_fit_conclude(fit, error);
}

static bool fit_survey(struct starsift *starsift, struct inquiry *inquiry,
                       struct fit_options options, struct starsift_error *error)
{
    struct survey_request request = {options.request.seed, (int)options.request.start_count,
                                     options.stream_count, options.request.time_limit,
                                     .random_start = options.request.random_start};
    struct survey_fit *fit = create_fit(starsift, inquiry, request, error);
    bool fitted = fit && perform_fit(fit, &inquiry->host, error);
    if (fitted) {
        const struct tracks tracks = {survey_of(starsift), &fit->galaxy, fit->covariance};
        report_survey_fit_warnings(&inquiry->host.warnings, fit);
        report_survey_fit_json(inquiry->texts[JSON], fit, &inquiry->log);
        report_survey_fit(inquiry->texts[TEXT], fit);
        report_lua_warnings(inquiry->texts[LUA], &inquiry->log);
        report_survey_lua(inquiry->texts[LUA], tracks.survey, &fit->galaxy, NULL);
        report_tracks(inquiry->texts[STREAMS], &tracks, &inquiry->log);
    }
    survey_fit_free(fit);
    return fitted;
}

static void write_sample(struct inquiry *inquiry, const struct survey_sample *sample)
{
    const char *fault = survey_sample_fault(sample);
    report_survey_fit_warnings(&inquiry->host.warnings, sample->fit);
    if (fault)
        warn(&inquiry->host.warnings, "%s", fault);
    report_survey_sample_json(inquiry->texts[JSON], sample, &inquiry->log);
    report_survey_sample(inquiry->texts[TEXT], sample);
    if (fault)
        return;
    const struct tracks tracks = {sample->fit->surveyor.survey, &sample->typical,
                                  sample->covariance};
    report_survey_draws(inquiry->texts[DRAWS], sample);
    report_tracks(inquiry->texts[STREAMS], &tracks, &inquiry->log);
}

static bool sample_survey(struct starsift *starsift, struct inquiry *inquiry,
                          struct sample_options options, struct starsift_error *error)
{
    const char *priors = options.request.priors;
    if (!refuse_option(priors && *priors ? "priors" : NULL, error))
        return false;
    struct survey_request request = {options.request.seed, 0, options.stream_count,
                                     .time_limit = options.request.time_limit};
    struct survey_fit *fit = create_fit(starsift, inquiry, request, error);
    struct survey_sample sample = {0};
    bool sampled =
        fit && survey_fit_perform(fit, error) &&
        (fit->ending == FIT_COMPLETE ||
         fail(error, STARSIFT_STOPPED, "the time limit was reached before the fit had ended")) &&
        (survey_sample_perform(&sample, fit, &options.request, error) ||
         error->status == STARSIFT_STOPPED);
    if (sampled)
        write_sample(inquiry, &sample);
    survey_sample_free(&sample);
    survey_fit_free(fit);
    return sampled;
}

const struct workunit_kind survey_kind = {
    .most_streams = MAX_TUBES,
    .open = open_survey,
    .close = close_survey,
    .describe = describe,
    .simulate = simulate,
    .evaluate = evaluate,
    .memberships = memberships,
    .map = map,
    .fit = fit_survey,
    .sample = sample_survey,
};
