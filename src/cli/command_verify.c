// starsift verify: recomputes a result, or a sample of its sets, and says whether it holds.
#include <inttypes.h>
#include <stdlib.h>

#include "base/system.h"
#include "cli/commands.h"
#include "report/report.h"
#include "result/verification.h"

static bool gives_sets(const struct workunit_source *source)
{
    return source->values || source->sets_path || source->search_path;
}

static bool check_call(const struct options *options, struct starsift_error *error)
{
    if (!options->result_path)
        return fail(error, STARSIFT_BAD_CALL, "the result is missing; usage: starsift verify %s",
                    commands[COMMAND_VERIFY].usage.synopsis);
    if (options->no_sets && gives_sets(&options->source))
        return fail(error, STARSIFT_BAD_CALL, "--no-sets contradicts the sets that are given");
    if (options->settings.tolerance > options->fitness_tolerance)
        return fail(error, STARSIFT_BAD_CALL,
                    "--tolerance %g would recompute too roughly to judge a fitness to %g; did you "
                    "mean --fitness-tolerance?",
                    options->settings.tolerance, options->fitness_tolerance);
    return true;
}

static bool load_workunit(struct workunit *workunit, const struct options *options,
                          enum star_choice default_choice, struct starsift_error *error)
{
    struct workunit_source source = options->source;
    source.default_star_path = default_options(COMMAND_RUN).source.default_star_path;
    source.default_star_choice = default_choice;
    source.needs_stars = true;
    int streams = options->stream_count;
    return workunit_load(workunit, &source, &printed_warnings, error) &&
           (streams < 0 || streams == workunit->problem.model.stream_count ||
            workunit_set_stream_count(workunit, streams, error));
}

// Unless a flag or the workunit chooses, a bundle is held against all the stars, and a search
// against those that it counted: the ones inside the area or, as in release 0.1.0, all.
static bool load_workunit_for(const struct result *result, struct workunit *workunit,
                              const struct options *options, struct starsift_error *error)
{
    if (!load_workunit(workunit, options, result->found ? STARS_INSIDE : STARS_ALL, error))
        return false;
    const struct problem *problem = &workunit->problem;
    if (!result->found || problem->stars_left_out == 0 ||
        problem->star_count + problem->stars_left_out != (size_t)result->work.facts[FACT_STARS])
        return true;
    size_t outside = problem->stars_left_out;
    workunit_free(workunit);
    warn(&printed_warnings, "the search counted the %zu star%s outside the area or in a cut",
         outside, plural(outside));
    return load_workunit(workunit, options, STARS_ALL, error);
}

static bool is_sampled(const struct result *result, const struct verification *verification)
{
    return verification->checked_count > 0 && verification->checked_count < result->set_count;
}

// `refusal` is NULL if the result holds. The seed is a string, as JSON's readers round long
// numbers.
static void print_json(const struct result *result, const struct verification *verification,
                       const char *refusal)
{
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, verification->seed);

    struct json json = {.stream = stdout};
    json_begin_object(&json, NULL);
    json_bool(&json, "holds", !refusal);
    json_string(&json, "reason", refusal);
    json_bool(&json, "is_log", result->is_log);
    json_bool(&json, "is_search", result->order.kind == KIND_SEARCH);
    json_integer(&json, "set_count", (int64_t)result->set_count);
    json_begin_array(&json, "checked_sets");
    for (size_t i = 0; i < verification->checked_count; i++)
        json_integer(&json, NULL, (int64_t)verification->checked_sets[i] + 1);
    json_end_array(&json);
    json_string(&json, "seed", is_sampled(result, verification) ? seed : NULL);
    json_short_number(&json, "fitness_tolerance", verification->tolerance);
    if (verification->checked_count > 0)
        json_number(&json, "largest_difference", verification->largest_difference);
    else
        json_null(&json, "largest_difference");
    json_warnings(&json, &warned);
    json_end_object(&json);
}

static void print_acceptance(const struct result *result, const struct verification *verification)
{
    if (result->order.kind == KIND_SAMPLE)
        printf("The result holds: a sample's best fit and some of its draws, recomputed");
    else if (result->found)
        printf("The result holds: a search's optimum on %d stars, recomputed",
               result->work.facts[FACT_STARS]);
    else
        printf("The result holds: %zu of %zu set%s recomputed", verification->checked_count,
               result->set_count, plural(result->set_count));
    if (is_sampled(result, verification))
        printf(" (--seed %" PRIu64 ")", verification->seed);
    printf(", largest difference %.2g, allowed %g.\n", verification->largest_difference,
           verification->tolerance);
}

bool command_verify(struct invocation *call, struct starsift_error *error)
{
    const struct options *options = call->options;
    struct verification verification = {.tolerance = options->fitness_tolerance,
                                        .sample_size = (size_t)options->sample_size,
                                        .seed = options->seed,
                                        .settings = options->settings};
    bool needs_seed = options->sample_size && !options->has_seed;
    if (!check_call(options, error) ||
        (needs_seed && !system_random_seed(&verification.seed, error)))
        return false;
    struct result result;
    bool holds =
        result_read(&result, options->result_path, MAX_RESULT_BYTES, true, error) &&
        load_workunit_for(&result, &call->workunit, options, error) &&
        result_verify(&result, &call->workunit, invocation_host(call), &verification, error);
    standalone_end(&call->standalone);
    if (options->json && (holds || error->status == STARSIFT_REFUSED)) {
        print_json(&result, &verification, holds ? NULL : error->message);
        holds &= console_flush(error);
    } else if (holds) {
        print_acceptance(&result, &verification);
    }
    free(verification.checked_sets);
    result_free(&result);
    return holds;
}
