#include "result/work.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "fit/fit.h"
#include "input/checks.h"
#include "input/names.h"
#include "report/number.h"

static const char *const switch_words[] = {"off", "on", NULL};
static const char *const kind_words[] = {[KIND_BUNDLE] = "bundle", [KIND_SEARCH] = "search", NULL};

const struct fact_rule kind_rule = {"kind", .words = kind_words};
const struct fact_rule start_rule = {"start", .words = start_names};
const struct fact_rule starts_rule = {"starts", .min = 1, .max = MAX_STARTS};

const struct fact_rule fact_rules[FACT_COUNT] = {
    [FACT_MODEL] = {"model", .words = model_names},
    [FACT_MODFIT] = {"modfit", .words = switch_words},
    [FACT_BROKEN_POWER_LAW] = {"broken_power_law", .words = switch_words},
    [FACT_AUX_TERM] = {"aux_term", .words = switch_words},
    [FACT_SGR_COORDINATES] = {"sgr_coordinates", .words = switch_words},
    [FACT_WEDGE] = {"wedge", .min = 0, .max = MAX_WEDGE},
    [FACT_CONVOLVE] = {"convolve", .min = 1, .max = MAX_CONVOLVE},
    [FACT_STREAMS] = {"stream_count", .min = 0, .max = MAX_STREAMS},
    [FACT_STARS] = {"star_count", .min = 1, .max = MAX_STARS},
    [FACT_VALUES] = {"value_count", .min = 0, .max = MAX_PARAMETERS},
    [FACT_SETS] = {"set_count", .min = 1, .max = MAX_SETS},
};

struct fact_text fact_text(const struct fact_rule *rule, int value)
{
    struct fact_text fact;
    if (rule->words)
        snprintf(fact.text, sizeof fact.text, "%s", rule->words[value]);
    else
        snprintf(fact.text, sizeof fact.text, "%d", value);
    return fact;
}

struct work work_of(const struct workunit *workunit)
{
    const struct model *model = &workunit->model;
    return (struct work){
        .fingerprint = workunit_fingerprint(workunit),
        .facts = {[FACT_MODEL] = (int)model->variant,
                  [FACT_MODFIT] = model->modfit,
                  [FACT_BROKEN_POWER_LAW] = model->broken_power_law,
                  [FACT_AUX_TERM] = model->aux_term,
                  [FACT_SGR_COORDINATES] = model->sgr_coordinates,
                  [FACT_WEDGE] = model->wedge,
                  [FACT_CONVOLVE] = model->convolve,
                  [FACT_STREAMS] = model->stream_count,
                  [FACT_STARS] = (int)workunit->star_count,
                  [FACT_VALUES] = workunit->free_count,
                  [FACT_SETS] = (int)workunit->set_count},
        .sets = workunit->sets,
    };
}

static bool fact_matches(const struct fact_rule *rule, int value, int expected,
                         struct starsift_error *error)
{
    return value == expected || fail(error, STARSIFT_REFUSED, "%s is %s, not %s", rule->label,
                                     fact_text(rule, value).text, fact_text(rule, expected).text);
}

// The fingerprint covers the facts and the sets, but a forger can copy it and change them.
bool work_matches(const struct work *work, const struct work *expected,
                  struct starsift_error *error)
{
    for (int i = 0; i < FACT_COUNT; i++)
        if (!fact_matches(&fact_rules[i], work->facts[i], expected->facts[i], error))
            return false;
    size_t width = (size_t)work->facts[FACT_VALUES];
    for (size_t i = 0; i < width * (size_t)work->facts[FACT_SETS]; i++)
        if (work->sets[i] != expected->sets[i])
            return fail(error, STARSIFT_REFUSED, "value %zu of set %zu is %s, not %s",
                        1 + i % width, 1 + i / width, number_short(work->sets[i]).text,
                        number_short(expected->sets[i]).text);
    return strcmp(work->fingerprint.hex, expected->fingerprint.hex) == 0 ||
           fail(error, STARSIFT_REFUSED,
                "the fingerprint is %s, not %s, so the stars or the parameter file differ",
                work->fingerprint.hex, expected->fingerprint.hex);
}

bool order_matches(const struct order *order, const struct order *expected,
                   struct starsift_error *error)
{
    return fact_matches(&kind_rule, (int)order->kind, (int)expected->kind, error) &&
           fact_matches(&start_rule, order->random_start, expected->random_start, error) &&
           fact_matches(&starts_rule, order->start_count, expected->start_count, error) &&
           (order->seed == expected->seed ||
            fail(error, STARSIFT_REFUSED, "seed is %" PRIu64 ", not %" PRIu64, order->seed,
                 expected->seed));
}
