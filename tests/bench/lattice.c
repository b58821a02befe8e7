// Times gradients on a search's fine lattice, and exact ones, in batches of several sizes.
// Usage: lattice cpu|cuda|opencl PARAMETERS STARS [THREADS]. The model is the modified fit.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "engine/estimator.h"
#include "input/workunit.h"

enum { MOST_SETS = 1024, MOST_CPU_SETS = 16, STAR_FACTOR = 10 };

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

struct subject {
    struct engine *engine;
    struct lattice *lattice;
};

static struct subject subject_of(const struct problem *problem, const struct settings *settings)
{
    struct engine *engine = engine_create(problem, settings, (struct workload){0}, NULL, &error);
    need(engine);
    double started = system_seconds();
    struct lattice *lattice = lattice_create(problem, 1.2 * RADIANS_PER_DEGREE, 1, &error);
    need(lattice);
    while (!lattice_spread_stars(lattice))
        continue;
    printf("The lattice of %zu stars took %.3f s to make.\n", problem->star_count,
           system_seconds() - started);
    return (struct subject){engine, lattice};
}

static struct problem with_more_stars(struct problem problem)
{
    struct star *stars = allocate(STAR_FACTOR * problem.star_count, sizeof *stars, &error);
    need(stars);
    for (size_t i = 0; i < STAR_FACTOR * problem.star_count; i++)
        stars[i] = problem.stars[i % problem.star_count];
    problem.stars = stars;
    problem.star_count *= STAR_FACTOR;
    return problem;
}

static void print_row(struct subject few, struct subject many, const struct bundle *bundle,
                      size_t size)
{
    double estimates[MOST_SETS], worst = 0;
    double rate_of_many = gradients_per_second(many.engine, many.lattice, bundle, size);
    double rate = gradients_per_second(few.engine, few.lattice, bundle, size);
    for (size_t i = 0; i < size; i++)
        estimates[i] = results[i].fitness;
    double exact_rate = gradients_per_second(few.engine, NULL, bundle, size);
    for (size_t i = 0; i < size; i++)
        worst = fmax(worst, fabs(estimates[i] - results[i].fitness));
    printf("| %zu | %.0f | %.0f | %.0f | %.4f |\n", size, rate, rate_of_many, exact_rate,
           worst * M_LN10 * (double)engine_problem(few.engine)->star_count);
}

int main(int count, char **words)
{
    long threads = count == 5 ? strtol(words[4], NULL, 10) : 1;
    if (count < 4 || count > 5 || threads < 1 || threads > MAX_THREADS) {
        fputs("usage: lattice cpu|cuda|opencl PARAMETERS STARS [THREADS]\n", stderr);
        return 2;
    }
    struct workunit workunit;
    struct workunit_source source = {words[2], words[3], .modfit = true};
    need(workunit_load(&workunit, &source, &(struct warnings){0}, &error));
    struct settings settings = {.backend = BACKEND_CPU, .threads = (int)threads};
    for (enum backend_choice gpu = BACKEND_CUDA; backend_names[gpu]; gpu++)
        settings.backend = strcmp(words[1], backend_names[gpu]) == 0 ? gpu : settings.backend;
    struct problem crowded = with_more_stars(workunit.problem);
    struct subject few = subject_of(&workunit.problem, &settings);
    struct subject many = subject_of(&crowded, &settings);
    for (size_t i = 0; i < MOST_SETS; i++) {
        sets[i] = bundle_parameters(&workunit.bundle, 0);
        sets[i].background.q *= 1 + 1e-5 * (double)i;
    }
    puts("\n| Batch | Lattice, a second | With ten times the stars | Exact, a second "
         "| Worst error in ln L |\n|--:|--:|--:|--:|--:|");
    size_t most = backend_is_gpu(settings.backend) ? MOST_SETS : MOST_CPU_SETS;
    for (size_t size = 1; size <= most; size *= 4)
        print_row(few, many, &workunit.bundle, size);
    lattice_free(many.lattice);
    lattice_free(few.lattice);
    engine_free(many.engine);
    engine_free(few.engine);
    free(crowded.stars);
    workunit_free(&workunit);
    return 0;
}
