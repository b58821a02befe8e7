#include "report/describe.h"
#include "report/fit_report.h"

static void add_parameters(struct json *json, const struct fit_result *fit)
{
    static const char *const standings[] = {
        [STANDING_INSIDE] = "inside",           [STANDING_LOWER_BOUND] = "lower_bound",
        [STANDING_UPPER_BOUND] = "upper_bound", [STANDING_FIXED] = "fixed",
        [STANDING_NO_EFFECT] = "no_effect",     [STANDING_JUMPS] = "not_smooth",
    };
    const struct workunit *workunit = fit->workunit;
    double set[MAX_PARAMETERS];
    workunit_extract_set(workunit, &fit->parameters, set);
    json_numbers(json, "parameters", set, workunit->free_count);
    json_numbers(json, "errors", fit->uncertainty.errors, workunit->free_count);

    json_begin_array(json, "parameter_names");
    for (int i = 0; i < workunit->free_count; i++)
        json_string(json, NULL,
                    parameter_name(&workunit->problem.model, workunit->free_index[i]).text);
    json_end_array(json);
    json_begin_array(json, "parameter_status");
    for (int i = 0; i < workunit->free_count; i++)
        json_string(json, NULL, standings[fit->uncertainty.standings[i]]);
    json_end_array(json);
}

static void add_covariance(struct json *json, const struct fit_result *fit)
{
    static const char *const hessians[] = {
        [HESSIAN_SKIPPED] = "skipped",
        [HESSIAN_DEFINITE] = "definite",
        [HESSIAN_INDEFINITE] = "indefinite",
    };
    json_string(json, "hessian", hessians[fit->uncertainty.hessian]);
    json_begin_array(json, "covariance");
    for (int i = 0; i < fit->workunit->free_count; i++)
        json_numbers(json, NULL, fit->uncertainty.covariance[i], fit->workunit->free_count);
    json_end_array(json);
}

static void add_search(struct json *json, const struct fit_result *fit)
{
    static const char *const endings[] = {
        [FIT_COMPLETE] = "complete",
        [FIT_OUT_OF_TIME] = "time_limit",
        [FIT_STOPPED] = "stopped",
    };
    json_string(json, "ending", endings[fit->ending]);
    json_integer(json, "evaluations", (int64_t)fit->tally.evaluations);
    json_integer(json, "starts", (int64_t)fit->tally.starts);
    json_integer(json, "starts_at_optimum", (int64_t)fit->tally.starts_at_best);
    json_integer(json, "fresh_starts", (int64_t)fit->tally.fresh_starts);
    json_integer(json, "fresh_starts_at_optimum", (int64_t)fit->tally.fresh_starts_at_best);
    json_number(json, "seconds", fit->seconds);
    json_number(json, "resumed_fraction", fit->resumed_fraction);
}

void report_fit_json(FILE *stream, const struct fit_result *fit, const struct warning_log *warnings)
{
    const struct model *model = &fit->workunit->model;
    struct json json = {.stream = stream};
    json_begin_object(&json, NULL);
    json_number(&json, "search_likelihood", fit->evaluation.fitness);
    add_parameters(&json, fit);
    add_covariance(&json, fit);
    json_integer(&json, "stars", (int64_t)fit->workunit->star_count);
    json_number(&json, "background_stars", fit->stars[0]);
    json_numbers(&json, "stream_stars", fit->stars + 1, model->stream_count);
    json_number(&json, "log_likelihood", fit->log_likelihood);
    json_number(&json, "bic", fit->bic);
    add_search(&json, fit);
    describe_model_json(&json, model);
    json_string(&json, "method", method_names[fit->summary.method]);
    json_string(&json, "backend", backend_names[fit->backend]);
    json_warnings(&json, warnings);
    json_end_object(&json);
}
