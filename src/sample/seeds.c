#include "sample/seeds.h"

#include "fit/admission.h"
#include "model/matching.h"

static union parameters in_order(const struct priors *priors, const int *kinds,
                                 const union parameters *parameters,
                                 const union parameters *pattern)
{
    const struct model *model = &priors->space.problem->model;
    return streams_reordered(model, parameters,
                             streams_match(model, kinds, parameters, pattern).order);
}

// False if they have the same priors, or cannot take each other's places.
static bool exchange(const struct priors *priors, int stream, int other,
                     union parameters *parameters)
{
    struct stream_parameters own = parameters->streams[stream];
    parameters->streams[stream] = parameters->streams[other];
    parameters->streams[other] = own;
    return priors->kinds[stream] != priors->kinds[other] &&
           priors->space.kinds[stream] == priors->space.kinds[other] &&
           space_admit(&priors->space, parameters) < 0;
}

static double log_weight_of(const struct priors *priors, const union parameters *parameters)
{
    double sum = 0;
    for (int i = 0; i < priors->space.dimension; i++) {
        int index = priors->space.coordinates[i].index;
        sum += prior_log_weight(priors, index, parameters->values[index], &(double){0});
    }
    return sum;
}

union parameters seeds_pattern(const struct priors *priors, const union parameters *best)
{
    int count = priors->space.problem->model.stream_count;
    union parameters pattern = *best, start = bundle_parameters(&priors->bundle, 0);
    for (int pass = 0; pass < count; pass++)
        for (int k = 0; k < count; k++)
            for (int other = 0; other < k; other++) {
                union parameters trial = pattern;
                if (exchange(priors, k, other, &trial) &&
                    log_weight_of(priors, &trial) > log_weight_of(priors, &pattern))
                    pattern = trial;
            }
    return in_order(priors, priors->kinds, &pattern, &start);
}

struct seeds {
    const struct chart *chart;
    union parameters *list;
    int count;
};

static void add(struct seeds *seeds, const union parameters *seed)
{
    if (seeds->count < MAX_SEEDS)
        seeds->list[seeds->count++] = in_order(seeds->chart->priors, seeds->chart->priors->kinds,
                                               seed, &seeds->chart->pattern);
}

// Where an angle goes round, the chart cuts a peak in two, and each part needs a seed.
static void add_across_cuts(struct seeds *seeds, const union parameters *seed)
{
    const double near = 0.1, past = 0.005; // of an angle's range
    const double near_cosine = 0.3;        // from the middle of an axis's chart
    const struct chart *chart = seeds->chart;
    const struct space *space = &chart->priors->space;
    add(seeds, seed);
    for (int i = 0; i < chart->dimension; i++) {
        int index = space->coordinates[i].index, k = component_of_index(index) - 1;
        struct interval bounds = space->bounds[index];
        double width = bounds.high - bounds.low, place = (seed->values[index] - bounds.low) / width;
        union parameters image = *seed;
        if (chart->kinds[i] == COORDINATE_AXIS) {
            struct vector axis = polar_direction(seed->streams[k].theta, seed->streams[k].phi);
            double cosine = vector_dot(axis, chart->axes[k].centre);
            stream_point_along(&image.streams[k],
                               vector_step(axis, -2 * cosine, chart->axes[k].centre));
            if (fabs(cosine) < near_cosine)
                add(seeds, &image);
            i++;
        } else if (space->wraps[index] && fmin(place, 1 - place) < near) {
            image.values[index] =
                place < near ? bounds.low - past * width : bounds.high + past * width;
            (void)space_admit(space, &image);
            add(seeds, &image);
        }
    }
}

// That is no peak of the likelihood, but may have the more room.
static void add_without(struct seeds *seeds, int stream)
{
    const struct priors *priors = seeds->chart->priors;
    union parameters seed = seeds->chart->pattern;
    if (!space_can_move(&priors->space, STREAM_INDEX(stream, epsilon)))
        return;
    for (int index = stream_index(stream); index < stream_index(stream + 1); index++)
        if (space_can_move(&priors->space, index))
            seed.values[index] =
                prior_value(priors, index, index == STREAM_INDEX(stream, epsilon) ? 0 : 0.5);
    add(seeds, &seed);
}

int seeds_list(const struct chart *chart, const struct rivals *rivals, union parameters *list)
{
    const struct priors *priors = chart->priors;
    struct seeds seeds = {chart, list, 0};
    int count = priors->space.problem->model.stream_count;
    add_across_cuts(&seeds, &chart->pattern);
    for (int k = 0; k < count; k++)
        add_without(&seeds, k);
    for (const struct rival *rival = rivals->list; rival < rivals->list + rivals->count; rival++) {
        union parameters matched =
            in_order(priors, priors->space.kinds, &rival->parameters, &chart->pattern);
        add_across_cuts(&seeds,
                        space_admit(&priors->space, &matched) < 0 ? &matched : &rival->parameters);
    }
    for (int k = 0; k < count; k++)
        for (int other = 0; other < k; other++) {
            union parameters seed = chart->pattern;
            if (exchange(priors, k, other, &seed))
                add(&seeds, &seed);
        }
    return seeds.count;
}
