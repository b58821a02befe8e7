// starsift verify: recomputes a result, or a sample of its sets, and says whether it holds.
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/defaults.h"
#include "cli/standalone.h"
#include "fit/space.h"
#include "report/describe.h"
#include "result/verification.h"

struct inquiry {
    const struct options *options;
    struct workunit workunit;
    struct claim claim;
    bool takes_claimed_sets;
    struct verification verification;
};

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

static bool choose_seed(const struct options *options, uint64_t *seed, struct starsift_error *error)
{
    *seed = options->seed;
    return options->has_seed || !options->sample_size || getentropy(seed, sizeof *seed) == 0 ||
           fail(error, STARSIFT_BAD_CALL, "the system gives no random seed (%s); give --seed",
                strerror(errno));
}

static bool load_workunit(struct inquiry *inquiry, struct starsift_error *error)
{
    struct workunit_source source = inquiry->options->source;
    source.default_star_path = default_options(COMMAND_RUN).source.default_star_path;
    source.needs_stars = true;
    struct workunit *workunit = &inquiry->workunit;
    int streams = inquiry->options->stream_count;
    return workunit_load(workunit, &source, &printed_warnings, error) &&
           (streams < 0 || streams == workunit->model.stream_count ||
            workunit_set_stream_count(workunit, streams, error));
}

// A result that can be read but is malformed does not hold. One that cannot be read is not judged.
static bool load_claim(struct inquiry *inquiry, struct starsift_error *error)
{
    const char *path = inquiry->options->result_path;
    if (claim_read(&inquiry->claim, path, error))
        return true;
    if (error->status == STARSIFT_BAD_INPUT && access(path, R_OK) == 0)
        error->status = STARSIFT_REFUSED;
    return false;
}

static bool verify(struct inquiry *inquiry, struct starsift_error *error)
{
    const struct options *options = inquiry->options;
    struct workunit workunit = inquiry->workunit;
    if (!gives_sets(&options->source) && !options->no_sets)
        workunit = workunit_with_claimed_sets(&inquiry->workunit, &inquiry->claim);
    size_t set_size = (size_t)workunit.free_count * sizeof *workunit.sets;
    inquiry->takes_claimed_sets = workunit.set_count != inquiry->workunit.set_count ||
                                  memcmp(workunit.sets, inquiry->workunit.sets, set_size) != 0;

    struct standalone standalone;
    standalone_begin(&standalone, options->checkpoint_interval);
    bool holds =
        claim_verify(&inquiry->claim, &workunit, &standalone.host, &inquiry->verification, error);
    standalone_end(&standalone);
    return holds;
}

static bool is_sampled(const struct inquiry *inquiry)
{
    size_t checked = inquiry->verification.checked_count;
    return checked > 0 && checked < inquiry->claim.set_count;
}

// `refusal` is NULL if the result holds. The seed is a string, as JSON's readers round long
// numbers.
static void print_json(const struct inquiry *inquiry, const char *refusal)
{
    const struct verification *verification = &inquiry->verification;
    const struct claim *claim = &inquiry->claim;
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, verification->seed);

    struct json json = {.stream = stdout};
    json_begin_object(&json, NULL);
    json_bool(&json, "holds", !refusal);
    json_string(&json, "reason", refusal);
    json_bool(&json, "is_log", claim->is_log);
    json_integer(&json, "set_count", (int64_t)claim->set_count);
    json_bool(&json, "sets_from_result", inquiry->takes_claimed_sets);
    json_begin_array(&json, "checked_sets");
    for (size_t i = 0; i < verification->checked_count; i++)
        json_integer(&json, NULL, (int64_t)verification->checked_sets[i] + 1);
    json_end_array(&json);
    json_string(&json, "seed", is_sampled(inquiry) ? seed : NULL);
    json_short_number(&json, "fitness_tolerance", verification->tolerance);
    if (verification->checked_count > 0)
        json_number(&json, "largest_difference", verification->largest_difference);
    else
        json_null(&json, "largest_difference");
    json_warnings(&json, &warned);
    json_end_object(&json);
}

static void print_acceptance(const struct inquiry *inquiry)
{
    const struct verification *verification = &inquiry->verification;
    size_t set_count = inquiry->claim.set_count;
    printf("The result holds: %zu of %zu set%s recomputed", verification->checked_count, set_count,
           plural(set_count));
    if (is_sampled(inquiry))
        printf(" (--seed %" PRIu64 ")", verification->seed);
    printf(", largest difference %.2g, allowed %g.\n", verification->largest_difference,
           verification->tolerance);
}

static bool judge(struct inquiry *inquiry, struct starsift_error *error)
{
    bool holds = load_claim(inquiry, error) && verify(inquiry, error);
    if (holds && inquiry->takes_claimed_sets)
        warn(&printed_warnings, "the sets are the result's own; to prove that they are the job's, "
                                "give --sets, -p, --search-parameters or --no-sets");
    if (inquiry->options->json && (holds || error->status == STARSIFT_REFUSED))
        print_json(inquiry, holds ? NULL : error->message);
    else if (holds)
        print_acceptance(inquiry);
    return holds;
}

bool command_verify(const struct options *options, struct starsift_error *error)
{
    struct inquiry inquiry = {.options = options,
                              .verification = {.tolerance = options->fitness_tolerance,
                                               .sample_size = (size_t)options->sample_size,
                                               .settings = options->settings}};
    if (!check_call(options, error) || !choose_seed(options, &inquiry.verification.seed, error))
        return false;
    bool holds = load_workunit(&inquiry, error) && judge(&inquiry, error);
    free(inquiry.verification.checked_sets);
    claim_free(&inquiry.claim);
    workunit_free(&inquiry.workunit);
    return holds;
}
