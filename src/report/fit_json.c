// A fit as JSON.
#include "fit/fit.h"
#include "report/report.h"

static void add_set(struct json *json, const struct bundle *bundle,
                    const union parameters *parameters)
{
    double set[MAX_PARAMETERS];
    extract_set(bundle, parameters, set);
    json_numbers(json, "parameters", set, bundle->free_count);
}

static void add_parameters(struct json *json, const struct fit_result *fit)
{
    static const char *const statuses[] = {
        [PARAMETER_INSIDE] = "inside",           [PARAMETER_LOWER_BOUND] = "lower_bound",
        [PARAMETER_UPPER_BOUND] = "upper_bound", [PARAMETER_FIXED] = "fixed",
        [PARAMETER_NO_EFFECT] = "no_effect",     [PARAMETER_JUMPS] = "not_smooth",
        [PARAMETER_RIVALLED] = "rivalled",       [PARAMETER_BOUNDED] = "bounded",
    };
    const struct problem *problem = fit->problem;
    const struct bundle *bundle = fit->bundle;
    add_set(json, bundle, &fit->parameters);
    json_numbers(json, "errors", fit->uncertainty.errors, bundle->free_count);

    json_begin_array(json, "parameter_names");
    for (int i = 0; i < bundle->free_count; i++)
        json_string(json, NULL, parameter_name(&problem->model, bundle->free_index[i]).text);
    json_end_array(json);
    json_begin_array(json, "parameter_status");
    for (int i = 0; i < bundle->free_count; i++)
        json_string(json, NULL, statuses[fit->uncertainty.statuses[i]]);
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
    for (int i = 0; i < fit->bundle->free_count; i++)
        json_numbers(json, NULL, fit->uncertainty.covariance[i], fit->bundle->free_count);
    json_end_array(json);
}

static void add_rivals(struct json *json, const struct fit_result *fit)
{
    const struct rivals *rivals = &fit->rivals;
    if (!rivals->are_known) {
        json_null(json, "rivals");
        return;
    }
    json_begin_array(json, "rivals");
    for (const struct rival *rival = rivals->list; rival < rivals->list + rivals->count; rival++) {
        json_begin_object(json, NULL);
        json_number(json, "log_likelihood", fit->log_likelihood - rival->margin);
        json_number(json, "margin", rival->margin);
        json_bool(json, "mirror_image", rival->mirrored != 0);
        add_set(json, fit->bundle, &rival->parameters);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_stream_remarks(struct json *json, const struct fit_result *fit)
{
    json_begin_array(json, "stream_remarks");
    for (int k = 0; k < fit->problem->model.stream_count; k++) {
        struct observables stream = stream_observables(fit->problem, &fit->parameters, k, NULL);
        json_string(json, NULL, stream_remark(&stream));
    }
    json_end_array(json);
}

const char *const fit_ending_names[] = {
    [FIT_COMPLETE] = "complete",
    [FIT_OUT_OF_TIME] = "time_limit",
    [FIT_STOPPED] = "stopped",
};

static void add_search(struct json *json, const struct fit_result *fit)
{
    json_string(json, "ending", fit_ending_names[fit->ending]);
    json_integer(json, "evaluations", (int64_t)fit->tally.evaluations);
    json_integer(json, "starts", (int64_t)fit->tally.starts);
    json_integer(json, "starts_at_optimum", (int64_t)fit->tally.starts_at_best);
    json_bool(json, "confirmed", fit->tally.is_confirmed);
    json_integer(json, "fresh_starts", (int64_t)fit->tally.fresh_starts);
    json_integer(json, "fresh_starts_at_optimum", (int64_t)fit->tally.fresh_starts_at_best);
    json_number(json, "seconds", fit->seconds);
    json_number(json, "resumed_fraction", fit->resumed_fraction);
}

void report_fit_json(FILE *stream, const struct fit_result *fit, const struct warning_log *warnings)
{
    const struct model *model = &fit->problem->model;
    struct json json = {.stream = stream};
    json_begin_object(&json, NULL);
    json_number(&json, "search_likelihood", fit->evaluation.fitness);
    json_bool(&json, "sound", !fit->evaluation.flaw.kind);
    add_parameters(&json, fit);
    add_covariance(&json, fit);
    json_integer(&json, "stars", (int64_t)fit->problem->star_count);
    json_integer(&json, "stars_left_out", (int64_t)fit->problem->stars_left_out);
    json_number(&json, "background_stars", fit->stars[0]);
    json_numbers(&json, "stream_stars", fit->stars + 1, model->stream_count);
    add_stream_remarks(&json, fit);
    json_number(&json, "log_likelihood", fit->log_likelihood);
    json_number(&json, "bic", fit->bic);
    add_rivals(&json, fit);
    describe_goodness_json(&json, &fit->goodness);
    add_search(&json, fit);
    describe_model_json(&json, model);
    json_string(&json, "method", method_names[fit->summary.method]);
    json_string(&json, "backend", backend_names[fit->backend]);
    json_warnings(&json, warnings);
    json_end_object(&json);
}
