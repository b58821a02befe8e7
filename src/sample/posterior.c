#include "sample/posterior.h"

#include "model/matching.h"

struct probe_batch {
    struct posterior *posterior;
    struct probe *const *probes;
    enum probing probing;
};

void posterior_run(const struct posterior *posterior, void (*task)(void *context, size_t index),
                   void *context, size_t count, size_t grain)
{
    pool_run(engine_backends(posterior->objective.engine)->cpu->pool, task, context, count, grain);
}

static void ask(void *context, size_t i)
{
    const struct probe_batch *batch = context;
    const struct chart *chart = &batch->posterior->chart;
    union parameters *set = &batch->posterior->objective.sets[i];
    *set = chart_parameters(chart, batch->probes[i]->point);
    batch->probes[i]->is_in_order = streams_match(&chart->priors->space.problem->model,
                                                  chart->priors->kinds, set, &chart->pattern)
                                        .is_identity;
}

static void tell(void *context, size_t i)
{
    const struct probe_batch *batch = context;
    const struct objective *objective = &batch->posterior->objective;
    const struct chart *chart = &batch->posterior->chart;
    const struct set_result *result = &objective->results[i];
    struct probe *probe = batch->probes[i];
    double unit = M_LN10 * (double)objective->space->problem->star_count; // of the fitness
    bool has_failed = result->fitness == FAILED_FITNESS || flaw_is_of_model(result->flaw);
    probe->log_likelihood = has_failed ? -INFINITY : unit * result->fitness;
    union parameters slopes = {0};
    for (int j = 0; !objective->skips_gradients &&
                    j < model_parameter_count(&objective->space->problem->model);
         j++)
        slopes.values[j] = unit * objective->gradients[i].values[j];
    probe->log_density =
        probe->log_likelihood + chart_log_prior(chart, probe->point, &objective->sets[i],
                                                batch->probing == PROBE_REPELLED, &slopes,
                                                probe->gradient);
}

bool posterior_probe(struct posterior *posterior, enum stage stage, enum probing probing,
                     struct probe *const *probes, size_t count, struct starsift_error *error)
{
    struct objective *objective = &posterior->objective;
    struct probe_batch batch = {posterior, probes, probing};
    if (!objective_prepare(objective, stage, count, error))
        return false;
    posterior_run(posterior, ask, &batch, count, WALKER_GRAIN);
    objective->skips_gradients = stage == STAGE_EXACT && probing == PROBE_SOUND_VALUE;
    if (!objective_evaluate(objective, stage, count, error))
        return false;
    if (objective->is_stopped)
        return true;
    for (size_t i = 0; i < count; i++) {
        objective->results[i].flaw = (struct flaw){.kind = FLAW_NONE};
        if (stage == STAGE_EXACT && probing >= PROBE_SOUND && !objective_judge(objective, i, error))
            return false;
    }
    posterior_run(posterior, tell, &batch, count, WALKER_GRAIN);
    posterior->evaluations += (double)count;
    return true;
}
