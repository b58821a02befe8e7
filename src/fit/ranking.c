#include "fit/ranking.h"

#include <math.h>
#include <stdlib.h>

#include "model/density.h"

// Climbs that stop early on a flat ridge differ by up to about this much.
static const double fitness_slack = 2e-6, share_slack = 0.02;

static int compare_numbers(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static void sort_shares(struct galaxy *galaxy, const struct model *model, const struct climb *climb)
{
    galaxy_init(galaxy, model, &climb->parameters);
    qsort(galaxy->weights + 1, (size_t)model->stream_count, sizeof(double), compare_numbers);
}

bool climbs_agree(const struct model *model, const struct climb *a, const struct climb *b)
{
    if (fabs(a->fitness - b->fitness) > fitness_slack)
        return false;
    struct galaxy first, second;
    sort_shares(&first, model, a);
    sort_shares(&second, model, b);
    for (int k = 1; k <= model->stream_count; k++)
        if (fabs(first.weights[k] - second.weights[k]) > share_slack)
            return false;
    return true;
}

bool climb_has_result(const struct climb *climb)
{
    return climb->evaluations > 0 && climb->fitness != FAILED_FITNESS;
}

size_t climbs_finished(const struct climb *climbs, size_t count)
{
    size_t finished = 0;
    for (size_t i = 0; i < count; i++)
        finished += climbs[i].finished;
    return finished;
}

// Moves the climb up past all that are worse, from its rival's place or from the end.
static void enter(struct ranking *ranking, const struct model *model, const struct climb *climb)
{
    int place = 0;
    while (place < ranking->count && !climbs_agree(model, ranking->best[place], climb))
        place++;
    if (place == MAX_RANKED)
        place--;
    if (place == ranking->count)
        ranking->count++;
    else if (climb->fitness <= ranking->best[place]->fitness)
        return;
    for (; place > 0 && ranking->best[place - 1]->fitness < climb->fitness; place--)
        ranking->best[place] = ranking->best[place - 1];
    ranking->best[place] = climb;
}

struct ranking climbs_ranked(const struct model *model, const struct climb *climbs, size_t count)
{
    struct ranking ranking = {0};
    for (size_t i = 0; i < count; i++)
        if (climb_has_result(&climbs[i]))
            enter(&ranking, model, &climbs[i]);
    return ranking;
}
