#include "plot/integrator.h"

#include <math.h>
#include <stdlib.h>

#include "engine/engine.h"

enum { MAX_PANELS = 64 }; // along one side

struct integrator {
    struct stripe_frame frame;
    struct selection selection;
    const struct galaxy *galaxy;
    struct engine *engine;
    struct batch batch;
};

struct integrator *integrator_create(const struct problem *problem, const struct galaxy *galaxy,
                                     const struct settings *settings, struct starsift_error *error)
{
    struct integrator *integrator = allocate(1, sizeof *integrator, error);
    if (!integrator)
        return NULL;
    const struct model *model = &problem->model;
    integrator->frame = stripe_frame(model);
    integrator->galaxy = galaxy;
    selection_init(&integrator->selection, model);
    struct settings on_cpu = {
        .backend = BACKEND_CPU, .simd = settings->simd, .threads = settings->threads};
    integrator->engine = engine_create(problem, &on_cpu, (struct workload){0}, NULL, error);
    if (!integrator->engine) {
        free(integrator);
        return NULL;
    }
    return integrator;
}

void integrator_free(struct integrator *integrator)
{
    if (!integrator)
        return;
    engine_free(integrator->engine);
    batch_free(&integrator->batch);
    free(integrator);
}

struct panels {
    int count;
    struct weighted_point points[2 * MAX_PANELS];
};

static struct panels rule_across(double low, double high, double panel)
{
    double width = high - low;
    int panels = (int)fmin(fmax(ceil(width / panel), 1), MAX_PANELS);
    struct panels rule = {.count = 2 * panels};
    double half = width / rule.count;
    for (int i = 0; i < rule.count; i++) {
        double middle = low + (i | 1) * half, offset = half / sqrt(3);
        rule.points[i] = (struct weighted_point){i % 2 ? middle + offset : middle - offset, half};
    }
    return rule;
}

// Returns the sum of the weights.
static double add_angles(struct batch *batch, const struct panels *rule)
{
    double total = 0;
    for (int i = 0; i < rule->count; i++) {
        batch->angles[batch->angle_count++] = angle_point(rule->points[i]);
        total += rule->points[i].weight;
    }
    return total;
}

// Adds the job for one observed distance, and returns the aux term there, over a steradian.
static double add_shell(struct integrator *integrator, struct job job, struct weighted_point shell)
{
    const struct selection *selection = &integrator->selection;
    struct batch *batch = &integrator->batch;
    struct sight sight = selection_sight(selection, shell.place);
    double volume = shell.weight * shell.place * shell.place, aux = 0;
    job.first_radius = (int)batch->radius_count;
    batch_add_job(batch, job);
    for (int j = 0; j < selection->node_count; j++) {
        const struct sight_node *node = &selection->nodes[j];
        double weight = volume * sight.scale * sight_node_weight(&sight, node);
        batch->radii[batch->radius_count++] =
            (struct weighted_point){shell.place * node->ratio, weight};
        if (job.first_component == 0)
            aux += weight * aux_density(&integrator->galaxy->background,
                                        selection_aux_magnitude(selection, &sight, node));
    }
    return aux;
}

bool integrator_add(struct integrator *integrator, int component, const struct part *part,
                    double panel, double *sum, struct starsift_error *error)
{
    double degree = RADIANS_PER_DEGREE, angle = panel / part->far;
    struct panels shells = rule_across(part->near, part->far, panel);
    struct panels mu = rule_across(part->mu_min * degree, part->mu_max * degree, angle);
    struct panels nu = rule_across(part->nu_min * degree, part->nu_max * degree, angle);
    for (int i = 0; i < nu.count; i++)
        nu.points[i].weight *= cos(nu.points[i].place);

    struct job job = {.first_nu = mu.count,
                      .nu_count = nu.count,
                      .ray_count = mu.count * nu.count,
                      .radius_count = integrator->selection.node_count,
                      .first_component = component};
    struct batch *batch = &integrator->batch;
    batch_begin(batch, &integrator->frame, integrator->galaxy->components,
                1 + (size_t)integrator->galaxy->stream_count, 1);
    if (!batch_reserve(batch, (size_t)mu.count + (size_t)nu.count,
                       (size_t)shells.count * (size_t)job.radius_count, (size_t)shells.count,
                       error))
        return false;
    double steradians = add_angles(batch, &mu);
    steradians *= add_angles(batch, &nu);
    for (int i = 0; i < shells.count; i++)
        *sum += steradians * add_shell(integrator, job, shells.points[i]);
    if (!backend_sum(engine_backends(integrator->engine)->for_integrals, batch, error))
        return false;
    for (int i = 0; i < shells.count; i++)
        *sum += batch->sums[i];
    return true;
}
