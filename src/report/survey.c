// A survey as it was understood, and its evaluation.
#include "report/survey.h"

#include "base/number.h"

struct component_label component_label(const struct milky_way *galaxy, int component, bool by_name)
{
    struct component_label label = {"background"};
    int streams = galaxy->plan.tube_count;
    if (component > 0 && by_name && *component_part(galaxy, component)->name)
        memcpy(label.text, component_part(galaxy, component)->name, sizeof label.text);
    else if (component > 0)
        (void)snprintf(label.text, sizeof label.text, "%s%d",
                       component > streams ? "cloud" : "stream",
                       component > streams ? component - streams : component);
    return label;
}

void describe_survey_stars(FILE *stream, const struct survey *survey)
{
    fprintf(stream, "Stars:    %zu in %d field%s", survey_star_count(survey), survey->field_count,
            plural((size_t)survey->field_count));
    if (survey->stars_outside + survey->stars_shared > 0)
        fprintf(stream, "; left out: %zu outside, %zu where an earlier field has the sky",
                survey->stars_outside, survey->stars_shared);
    fputc('\n', stream);
}

void describe_survey_json(struct json *json, const struct survey *survey,
                          const struct milky_way *galaxy)
{
    json_integer(json, "fields", survey->field_count);
    json_integer(json, "stars", (int64_t)survey_star_count(survey));
    json_integer(json, "stars_left_out", (int64_t)survey->stars_outside);
    json_integer(json, "stars_shared", (int64_t)survey->stars_shared);
    json_begin_array(json, "parameter_names");
    for (int i = 0; i < galaxy->dimension; i++)
        json_string(json, NULL, slot_name(galaxy, i).text);
    json_end_array(json);
    json_begin_array(json, "component_names");
    for (int k = 0; k < milky_way_component_count(galaxy); k++)
        json_string(json, NULL, component_label(galaxy, k, true).text);
    json_end_array(json);
}

void report_survey(FILE *stream, const struct survey *survey, const struct milky_way *galaxy)
{
    fprintf(stream, "Survey:   %d field%s, %d free parameter%s\n", survey->field_count,
            plural((size_t)survey->field_count), galaxy->dimension,
            plural((size_t)galaxy->dimension));
    if (survey_star_count(survey) > 0)
        describe_survey_stars(stream, survey);
    fputc('\n', stream);
    report_survey_lua(stream, survey, galaxy, NULL);
}

static void add_set(struct json *json, const struct milky_way *galaxy)
{
    double set[MAX_SURVEY_PARAMETERS];
    milky_way_set(galaxy, set);
    json_numbers(json, "parameters", set, galaxy->dimension);
}

void report_survey_json(FILE *stream, const struct survey *survey, const struct milky_way *galaxy,
                        const struct warning_log *warnings)
{
    struct json json = {.stream = stream};
    json_begin_object(&json, NULL);
    describe_survey_json(&json, survey, galaxy);
    json_integer(&json, "star_count", (int64_t)survey_star_count(survey));
    json_integer(&json, "tracers", survey->population_count);
    json_integer(&json, "stream_count", galaxy->plan.tube_count);
    add_set(&json, galaxy);
    json_warnings(&json, warnings);
    json_end_object(&json);
}

void report_survey_run(FILE *stream, const struct survey *survey, const struct milky_way *galaxy,
                       const struct survey_evaluation *evaluation)
{
    describe_survey_stars(stream, survey);
    fprintf(stream, "Fitness:  %s (ln L = %s)\n", number_fixed(evaluation->fitness, 7).text,
            number_fixed(evaluation->log_likelihood, 1).text);
    for (int k = 0; k < milky_way_component_count(galaxy); k++)
        fprintf(stream, "  %-24s %10s stars\n", component_label(galaxy, k, true).text,
                number_fixed(evaluation->stars[k], 0).text);
}

static void add_evaluation(struct json *json, const struct survey *survey,
                           const struct milky_way *galaxy,
                           const struct survey_evaluation *evaluation)
{
    const struct galactic_plan *plan = &galaxy->plan;
    json_number(json, "search_likelihood", evaluation->fitness);
    json_bool(json, "sound", !evaluation->fault);
    json_number(json, "log_likelihood", evaluation->log_likelihood);
    json_number(json, "integral_error", evaluation->integral_error);
    describe_survey_json(json, survey, galaxy);
    add_set(json, galaxy);
    json_number(json, "background_stars", evaluation->stars[0]);
    json_numbers(json, "stream_stars", evaluation->stars + 1, plan->tube_count);
    json_numbers(json, "cloud_stars", evaluation->stars + 1 + plan->tube_count, plan->cloud_count);
}

