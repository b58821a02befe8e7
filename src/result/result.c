#include "result/result.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "engine/results.h"
#include "fit/fit.h"
#include "input/readers.h"
#include "model/parameters.h"
#include "report/report.h"

static const char *const switch_words[] = {"off", "on", NULL};
static const char *const kind_words[] = {
    [KIND_BUNDLE] = "bundle", [KIND_SEARCH] = "search", [KIND_SAMPLE] = "sample", NULL};

const struct fact_rule kind_rule = {"kind", .words = kind_words};
const struct fact_rule start_rule = {"start", .words = start_names};
const struct fact_rule starts_rule = {"starts", .min = 1, .max = MAX_STARTS};
const struct fact_rule draws_rule = {"draws", .min = FEWEST_DRAWS, .max = MOST_DRAWS};

struct fact_rule fact_rule(int fact)
{
    static const struct fact_rule counts[FACT_COUNT] = {
        [FACT_STARS] = {"star_count", .min = 1, .max = MAX_STARS},
        [FACT_VALUES] = {"value_count", .min = 0, .max = MAX_PARAMETERS},
        [FACT_SETS] = {"set_count", .min = 1, .max = MAX_SETS},
    };
    if (fact >= SWITCH_COUNT)
        return counts[fact];
    const struct model_switch *row = &model_switches[fact];
    return (struct fact_rule){row->key, row->min, row->max,
                              row->kind == ON_OR_OFF ? switch_words : row->words};
}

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
    struct work work = {
        .fingerprint = fingerprint_of(&workunit->problem, &workunit->bundle),
        .facts = {[FACT_STARS] = (int)workunit->problem.star_count,
                  [FACT_VALUES] = workunit->bundle.free_count,
                  [FACT_SETS] = (int)workunit->bundle.set_count},
        .sets = workunit->bundle.sets,
    };
    for (int which = 0; which < SWITCH_COUNT; which++)
        work.facts[which] = switch_value(&workunit->problem.model, which);
    return work;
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
    for (int i = 0; i < FACT_COUNT; i++) {
        struct fact_rule rule = fact_rule(i);
        if (!fact_matches(&rule, work->facts[i], expected->facts[i], error))
            return false;
    }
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

bool order_set_priors(struct order *order, const char *priors, struct starsift_error *error)
{
    size_t length = 0;
    for (const char *c = priors; c && *c; c++) {
        if (*c == ' ')
            continue;
        if (length == MAX_PRIORS_BYTES || !(is_alphanumeric(*c) || strchr("_.,:=+-[]", *c)))
            return fail(error, STARSIFT_BAD_CALL,
                        "a task's priors have up to %d letters, digits and signs of _.,:=+-[]",
                        MAX_PRIORS_BYTES);
        order->priors[length++] = *c;
    }
    order->priors[length] = '\0';
    return true;
}

bool order_matches(const struct order *order, const struct order *expected,
                   struct starsift_error *error)
{
    return fact_matches(&kind_rule, (int)order->kind, (int)expected->kind, error) &&
           fact_matches(&start_rule, order->random_start, expected->random_start, error) &&
           fact_matches(&starts_rule, order->start_count, expected->start_count, error) &&
           fact_matches(&draws_rule, order->draw_count, expected->draw_count, error) &&
           (strcmp(order->priors, expected->priors) == 0 ||
            fail(error, STARSIFT_REFUSED, "priors are '%s', not '%s'",
                 excerpt_of(span_of(order->priors)).text,
                 excerpt_of(span_of(expected->priors)).text)) &&
           (order->seed == expected->seed ||
            fail(error, STARSIFT_REFUSED, "seed is %" PRIu64 ", not %" PRIu64, order->seed,
                 expected->seed));
}

// A fitness is the mean log10 of a probability per cubic kpc. Over the thousands of cubic kpc of a
// stripe it is negative, and no double has a logarithm below this.
static const double lowest_fitness = -324;

struct excerpt excerpt_of(struct span span)
{
    static const char ellipsis[] = "...";
    struct excerpt excerpt = {""};
    size_t length = 0;
    for (; length < span_length(span) && length < sizeof excerpt.text - sizeof ellipsis; length++) {
        char c = span.start[length];
        excerpt.text[length] = (char)(c >= ' ' && c <= '~' ? c : '?');
    }
    if (length < span_length(span))
        memcpy(excerpt.text + length, ellipsis, sizeof ellipsis);
    return excerpt;
}

