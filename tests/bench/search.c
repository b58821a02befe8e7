// Shows where one host thread's time goes in a search: in a GPU's leaps and the backend's sums on
// lattices, for which a GPU's host should sleep, or between them.
// Usage: search cpu|cuda|opencl PARAMETERS STARS STARTS. The model is the modified fit.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/system.h"
#include "fit/search.h"
#include "input/workunit.h"

struct times {
    double wall, processor; // seconds
};

static struct starsift_error error;
static struct search search;
static struct backend untimed;
static struct gpu untimed_gpu;
static struct times in_sums, in_leaps;
static double batches, sets, leaps;

static void need(bool succeeded)
{
    if (succeeded)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

static struct times since(struct times start)
{
    return (struct times){system_seconds() - start.wall,
                          (double)clock() / CLOCKS_PER_SEC - start.processor};
}

static void add_since(struct times *total, struct times start)
{
    struct times spent = since(start);
    *total = (struct times){total->wall + spent.wall, total->processor + spent.processor};
}

static bool climb_timed(struct gpu *gpu, const struct climb_batch *batch,
                        struct starsift_error *failure)
{
    struct times start = since((struct times){0});
    bool climbed = untimed_gpu.climb(gpu, batch, failure);
    add_since(&in_leaps, start);
    leaps++;
    return climbed;
}

static bool sum_timed(struct backend *backend, const struct lattice_batch *batch,
                      struct starsift_error *failure)
{
    struct times start = since((struct times){0});
    bool summed = untimed.sum_lattice(backend, batch, failure);
    add_since(&in_sums, start);
    batches++;
    sets += (double)batch->set_count;
    return summed;
}

static bool go_on(void *context)
{
    (void)context;
    return true;
}

static void print_warning(void *context, const char *message)
{
    (void)context;
    puts(message);
}

static void print_row(const char *name, struct times times)
{
    printf("| %s | %.2f | %.2f |\n", name, times.wall, times.processor);
}

int main(int count, char **words)
{
    long starts = count == 5 ? strtol(words[4], NULL, 10) : 0;
    if (starts < 1 || starts > MAX_STARTS) {
        fputs("usage: search cpu|cuda|opencl PARAMETERS STARS STARTS\n", stderr);
        return 2;
    }
    struct workunit workunit;
    struct workunit_source source = {words[2], words[3], .modfit = true};
    need(workunit_load(&workunit, &source, &(struct warnings){0}, &error));
    struct settings settings = {.backend = BACKEND_CPU, .threads = 1};
    for (enum backend_choice gpu = BACKEND_CUDA; backend_names[gpu]; gpu++)
        settings.backend = strcmp(words[1], backend_names[gpu]) == 0 ? gpu : settings.backend;
    const struct warnings warnings = {print_warning, NULL};
    struct engine *engine =
        engine_create(&workunit.problem, &settings, (struct workload){0}, &warnings, &error);
    need(engine && space_init(&search.space, &workunit.problem, &workunit.bundle, NULL, &error));
    search.start = bundle_parameters(&workunit.bundle, 0);
    search.has_rounds = true;
    search.wanted_starts = (int)starts;
    struct objective objective = {engine, &search.space, go_on, .poll_seconds = 1};
    need(objective_prepare(&objective, STAGE_COARSE, 1, &error));
    struct backend *backend = engine_backends(engine)->chosen;
    untimed = *backend;
    backend->sum_lattice = sum_timed;
    struct gpu *gpu = engine_backends(engine)->gpu;
    if (gpu) {
        untimed_gpu = *gpu;
        gpu->climb = climb_timed;
    }

    struct times start = since((struct times){0});
    need(search_perform(&search, &objective, &error));
    struct times all = since(start);
    printf("%.0f evaluations in all, %.0f of them in %.0f batches on lattices; %.0f leaps.\n\n",
           search_evaluations(&search), sets, batches, leaps);
    puts("| | Seconds | Of the processor |\n|---|--:|--:|");
    print_row("Leaps", in_leaps);
    print_row("Batches on lattices", in_sums);
    print_row("The rest", (struct times){all.wall - in_leaps.wall - in_sums.wall,
                                         all.processor - in_leaps.processor - in_sums.processor});
    objective_free(&objective);
    search_free(&search);
    engine_free(engine);
    workunit_free(&workunit);
    return 0;
}
