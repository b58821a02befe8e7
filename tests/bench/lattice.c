// Times gradients on a search's fine lattice, and exact ones, in batches of several sizes.
// Usage: lattice cpu|cuda PARAMETERS STARS. The model is the modified fit, on one thread.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "engine/estimator.h"
#include "input/workunit.h"

enum { MOST_SETS = 256 };

static struct starsift_error error;
static union parameters sets[MOST_SETS], gradients[MOST_SETS];
static struct set_result results[MOST_SETS];

static void need(bool succeeded)
{
    if (succeeded)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

// Exactly, if there is no lattice. The first round warms up.
static double gradients_per_second(struct engine *engine, const struct lattice *lattice,
                                   const struct bundle *bundle, size_t count)
{
    struct estimator estimator = {0};
    double rate = 0;
    for (int round = 0; round < 2; round++) {
        double started = system_seconds(), done = 0;
        while (system_seconds() - started < (round ? 0.25 : 0.05)) {
            struct engine_request request = {count, sets, results, bundle, .gradients = gradients};
            need(lattice ? estimate(&estimator, engine, lattice, &request, &error)
                         : engine_evaluate(engine, &request, &error));
            done += (double)count;
        }
        rate = done / (system_seconds() - started);
    }
    estimator_free(&estimator);
    return rate;
}

int main(int count, char **words)
{
    if (count != 4) {
        fputs("usage: lattice cpu|cuda PARAMETERS STARS\n", stderr);
        return 2;
    }
    struct workunit workunit;
    struct workunit_source source = {words[2], words[3], .modfit = true};
    need(workunit_load(&workunit, &source, &(struct warnings){0}, &error));
    struct settings settings = {.backend = strcmp(words[1], "cuda") ? BACKEND_CPU : BACKEND_CUDA,
                                .threads = 1};
    struct engine *engine =
        engine_create(&workunit.problem, &settings, (struct workload){0}, NULL, &error);
    need(engine);
    struct lattice *lattice =
        lattice_create(&workunit.problem, 1.2 * RADIANS_PER_DEGREE, 1, &error);
    need(lattice);
    while (!lattice_spread_stars(lattice))
        continue;
    for (size_t i = 0; i < MOST_SETS; i++) {
        sets[i] = bundle_parameters(&workunit.bundle, 0);
        sets[i].background.q *= 1 + 1e-5 * (double)i;
    }
    puts(
        "| Batch | Lattice, a second | Exact, a second | Worst error in ln L |\n|--:|--:|--:|--:|");
    for (size_t size = 1; size <= MOST_SETS; size *= 4) {
        double estimates[MOST_SETS], worst = 0;
        double rate = gradients_per_second(engine, lattice, &workunit.bundle, size);
        for (size_t i = 0; i < size; i++)
            estimates[i] = results[i].fitness;
        double exact_rate = gradients_per_second(engine, NULL, &workunit.bundle, size);
        for (size_t i = 0; i < size; i++)
            worst = fmax(worst, fabs(estimates[i] - results[i].fitness));
        printf("| %zu | %.0f | %.0f | %.4f |\n", size, rate, exact_rate,
               worst * M_LN10 * (double)workunit.problem.star_count);
    }
    lattice_free(lattice);
    engine_free(engine);
    workunit_free(&workunit);
    return 0;
}
