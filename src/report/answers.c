// The two small files from which MilkyWay@home's optimisers read a fitness.
#include "report/number.h"
#include "report/report.h"

enum { SEARCH_DECIMALS = 20, FITNESS_DECIMALS = 15 };

void report_search_answer(FILE *stream, const struct report *report)
{
    const struct workunit *workunit = report->workunit;
    const double *set = workunit_set(workunit, 0);
    fprintf(stream, "%s\nparameters[%d]:", workunit->search.name, workunit->free_count);
    for (int i = 0; i < workunit->free_count; i++)
        fprintf(stream, "%s %s", i ? "," : "", number_fixed(set[i], SEARCH_DECIMALS).text);
    fprintf(stream, "\nmetadata: %s\n", workunit->search.metadata);
    fprintf(stream, "fitness: %s\n",
            number_fixed(results_at(report->results, 0).fitness, SEARCH_DECIMALS).text);
    fprintf(stream, "starsift: %s %s\n", STARSIFT_VERSION,
            precision_names[report->summary.precision]);
}

// As MilkyWay@home's application writes it, with no newline.
void report_fitness(FILE *stream, const struct report *report)
{
    struct set_result last = results_at(report->results, report->results->count - 1);
    fputs(number_fixed(last.fitness, FITNESS_DECIMALS).text, stream);
}
