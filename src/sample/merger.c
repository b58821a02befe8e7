#include "sample/merger.h"

#include <stdlib.h>

#include "base/system.h"
#include "fit/admission.h"
#include "model/matching.h"
#include "sample/conclusions.h"
#include "sample/seeds.h"

// R-hat hardly sees one part among many, but one that found a peak of its own shows in its ln Z.
// That may be off the mean by so much, or by so many of the parts' usual error.
static const double evidence_slack = 0.5, evidence_deviations = 5;

struct parts {
    const struct sample_part *list;
    size_t count;
};

static union parameters best_fit(const struct priors *priors, struct parts parts)
{
    const struct sample_part *best = parts.list;
    for (const struct sample_part *at = parts.list; at < parts.list + parts.count; at++)
        best = at->best_fitness > best->best_fitness ? at : best;
    union parameters parameters = parameters_of_set(&priors->bundle, best->best);
    return seeds_pattern(priors, &parameters);
}

// Each part has its streams in an order of its own, so every draw is matched anew.
static bool gather_draws(struct sample_result *result, struct parts parts,
                         struct starsift_error *error)
{
    const struct priors *priors = result->priors;
    const struct model *model = &priors->space.problem->model;
    size_t width = (size_t)priors->bundle.free_count + 1, first_chain = 0;
    for (size_t i = 0; i < parts.count; i++)
        result->chain_count += parts.list[i].chain_count;
    result->draw_count = result->chain_count * PART_CHAIN_LENGTH;
    result->draws = allocate(result->draw_count * width, sizeof *result->draws, error);
    for (const struct sample_part *part = parts.list;
         result->draws && part < parts.list + parts.count; first_chain += part++->chain_count)
        for (size_t i = 0; i < part->chain_count * PART_CHAIN_LENGTH; i++) {
            const double *from = part->draws + i * width;
            double *to = result->draws + width * (i % PART_CHAIN_LENGTH * result->chain_count +
                                                  first_chain + i / PART_CHAIN_LENGTH);
            union parameters draw = parameters_of_set(&priors->bundle, from);
            (void)space_admit(&priors->space, &draw);
            draw = streams_reordered(
                model, &draw, streams_match(model, priors->kinds, &draw, &result->best).order);
            extract_set(&priors->bundle, &draw, to);
            to[width - 1] = from[width - 1];
        }
    return result->draws != NULL;
}

// The part that has the least even shares of its draws below, within and above the central 68% of
// the quantity with the worst R-hat.
static size_t part_with_odd_draws(const struct sample_result *result, struct parts parts)
{
    size_t width = (size_t)result->priors->bundle.free_count + 1, column = 0, chain = 0, odd = 0;
    while (column + 1 < width && result->parameters[column].r_hat != result->worst_r_hat)
        column++;
    const struct summary *summary = &result->parameters[column];
    double largest = 0;
    for (size_t i = 0; i < parts.count; i++) {
        double excesses[] = {-0.16, -0.68, -0.16};
        for (size_t end = chain + parts.list[i].chain_count; chain < end; chain++)
            for (size_t row = chain; row < result->draw_count; row += result->chain_count) {
                double value = result->draws[row * width + column];
                excesses[(value > summary->lower) + (value > summary->upper)] +=
                    1.0 / (double)(parts.list[i].chain_count * PART_CHAIN_LENGTH);
            }
        double distance = fabs(excesses[0]) + fabs(excesses[1]) + fabs(excesses[2]);
        if (distance > largest) {
            largest = distance;
            odd = i;
        }
    }
    return odd;
}

// The error is from the parts' own or from their scatter, whichever is more. False if they
// disagree.
static bool merge_evidence(struct merger *merger, struct parts parts)
{
    double mean = 0, variance = 0, scatter = 0, furthest = 0, count = (double)parts.count;
    for (size_t i = 0; i < parts.count; i++) {
        mean += parts.list[i].log_evidence / count;
        variance += pow(parts.list[i].log_evidence_error, 2) / count;
        merger->result.evaluations += parts.list[i].evaluations;
    }
    for (size_t i = 0; i < parts.count; i++) {
        double gap = fabs(parts.list[i].log_evidence - mean);
        scatter += gap * gap / fmax(count - 1, 1);
        if (gap > furthest) {
            furthest = gap;
            merger->odd_part = i;
        }
    }
    merger->result.log_evidence = mean;
    merger->result.log_evidence_error = sqrt(fmax(variance, scatter) / count);
    return furthest <= fmax(evidence_slack, evidence_deviations * sqrt(variance));
}

static enum merger_fault find_fault(struct merger *merger, struct parts parts, int wanted_draws)
{
    bool evidences_agree = merge_evidence(merger, parts);
    if (parts.count < 2)
        return MERGER_TOO_FEW_PARTS;
    if (!(merger->result.worst_r_hat < MOST_R_HAT)) {
        merger->odd_part = part_with_odd_draws(&merger->result, parts);
        return MERGER_DRAWS_DISAGREE;
    }
    if (!evidences_agree)
        return MERGER_EVIDENCES_DISAGREE;
    return merger->result.fewest_draws >= wanted_draws ? MERGER_SOUND : MERGER_TOO_FEW_DRAWS;
}

bool merge_parts(struct merger *merger, const struct priors *priors,
                 const struct sample_part *parts, size_t count, int wanted_draws,
                 struct starsift_error *error)
{
    double start_time = system_seconds();
    struct sample_result *result = &merger->result;
    struct parts all = {parts, count};
    *merger = (struct merger){{priors, SAMPLE_UNCONVERGED, .backend = BACKEND_CPU},
                              .fault = MERGER_TOO_FEW_PARTS};
    struct objective objective = {engine_create(priors->space.problem,
                                                &(struct settings){.backend = BACKEND_CPU},
                                                (struct workload){0}, NULL, error),
                                  .space = &priors->space};
    bool going = objective.engine != NULL;
    if (going && count > 0) {
        result->best = best_fit(priors, all);
        going = gather_draws(result, all, error) &&
                conclude_parameters(result, objective.engine, error);
        if (going)
            merger->fault = find_fault(merger, all, wanted_draws);
    }
    if (going && merger->fault == MERGER_SOUND) {
        result->ending = SAMPLE_CONVERGED;
        going = conclude_streams(result, objective.engine, error) &&
                conclude_best_fit(result, &objective, error);
    } else {
        conclude_nothing(result);
    }
    objective_free(&objective);
    engine_free(objective.engine);
    result->seconds = system_seconds() - start_time;
    return going;
}
