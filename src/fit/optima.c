#include "fit/optima.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "model/assembly.h"

const struct optimum unclimbed = {.fitness = {FAILED_FITNESS, FAILED_FITNESS, FAILED_FITNESS}};

// One number from the streams' shares of the stars, whatever their order.
static double shares_of(const struct model *model, const union parameters *parameters)
{
    double total = raw_weight(model, parameters, 0), sum = 0;
    for (int k = 1; k <= model->stream_count; k++) {
        double weight = raw_weight(model, parameters, k);
        total += weight;
        sum += sqrt(weight);
    }
    return sum / sqrt(total);
}

void optimum_record(struct optimum *optimum, enum stage stage, const struct climb *climb,
                    const struct climb_rules *rules)
{
    optimum->stage = (int)stage;
    optimum->is_due = false;
    optimum->flaw = climb->flaw;
    if (climb->fitness == FAILED_FITNESS)
        return;
    optimum->parameters = climb->parameters;
    optimum->fitness[stage] = climb->fitness;
    if (stage != STAGE_EXACT) {
        optimum->pressure = climb_pressure(climb, rules);
        optimum->shares[stage] = shares_of(&rules->space->model, &climb->parameters);
    }
}

// Its fitness on its last lattice, and what thinner streams promise. A coarse grid may raise the
// exact fitness, so that counts only as far as the lattice allows.
double optimum_promise(const struct optimum *optimum)
{
    const double *fitness = optimum->fitness;
    double hope = fitness[optimum->stage == STAGE_COARSE ? STAGE_COARSE : STAGE_FINE] +
                  pressure_share * optimum->pressure;
    if (optimum->stage != STAGE_EXACT)
        return hope;
    return fitness[STAGE_FINE] == FAILED_FITNESS ? fitness[STAGE_EXACT]
                                                 : MIN(fitness[STAGE_EXACT], hope);
}

double same_height(const struct space *space, enum stage stage)
{
    return objective_slack(space, stage == STAGE_COARSE ? 0.3 : 0.1);
}

struct optimum *optima_add(struct optima *optima, const struct optimum *optimum)
{
    struct optimum *place = NULL;
    if (optima->count < MAX_OPTIMA) {
        place = &optima->list[optima->count++];
    } else {
        const struct optimum *best = optima_best(optima);
        double least = optimum_promise(optimum);
        for (struct optimum *at = optima->list; at < optima->list + MAX_OPTIMA; at++)
            if (optimum_promise(at) < least && at != best && !at->is_due) {
                place = at;
                least = optimum_promise(at);
            }
    }
    if (place)
        *place = *optimum;
    return place;
}

static bool agree(const struct optimum *a, const struct optimum *b, enum stage stage, double slack)
{
    const double share_slack = 0.03;
    return fabs(a->fitness[stage] - b->fitness[stage]) <= slack &&
           a->fitness[stage] != FAILED_FITNESS &&
           fabs(a->shares[stage] - b->shares[stage]) <= share_slack;
}

// A wide stream has several places that are all but equally good. Where one of them may be the
// best, they are told apart.
struct optimum *optima_find_equal(struct optima *optima, const struct optimum *optimum,
                                  const struct space *space, double highest)
{
    const double same_gap = 0.1;
    enum stage stage = (enum stage)optimum->stage;
    double slack = same_height(space, stage);
    bool may_be_best = optimum->fitness[stage] >= highest - slack;
    for (struct optimum *at = optima->list; at < optima->list + optima->count; at++)
        if (agree(at, optimum, stage, slack) && at != optimum &&
            (!may_be_best || space_gap(space, &at->parameters, &optimum->parameters) < same_gap))
            return at;
    return NULL;
}

const struct optimum *optima_best(const struct optima *optima)
{
    const struct optimum *best = NULL;
    double highest = FAILED_FITNESS;
    for (const struct optimum *at = optima->list; at < optima->list + optima->count; at++)
        if (at->fitness[STAGE_EXACT] > highest) {
            best = at;
            highest = at->fitness[STAGE_EXACT];
        }
    return best;
}

// Exact climbs converge so well that the fitness alone tells. But a best that no start led to is
// borne out by those that ended all but as high.
bool optimum_confirms(const struct optimum *optimum, const struct optimum *best,
                      const struct space *space)
{
    double slack = same_height(space, STAGE_FINE), tie = best->starts ? 2e-8 : slack;
    return optimum == best || agree(optimum, best, STAGE_FINE, slack) ||
           (optimum->fitness[STAGE_EXACT] != FAILED_FITNESS &&
            fabs(optimum->fitness[STAGE_EXACT] - best->fitness[STAGE_EXACT]) < tie);
}

// A stream that a lattice does not resolve may score too well on it.
double optima_highest(const struct optima *optima, enum stage stage)
{
    double highest = FAILED_FITNESS;
    for (int i = 0; i < optima->count; i++) {
        const double *fitness = optima->list[i].fitness;
        highest = fmax(highest, fmin(fitness[stage], fitness[MIN(stage + 1, STAGE_EXACT)]));
    }
    return highest;
}

static int compare_promises(const void *a, const void *b)
{
    const struct optimum *first = *(const struct optimum *const *)a;
    const struct optimum *second = *(const struct optimum *const *)b;
    double difference = optimum_promise(second) - optimum_promise(first);
    return difference != 0 ? (difference > 0) - (difference < 0)
                           : (first > second) - (first < second);
}

int optima_rank(const struct optima *optima, const struct optimum **ranked)
{
    for (int i = 0; i < optima->count; i++)
        ranked[i] = &optima->list[i];
    qsort((void *)ranked, (size_t)optima->count, sizeof(const struct optimum *), compare_promises);
    return optima->count;
}
