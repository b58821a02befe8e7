// A fit, for a person or as JSON.
#include <math.h>

#include "base/number.h"
#include "fit/fit.h"
#include "report/report.h"

static const double few_stars = 50; // a stream of fewer may be a chance clump

static void print_search(FILE *stream, const struct fit_result *fit)
{
    const struct search_tally *tally = &fit->tally;
    fprintf(stream, "Search:  %zu start%s, %zu evaluation%s, %s s\n", tally->starts,
            plural(tally->starts), tally->evaluations, plural(tally->evaluations),
            number_fixed(fit->seconds, 1).text);
    if (tally->starts > 1)
        fprintf(stream, "Found:   by %zu of them, and by %zu of the %zu that began afresh\n",
                tally->starts_at_best, tally->fresh_starts_at_best, tally->fresh_starts);
}

static void print_parameters(FILE *stream, const struct fit_result *fit)
{
    static const char *const remarks[] = {
        [PARAMETER_INSIDE] = "",
        [PARAMETER_LOWER_BOUND] = "  on its lower bound",
        [PARAMETER_UPPER_BOUND] = "  on its upper bound",
        [PARAMETER_FIXED] = "  fixed by its bounds",
        [PARAMETER_NO_EFFECT] = "  has no effect",
        [PARAMETER_JUMPS] = "  the fitness jumps along it",
    };
    fprintf(stream, "\n%-22s %14s %10s\n", "parameter", "value", "error");
    for (int i = 0; i < fit->bundle->free_count; i++) {
        int index = fit->bundle->free_index[i];
        double error = fit->uncertainty.errors[i];
        fprintf(stream, "%-22s %14s %10s%s\n", parameter_name(&fit->problem->model, index).text,
                number_rounded(fit->parameters.values[index], 7).text,
                isnan(error) ? "-" : number_rounded(error, 3).text,
                remarks[fit->uncertainty.statuses[i]]);
    }
}

static void print_components(FILE *stream, const struct fit_result *fit)
{
    fprintf(stream, "\n%-22s %14s %10s\n", "component", "stars", "share");
    for (int k = 0; k <= fit->problem->model.stream_count; k++) {
        if (k == 0)
            fprintf(stream, "%-22s", "background");
        else
            fprintf(stream, "stream %-15d", k);
        double percent = 100 * fit->stars[k] / (double)fit->problem->star_count;
        fprintf(stream, " %14s %9s%%%s\n", number_fixed(fit->stars[k], 0).text,
                number_fixed(percent, 1).text,
                k > 0 && fit->stars[k] < few_stars ? "  few enough to be a chance clump" : "");
    }
}

static bool has_parameter_without_error(const struct fit_result *fit)
{
    for (int i = 0; i < fit->bundle->free_count; i++)
        if (isnan(fit->uncertainty.errors[i]) && fit->uncertainty.statuses[i] != PARAMETER_FIXED)
            return true;
    return false;
}

static void print_caveats(FILE *stream, const struct fit_result *fit)
{
    const struct uncertainty *uncertainty = &fit->uncertainty;
    if (fit->ending != FIT_COMPLETE)
        fprintf(stream, "\nThis is the best so far: %s.\n",
                fit->ending == FIT_STOPPED ? "the fit was stopped" : "the time limit was reached");
    else if (uncertainty->is_at_edge)
        fputs("\nThe climb ended at the edge of the values that have a finite fitness.\n", stream);
    else if (fit->tally.starts == 1)
        fprintf(stream, "\nThis is the optimum nearest to the start. %s for others.\n",
                fit->request.random_start ? "More --starts look" : "--start random looks");
    else if (fit->tally.starts_at_best == 1)
        fputs("\nOnly one start found this optimum, so more --starts may find a better one.\n",
              stream);

    if (uncertainty->hessian == HESSIAN_SKIPPED)
        fputs("There are no errors, as the fit ended before it had measured any.\n", stream);
    else if (uncertainty->is_at_edge)
        fprintf(stream,
                "There are no errors, as a small step in %s leaves the fitness undefined.\n",
                parameter_name(&fit->problem->model, fit->bundle->free_index[uncertainty->weakest])
                    .text);
    else if (uncertainty->hessian == HESSIAN_INDEFINITE)
        fprintf(
            stream,
            "\nThere are no errors, as the Hessian is not definite: the stars do not determine\n"
            "some combination of parameters that includes %s.\n",
            parameter_name(&fit->problem->model, fit->bundle->free_index[uncertainty->weakest])
                .text);
    else if (has_parameter_without_error(fit))
        fputs(
            "\nThe errors take each parameter that has none as fixed, so they may be too small.\n",
            stream);
}

void report_fit_table(FILE *stream, const struct fit_result *fit)
{
    describe_model(stream, &fit->problem->model);
    const struct problem *problem = fit->problem;
    fprintf(stream, "Stars:   %zu", problem->star_count);
    if (problem->stars_left_out)
        fprintf(stream, ", and %zu left out as outside the area", problem->stars_left_out);
    fputc('\n', stream);
    print_search(stream, fit);
    fprintf(stream, "Fitness: %s\n", number_fixed(fit->evaluation.fitness, 12).text);
    fprintf(stream, "BIC:     %s\n", number_fixed(fit->bic, 2).text);
    print_parameters(stream, fit);
    print_components(stream, fit);
    print_caveats(stream, fit);
}

static void add_parameters(struct json *json, const struct fit_result *fit)
{
    static const char *const statuses[] = {
        [PARAMETER_INSIDE] = "inside",           [PARAMETER_LOWER_BOUND] = "lower_bound",
        [PARAMETER_UPPER_BOUND] = "upper_bound", [PARAMETER_FIXED] = "fixed",
        [PARAMETER_NO_EFFECT] = "no_effect",     [PARAMETER_JUMPS] = "not_smooth",
    };
    const struct problem *problem = fit->problem;
    const struct bundle *bundle = fit->bundle;
    double set[MAX_PARAMETERS];
    extract_set(bundle, &fit->parameters, set);
    json_numbers(json, "parameters", set, bundle->free_count);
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
    json_number(&json, "log_likelihood", fit->log_likelihood);
    json_number(&json, "bic", fit->bic);
    add_search(&json, fit);
    describe_model_json(&json, model);
    json_string(&json, "method", method_names[fit->summary.method]);
    json_string(&json, "backend", backend_names[fit->backend]);
    json_warnings(&json, warnings);
    json_end_object(&json);
}

void report_fit_warnings(const struct warnings *warnings, const struct fit_result *fit)
{
    if (fit->evaluation.flaw.kind)
        warn(warnings, "the fitness is no likelihood: %s", flaw_text(fit->evaluation.flaw).text);
    if (fit->uncertainty.is_at_edge)
        warn(warnings, "the fit ended beside values that have no finite fitness, so it "
                       "may be short of an optimum; try other starts");
}
