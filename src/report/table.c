#include "report/describe.h"
#include "report/number.h"
#include "report/report.h"

enum { DECIMALS = 12 }; // two more than the default tolerance vouches for

static void print_fitness(FILE *stream, const struct report *report,
                          const struct set_result *result)
{
    fprintf(stream, "%17s", number_fixed(result->fitness, DECIMALS).text);
    if (result->fitness == FAILED_FITNESS)
        fputs("  (stands for a result that is not finite)", stream);
    else if (report->summary.method == METHOD_REDUCED)
        fprintf(stream, "  +/- %s", number_scientific(result->estimated_error, 0).text);
    fputc('\n', stream);
}

static void print_components(FILE *stream, const struct report *report)
{
    struct set_result result = results_at(report->results, 0);
    fprintf(stream, "%-10s  %20s  %17s\n", "", "integral", "likelihood");
    for (int k = 0; k < report->results->component_count; k++) {
        if (k == 0)
            fputs("background", stream);
        else
            fprintf(stream, "stream %-3d", k);
        fprintf(stream, "  %20s  %17s\n", number_scientific(result.integrals[k], DECIMALS).text,
                number_fixed(result.likelihoods[k], DECIMALS).text);
    }
    fprintf(stream, "%-10s  %20s  ", "fitness", "");
    print_fitness(stream, report, &result);
}

static void print_bundle(FILE *stream, const struct report *report)
{
    fprintf(stream, "%7s  %17s\n", "set", "fitness");
    for (size_t set = 0; set < report->results->count; set++) {
        struct set_result result = results_at(report->results, set);
        fprintf(stream, "%7zu  ", set + 1);
        print_fitness(stream, report, &result);
    }
}

void report_table(FILE *stream, const struct report *report)
{
    describe_model(stream, &report->workunit->model);
    fprintf(stream, "Stars:   %zu\n", report->workunit->star_count);
    describe_method(stream, &report->summary);
    describe_time(stream, &report->summary);
    fputc('\n', stream);
    if (report->results->count == 1)
        print_components(stream, report);
    else
        print_bundle(stream, report);
}