void report_survey_run_json(FILE *stream, const struct survey *survey,
                            const struct milky_way *galaxy,
                            const struct survey_evaluation *evaluation,
                            const struct warning_log *warnings)
{
    struct json json = {.stream = stream};
    json_begin_object(&json, NULL);
    add_evaluation(&json, survey, galaxy, evaluation);
    json_warnings(&json, warnings);
    json_end_object(&json);
}

// A climb fits a stream to noise as readily as to a real one, and gives it small errors.
static void warn_of_chance(const struct warnings *warnings, const struct survey_fit *fit)
{
    const struct milky_way *galaxy = &fit->galaxy;
    double price = log((double)survey_star_count(fit->surveyor.survey)) / 2; // BIC's, in ln L
    for (int k = 1; k < milky_way_component_count(galaxy); k++) {
        double cost = 0;
        for (int i = 0; i < galaxy->dimension; i++)
            cost += &galaxy->parts[galaxy->slots[i].part] == component_part(galaxy, k) ? price : 0;
        if (cost > 0 && fit->gains[k] < cost)
            warn(warnings,
                 "%s may not be there at all, whatever its errors say: it adds %s to ln L, and BIC "
                 "asks %s for its parameters",
                 component_label(galaxy, k, true).text, number_fixed(fit->gains[k], 1).text,
                 number_fixed(cost, 1).text);
    }
}

void report_survey_fit_warnings(const struct warnings *warnings, const struct survey_fit *fit)
{
    if (fit->ending != FIT_COMPLETE)
        warn(warnings, "%s, and this is only its best so far",
             fit->ending == FIT_STOPPED ? "the fit was stopped"
                                        : "the time limit cut the fit short");
    else if (!fit->covariance)
        warn(warnings,
             "the climb stalled short of a peak, so there are no errors; try fewer knots, "
             "or cut out any star cluster that a stream has shrunk onto");
    if (fit->covariance)
        warn_of_chance(warnings, fit);
    warn_of_best_fit(warnings, (struct flaw){0}, &fit->goodness);
}

void report_survey_fit(FILE *stream, const struct survey_fit *fit)
{
    const struct milky_way *galaxy = &fit->galaxy;
    double set[MAX_SURVEY_PARAMETERS];
    milky_way_set(galaxy, set);
    for (int i = 0; i < galaxy->dimension; i++) {
        const char *unit = slot_key(galaxy, i)->unit;
        fprintf(stream, "%-26s %11s", slot_name(galaxy, i).text, number_rounded(set[i], 5).text);
        if (fit->covariance)
            fprintf(stream, " +/- %s", number_rounded(survey_fit_error(fit, i), 2).text);
        fprintf(stream, "%s%s\n", unit ? " " : "", unit ? unit : "");
    }
    fputc('\n', stream);
    report_survey_run(stream, fit->surveyor.survey, galaxy, &fit->evaluation);
    describe_goodness(stream, &fit->goodness, "degrees");
    fprintf(stream, "Climb:    %s gradients on %s, %s s in all\n",
            number_fixed(fit->landscape.evaluations, 0).text,
            backend_names[fit->surveyor.backends.settings.backend],
            number_fixed(fit->seconds, 1).text);
}

static void add_errors(struct json *json, const struct survey_fit *fit)
{
    int n = fit->galaxy.dimension;
    double errors[MAX_SURVEY_PARAMETERS] = {0}, row[MAX_SURVEY_PARAMETERS];
    for (int i = 0; i < n; i++)
        errors[i] = survey_fit_error(fit, i);
    json_numbers(json, "errors", errors, n);
    json_string(json, "hessian",
                fit->covariance               ? "definite"
                : fit->ending == FIT_COMPLETE ? "indefinite"
                                              : "skipped");
    json_begin_array(json, "covariance");
    const double *covariance = fit->covariance;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            row[j] = covariance ? errors[i] * errors[j] * covariance[i * n + j] /
                                      sqrt(covariance[i * n + i] * covariance[j * n + j])
                                : NAN;
        json_numbers(json, NULL, row, n);
    }
    json_end_array(json);
}

void report_survey_fit_json(FILE *stream, const struct survey_fit *fit,
                            const struct warning_log *warnings)
{
    struct json json = {.stream = stream};
    json_begin_object(&json, NULL);
    add_evaluation(&json, fit->surveyor.survey, &fit->galaxy, &fit->evaluation);
    add_errors(&json, fit);
    json_number(&json, "bic", fit->bic);
    json_null(&json, "rivals");
    describe_goodness_json(&json, &fit->goodness);
    json_string(&json, "ending", fit_ending_names[fit->ending]);
    json_integer(&json, "evaluations", (int64_t)fit->landscape.evaluations);
    json_integer(&json, "starts", fit->starts);
    json_number(&json, "seconds", fit->seconds);
    json_number(&json, "resumed_fraction", fit->resumed_fraction);
    json_string(&json, "backend", backend_names[fit->surveyor.backends.settings.backend]);
    json_warnings(&json, warnings);
    json_end_object(&json);
}
