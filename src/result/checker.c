#include "result/checker.h"

#include "base/number.h"

void checker_free(struct checker *checker)
{
    soundness_free(checker->soundness);
    engine_free(checker->engine);
}

bool checker_open_engine(struct checker *checker)
{
    static const struct settings one_core = {.backend = BACKEND_CPU, .threads = 1};
    if (!checker->engine)
        checker->engine = engine_create(&checker->workunit->problem, &one_core,
                                        (struct workload){0}, NULL, checker->error);
    return checker->engine != NULL;
}

bool checker_evaluate(struct checker *checker, const double *set, struct set_result *truth,
                      union parameters *gradient)
{
    const struct workunit *workunit = checker->workunit;
    union parameters parameters = parameters_of_set(&workunit->bundle, set);
    return checker_open_engine(checker) && engine_try(checker->engine, &workunit->bundle,
                                                      &parameters, truth, gradient, checker->error);
}

bool checker_judge(struct checker *checker, const double *set, struct set_result *truth)
{
    if (!checker->soundness)
        checker->soundness = soundness_create(checker->engine, checker->error);
    union parameters parameters = parameters_of_set(&checker->workunit->bundle, set);
    return checker->soundness &&
           soundness_judge(checker->soundness, &parameters, truth, checker->error);
}

bool check_set(struct checker *checker, size_t index, const double *set, struct set_result *truth)
{
    double given = checker->result->fitnesses[index], difference = 0;
    return checker_evaluate(checker, set, truth, NULL) &&
           (truth->fitness == FAILED_FITNESS ||
            fitnesses_agree(given, truth->fitness, checker->tolerance, &difference) ||
            refuse(checker, "the fitness of set %zu is given as %s, but is %s", index + 1,
                   number_short(given).text, number_short(truth->fitness).text));
}
