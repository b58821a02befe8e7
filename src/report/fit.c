// A fit, for a person.
#include <math.h>

#include "base/number.h"
#include "fit/fit.h"
#include "report/report.h"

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
        [PARAMETER_RIVALLED] = "  a rival optimum lies far outside its error",
        [PARAMETER_BOUNDED] = "  a bound makes its error misleading",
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
        const char *remark = "";
        if (k == 0) {
            fprintf(stream, "%-22s", "background");
        } else {
            fprintf(stream, "stream %-15d", k);
            struct observables own =
                stream_observables(fit->problem, &fit->parameters, k - 1, NULL);
            remark = stream_remark(&own);
        }
        double percent = 100 * fit->stars[k] / (double)fit->problem->star_count;
        fprintf(stream, " %14s %9s%%%s%s\n", number_fixed(fit->stars[k], 0).text,
                number_fixed(percent, 1).text, *remark ? "  " : "", remark);
    }
}

static void print_rivals(FILE *stream, const struct fit_result *fit)
{
    const struct rivals *rivals = &fit->rivals;
    if (rivals->count > 0)
        fprintf(stream, "\n%-22s %14s  %s\n", "rival optimum", "lower in ln L",
                "what differs most");
    for (int i = 0; i < rivals->count; i++) {
        const struct rival *rival = &rivals->list[i];
        const struct stream_parameters *changed = &rival->parameters.streams[rival->changed];
        fprintf(stream, "%-22d %14s  ", i + 1, number_fixed(rival->margin, 2).text);
        if (rival->mirrored) {
            fputs("the mirror image of stream", stream);
            const char *before = rival->mirrored & (rival->mirrored - 1) ? "s " : " ";
            for (int k = 0; k < fit->problem->model.stream_count; k++)
                if (rival->mirrored >> k & 1) {
                    fprintf(stream, "%s%d", before, k + 1);
                    before = ", ";
                }
        } else {
            fprintf(stream, "stream %d at mu %s, r %s, sigma %s", rival->changed + 1,
                    number_fixed(changed->mu, 1).text, number_rounded(changed->r, 3).text,
                    number_rounded(changed->sigma, 2).text);
        }
        fputc('\n', stream);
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
        fprintf(stream, "\nThis is the optimum nearest to the start. %s for a better one.\n",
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
            "\nThe errors hold for this optimum alone, and take a parameter on a bound as fixed,\n"
            "so they may be too small.\n",
            stream);
    if (fit->ending == FIT_COMPLETE &&
        (has_parameter_without_error(fit) || uncertainty->hessian != HESSIAN_DEFINITE))
        fputs("starsift sample gives intervals that allow for rivals and bounds.\n", stream);
}

void describe_stars(FILE *stream, const struct problem *problem)
{
    fprintf(stream, "Stars:   %zu", problem->star_count);
    if (problem->stars_left_out)
        fprintf(stream, ", and %zu left out as outside the area", problem->stars_left_out);
    fputc('\n', stream);
}

void report_fit_table(FILE *stream, const struct fit_result *fit)
{
    describe_model(stream, &fit->problem->model);
    describe_stars(stream, fit->problem);
    print_search(stream, fit);
    fprintf(stream, "Fitness: %s\n", number_fixed(fit->evaluation.fitness, 12).text);
    fprintf(stream, "BIC:     %s\n", number_fixed(fit->bic, 2).text);
    describe_goodness(stream, &fit->goodness, "kpc");
    print_parameters(stream, fit);
    print_components(stream, fit);
    print_rivals(stream, fit);
    print_caveats(stream, fit);
}

void report_fit_streams(FILE *stream, const struct fit_result *fit,
                        const struct warning_log *warnings)
{
    struct stream_row rows[MAX_STREAMS];
    for (int k = 0; k < fit->problem->model.stream_count; k++) {
        struct stream_row *row = &rows[k];
        row->values = stream_observables(fit->problem, &fit->parameters, k, NULL);
        row->errors = fit->uncertainty.observable_errors[k];
        row->note = stream_remark(&row->values);
        for (int i = 0; !*row->note && i < OBSERVABLE_COUNT; i++)
            if (isnan(row->errors.values[i]))
                row->note = "errors that would mislead are left out; starsift sample gives them";
    }
    ecsv_streams(stream, rows, fit->problem->model.stream_count, false, warnings);
}

void report_fit_warnings(const struct warnings *warnings, const struct fit_result *fit)
{
    warn_of_best_fit(warnings, fit->evaluation.flaw, &fit->goodness);
    if (fit->is_in_doubt)
        warn(warnings, "the best fit is not confirmed after %zu starts; give more --starts",
             fit->tally.starts);
    if (fit->rivals.count > 0 && fit->rivals.list->margin < -1)
        warn(warnings, "another optimum is higher by %s in ln L; %s",
             number_fixed(-fit->rivals.list->margin, 1).text,
             fit->tally.starts > 1 ? "give more --starts" : "--start random looks for the best");
    if (fit->uncertainty.is_at_edge)
        warn(warnings, "the fit ended beside values that have no finite fitness, so it "
                       "may be short of an optimum; try other starts");
}