bool read_integer(struct span word, const struct fact_rule *rule, struct place place, int *value,
                  struct starsift_error *error)
{
    double number = 0;
    if (!span_number(word, '.', &number) || number != floor(number) || number < rule->min ||
        number > rule->max)
        return fail_at(error, place, "%s is '%s', not a whole number from %d to %d", rule->label,
                       excerpt_of(word).text, rule->min, rule->max);
    *value = (int)number;
    return true;
}

bool read_fitness(struct span word, size_t set, struct place place, double *fitness,
                  struct starsift_error *error)
{
    if (!span_number(word, '.', fitness))
        return fail_at(error, place, "the fitness of set %zu is '%s', not a finite number", set + 1,
                       excerpt_of(word).text);
    return *fitness == FAILED_FITNESS || (*fitness < 0 && *fitness >= lowest_fitness) ||
           fail_at(error, place,
                   "the fitness of set %zu is %s, which is impossible: one lies between %d and 0, "
                   "or is %d",
                   set + 1, excerpt_of(word).text, (int)lowest_fitness, (int)FAILED_FITNESS);
}

static bool read_text(struct result *result, struct text *text, struct starsift_error *error)
{
    if (span_has_only(text->unread, " \t\n"))
        return fail_at(error, text->place, "is empty");
    result->is_log = !is_result_file(text);
    return result->is_log ? result_log_read(result, text, error)
                          : result_file_read(result, text, error);
}

bool result_bytes_read(const char *path, size_t max_size, struct file_content *content,
                       struct starsift_error *error)
{
    if (file_read(path, max_size, content, error))
        return true;
    if (errno == EFBIG)
        error->status = STARSIFT_REFUSED;
    return false;
}

bool result_read(struct result *result, const char *path, size_t max_size, bool will_be_recomputed,
                 struct starsift_error *error)
{
    *result = (struct result){.path = path, .will_be_recomputed = will_be_recomputed};
    struct file_content file;
    if (!result_bytes_read(result->path, max_size, &file, error))
        return false;
    struct text text = {0};
    struct span bytes = {file.bytes, file.bytes + file.size};
    bool read =
        text_load(&text, result->path, bytes, max_size, error) && read_text(result, &text, error);
    text_free(&text);
    free(file.bytes);
    if (read)
        return true;
    if (error->status == STARSIFT_BAD_INPUT)
        error->status = STARSIFT_REFUSED;
    result_free(result);
    return false;
}

void result_free(struct result *result)
{
    free(result->fitnesses);
    free(result->work.sets);
    free(result->found);
    free(result->part.draws);
    trail_free(&result->trail);
    *result = (struct result){0};
}

bool fitnesses_agree(double one, double other, double tolerance, double *largest_difference)
{
    double difference = fabs(one - other);
    *largest_difference = fmax(*largest_difference, difference);
    return difference <= tolerance;
}

bool result_matches(const struct result *first, const struct result *second, double tolerance,
                    double *largest_difference, struct starsift_error *error)
{
    *largest_difference = 0;
    if (!first->is_log && !second->is_log &&
        !(order_matches(&second->order, &first->order, error) &&
          work_matches(&second->work, &first->work, error)))
        return fail(error, STARSIFT_REFUSED, "%s: is for other work than %s: %s", second->path,
                    first->path, error->message);
    if (first->set_count != second->set_count)
        return fail(error, STARSIFT_REFUSED, "%s has %zu set%s, but %s has %zu", first->path,
                    first->set_count, plural(first->set_count), second->path, second->set_count);
    for (size_t set = 0; set < first->set_count; set++) {
        double one = first->fitnesses[set], other = second->fitnesses[set];
        if (!fitnesses_agree(one, other, tolerance, largest_difference))
            return fail(error, STARSIFT_REFUSED,
                        "the fitness of set %zu is %s in %s and %s in %s: %s apart, where %s is "
                        "allowed",
                        set + 1, number_short(one).text, first->path, number_short(other).text,
                        second->path, number_rounded(*largest_difference, 6).text,
                        number_short(tolerance).text);
    }
    return true;
}
