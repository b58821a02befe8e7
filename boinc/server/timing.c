#include "boinc/server/timing.h"

#include <math.h>
#include <time.h>

#include "fit/fit.h"
#include "run/objective.h"

enum {
    TIMED_SETS = 32,
    TIMED_STARTS = 12,
    MOST_STARTS = 5000, // each is kept in memory and in every checkpoint
};

static const double enough_seconds = 5; // for sets that are slow

static const struct settings one_core = {.backend = BACKEND_CPU, .threads = 1};

static double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

// The first evaluation fills tables that a bundle's sets share, so it is not timed.
bool time_sets(const struct workunit *workunit, double *set_seconds, struct starsift_error *error)
{
    const struct warnings unheard = {0};
    struct objective *objective = objective_create(workunit, &one_core, &unheard, error);
    double fitness = 0, spent = 0;
    bool timed = objective && objective_evaluate(objective, workunit->sets, &fitness, NULL, error);
    double start = processor_seconds();
    for (int count = 1; timed && count <= TIMED_SETS && spent < enough_seconds; count++) {
        double place = fmod(count * M_SQRT1_2, 1); // evenly spread, however early it ends
        const double *set = workunit_set(workunit, (size_t)(place * (double)workunit->set_count));
        timed = objective_evaluate(objective, set, &fitness, NULL, error);
        spent = processor_seconds() - start;
        *set_seconds = fmax(spent, 1.0 / CLOCKS_PER_SEC) / count;
    }
    objective_free(objective);
    return timed;
}

bool time_search(const struct workunit *workunit, struct search_cost *cost,
                 struct starsift_error *error)
{
    const struct host host = {0};
    const struct fit_request request = {.random_start = true, .start_count = TIMED_STARTS};
    double start = processor_seconds();
    struct fit *fit = fit_create(workunit, &request, &one_core, &host, error);
    const struct fit_result *result = fit ? fit_perform(fit, error) : NULL;
    if (result) {
        double spent = processor_seconds() - start;
        double scouting = spent * result->scouting_seconds / result->seconds;
        *cost = (struct search_cost){scouting / TIMED_STARTS,
                                     (spent - scouting) / (double)result->finalist_count};
    }
    fit_free(fit);
    return result != NULL;
}

double search_seconds(struct search_cost cost, int start_count)
{
    return start_count * cost.scout_seconds +
           fmin(start_count, MAX_FINALISTS) * cost.finalist_seconds;
}

int starts_within(struct search_cost cost, double seconds)
{
    int count = 1;
    while (count < MOST_STARTS && search_seconds(cost, count + 1) <= seconds)
        count++;
    return count;
}
