#include <math.h>

#include "report/describe.h"
#include "report/fit_report.h"
#include "report/number.h"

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
        [STANDING_INSIDE] = "",
        [STANDING_LOWER_BOUND] = "  on its lower bound",
        [STANDING_UPPER_BOUND] = "  on its upper bound",
        [STANDING_FIXED] = "  fixed by its bounds",
        [STANDING_NO_EFFECT] = "  has no effect",
        [STANDING_JUMPS] = "  the fitness jumps along it",
    };
    fprintf(stream, "\n%-22s %14s %10s\n", "parameter", "value", "error");
    for (int i = 0; i < fit->workunit->free_count; i++) {
        int index = fit->workunit->free_index[i];
        double error = fit->uncertainty.errors[i];
        fprintf(stream, "%-22s %14s %10s%s\n",
                parameter_name(&fit->workunit->problem.model, index).text,
                number_rounded(fit->parameters.values[index], 7).text,
                isnan(error) ? "-" : number_rounded(error, 3).text,
                remarks[fit->uncertainty.standings[i]]);
    }
}

static void print_components(FILE *stream, const struct fit_result *fit)
{
    fprintf(stream, "\n%-22s %14s %10s\n", "component", "stars", "share");
    for (int k = 0; k <= fit->workunit->model.stream_count; k++) {
        if (k == 0)
            fprintf(stream, "%-22s", "background");
        else
            fprintf(stream, "stream %-15d", k);
        double percent = 100 * fit->stars[k] / (double)fit->workunit->star_count;
        fprintf(stream, " %14s %9s%%%s\n", number_fixed(fit->stars[k], 0).text,
                number_fixed(percent, 1).text,
                k > 0 && fit->stars[k] < few_stars ? "  few enough to be a chance clump" : "");
    }
}

static bool has_parameter_without_error(const struct fit_result *fit)
{
    for (int i = 0; i < fit->workunit->free_count; i++)
        if (isnan(fit->uncertainty.errors[i]) && fit->uncertainty.standings[i] != STANDING_FIXED)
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
                parameter_name(&fit->workunit->problem.model,
                               fit->workunit->free_index[uncertainty->weakest])
                    .text);
    else if (uncertainty->hessian == HESSIAN_INDEFINITE)
        fprintf(
            stream,
            "\nThere are no errors, as the Hessian is not definite: the stars do not determine\n"
            "some combination of parameters that includes %s.\n",
            parameter_name(&fit->workunit->problem.model,
                           fit->workunit->free_index[uncertainty->weakest])
                .text);
    else if (has_parameter_without_error(fit))
        fputs(
            "\nThe errors take each parameter that has none as fixed, so they may be too small.\n",
            stream);
}

void report_fit_table(FILE *stream, const struct fit_result *fit)
{
    describe_model(stream, &fit->workunit->model);
    fprintf(stream, "Stars:   %zu\n", fit->workunit->star_count);
    print_search(stream, fit);
    fprintf(stream, "Fitness: %s\n", number_fixed(fit->evaluation.fitness, 12).text);
    fprintf(stream, "BIC:     %s\n", number_fixed(fit->bic, 2).text);
    print_parameters(stream, fit);
    print_components(stream, fit);
    print_caveats(stream, fit);
}
