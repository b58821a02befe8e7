#include "boinc/server/costs.h"

#include <math.h>
#include <time.h>

#include "model/assembly.h"
#include "survey/coverage.h"
#include "survey/survey_fit.h"

// What work costs is found by trials on one core of this machine. MilkyWay@home's formula counts
// every cell of the grid, and would be thousands of times too high. Times are the processor's, so a
// busy server gives much the same.
enum {
    TIMED_SETS = 32,
    TIMED_STARTS = 12,
};

enum { FINALISTS = 8 }; // about so many of a search's starts go on to the exact likelihood

// Of a first round's cost for each start: later ones give up on hopeless climbs. For SDSS stripes.
static const double later_share = 0.35;

static const double enough_seconds = 5; // for sets that are slow

static const struct settings one_core = {.backend = BACKEND_CPU, .threads = 1};

int gpu_cores_on_searches(const struct workunit *workunit)
{
    const int on_a_survey = 66, in_leaps = 150, stepped_by_the_host = 16;
    if (workunit->survey)
        return on_a_survey;
    return model_is_portable(&workunit->problem.model) ? in_leaps : stepped_by_the_host;
}

// The first evaluation fills tables that a bundle's sets share, so it is not timed.
bool time_sets(const struct workunit *workunit, double *set_seconds, struct starsift_error *error)
{
    const struct bundle *bundle = &workunit->bundle;
    struct engine *engine =
        engine_create(&workunit->problem, &one_core, (struct workload){0}, NULL, error);
    union parameters parameters = bundle_parameters(bundle, 0);
    struct set_result result;
    bool timed = engine && engine_try(engine, bundle, &parameters, &result, NULL, error);
    clock_t start = clock();
    double spent = 0;
    for (int count = 1; timed && count <= TIMED_SETS && spent < enough_seconds; count++) {
        double place = fmod(count * M_SQRT1_2, 1); // evenly spread, however early it ends
        parameters = bundle_parameters(bundle, (size_t)(place * (double)bundle->set_count));
        timed = engine_try(engine, bundle, &parameters, &result, NULL, error);
        spent = (double)(clock() - start) / CLOCKS_PER_SEC;
        *set_seconds = fmax(spent, 1.0 / CLOCKS_PER_SEC) / count;
    }
    engine_free(engine);
    return timed;
}

// A whole climb could take minutes. Those of the surveys in params/ take about so many gradients
// for each parameter.
static bool time_survey(const struct survey *survey, struct search_cost *cost,
                        struct starsift_error *error)
{
    const double gradients_per_parameter = 12;
    const struct host host = {0};
    struct surveyor surveyor;
    struct landscape landscape = {0};
    double point[MAX_SURVEY_PARAMETERS], gradient[MAX_SURVEY_PARAMETERS], height = 0;
    milky_way_point(&survey->galaxy, point);
    bool timed = surveyor_open(&surveyor, survey, &one_core, &host, false, error) &&
                 landscape_init(&landscape, &surveyor, error) &&
                 landscape_choose(&landscape, &survey->galaxy, error) &&
                 landscape_lay(&landscape, point, 1, error);
    for (int i = 0; timed && i < survey->population_count; i++) // as a stripe's trial does
        timed = survey_check_coverage(&surveyor, &landscape.mosaics[i], error);
    clock_t start = clock();
    for (int i = 0; timed && i < TIMED_STARTS; i++)
        timed = landscape_evaluate(&landscape, point, 1, &height, gradient, error);
    double seconds = (double)(1 + clock() - start) / CLOCKS_PER_SEC / TIMED_STARTS;
    *cost = (struct search_cost){gradients_per_parameter * survey->galaxy.dimension * seconds, 0};
    landscape_free(&landscape);
    surveyor_close(&surveyor);
    return timed;
}

bool time_search(const struct workunit *workunit, struct search_cost *cost,
                 struct starsift_error *error)
{
    if (workunit->survey)
        return time_survey(&workunit->survey->survey, cost, error);
    const struct host host = {0};
    const struct fit_request request = {
        .random_start = true, .start_count = TIMED_STARTS, .is_task = true};
    clock_t start = clock();
    struct fit *fit =
        fit_create(&workunit->problem, &workunit->bundle, &request, &one_core, &host, error);
    const struct fit_result *result = fit ? fit_perform(fit, error) : NULL;
    if (result) {
        double spent = (double)(clock() - start) / CLOCKS_PER_SEC;
        double scouting = spent * result->coarse_seconds / result->seconds;
        *cost = (struct search_cost){later_share * scouting / TIMED_STARTS,
                                     (spent - scouting) / FINALISTS};
    }
    fit_free(fit);
    return result != NULL;
}

double search_seconds(struct search_cost cost, int start_count)
{
    return start_count * cost.scout_seconds + fmin(start_count, FINALISTS) * cost.finalist_seconds;
}

// A trial would take as long as a task. So this counts in a search's starts and in exact sets, as
// they go in SDSS stripe 19, with a margin for stripes that mix more slowly.
double sample_seconds(struct search_cost cost, double set_seconds, int stream_count, int draw_count)
{
    const double warm_up_draws = 1000, starts_per_draw_and_stream = 1, sets_per_draw = 1.5;
    return search_seconds(cost, search_start_limit(stream_count) / 2) +
           (warm_up_draws + draw_count) *
               (starts_per_draw_and_stream * stream_count * cost.scout_seconds +
                sets_per_draw * set_seconds);
}
