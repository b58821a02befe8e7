// Reads the result file, which may come from any host.
#include <string.h>

#include "base/number.h"
#include "result/result_format.h"

enum { FEWEST_NUMBER_BYTES = 2 }; // as in " 0"

struct reader {
    struct text *text;
    struct starsift_error *error;
};

#define refuse(reader, ...) fail_at((reader)->error, (reader)->text->place, __VA_ARGS__)

// Gives what follows the label on the next line.
static bool take_line(const struct reader *reader, const char *label, struct span *value)
{
    struct span line;
    if (!text_next_line(reader->text, &line))
        return refuse(reader, "is cut short: '%s' should follow", label);
    *value = line;
    return (span_take(value, label) && (span_is_empty(*value) || span_take(value, " "))) ||
           refuse(reader, "expected '%s', not '%s'", label, excerpt_of(line).text);
}

static bool take_fact(const struct reader *reader, const struct fact_rule *rule, int *value)
{
    struct span word;
    if (!take_line(reader, rule->label, &word))
        return false;
    if (!rule->words)
        return read_integer(word, rule, reader->text->place, value, reader->error);
    for (*value = 0; rule->words[*value]; ++*value)
        if (span_is(word, rule->words[*value]))
            return true;
    return refuse(reader, "unknown %s '%s'", rule->label, excerpt_of(word).text);
}

// With `kept` NULL, the numbers are only checked, and need not be finite.
static bool take_numbers(const struct reader *reader, const char *label, int count, double *kept)
{
    struct span rest;
    if (!take_line(reader, label, &rest))
        return false;
    int found = 0;
    for (; found < count && !span_is_empty(rest); found++) {
        struct span word = {rest.start, span_find(rest, ' ')};
        rest.start = word.end + (word.end < rest.end);
        double dropped = 0;
        if (!span_number(word, '.', kept ? &kept[found] : &dropped) &&
            (kept || !(span_is(word, "nan") || span_is(word, "inf") || span_is(word, "-inf"))))
            return refuse(reader, "'%s' in %s is not a finite number", excerpt_of(word).text,
                          label);
    }
    return (found == count && span_is_empty(rest)) ||
           refuse(reader, "%s should have %d number%s", label, count, plural((size_t)count));
}

// A newer format may end in another way, so this comes first.
static bool take_version(const struct reader *reader, int *version)
{
    if (!take_fact(reader, &(struct fact_rule){version_label, 1, INT32_MAX, NULL}, version))
        return false;
    return *version <= FORMAT_VERSION ||
           refuse(reader, "is in format %d, but this starsift reads only up to %d", *version,
                  FORMAT_VERSION);
}

// Takes the end line off what is still to be read.
static bool take_end(const struct reader *reader, const char *file_start)
{
    struct span *unread = &reader->text->unread;
    struct place file = {reader->text->place.path, 0};
    size_t length = strlen(end_line(0).text);
    while (span_length(*unread) >= 2 && unread->end[-1] == '\n' && unread->end[-2] == '\n')
        unread->end--;
    if (span_length(*unread) < length || unread->end[-1] != '\n' ||
        memcmp(unread->end - length, "end ", strlen("end ")) != 0)
        return fail_at(reader->error, file, "is cut short or added to: its last line is not 'end'");
    unread->end -= length;
    XXH64_state_t checksum;
    XXH64_reset(&checksum, 0);
    XXH64_update(&checksum, file_start, (size_t)(unread->end - file_start));
    return memcmp(unread->end, end_line(XXH64_digest(&checksum)).text, length) == 0 ||
           fail_at(reader->error, file, "is damaged or was edited: its checksum is wrong");
}

static bool take_work(const struct reader *reader, struct work *work)
{
    struct span hex;
    if (!take_line(reader, "fingerprint", &hex))
        return false;
    size_t digits = sizeof work->fingerprint.hex - 1;
    if (span_length(hex) != digits || !span_has_only(hex, "0123456789abcdef"))
        return refuse(reader, "the fingerprint '%s' is not %zu hex digits", excerpt_of(hex).text,
                      digits);
    memcpy(work->fingerprint.hex, hex.start, digits);
    for (int i = 0; i < FACT_COUNT; i++) {
        struct fact_rule rule = fact_rule(i);
        struct span ahead = reader->text->unread;
        bool is_optional = i >= FIRST_OPTIONAL_SWITCH && i < SWITCH_COUNT;
        if ((!is_optional || span_take(&ahead, rule.label)) &&
            !take_fact(reader, &rule, &work->facts[i]))
            return false;
    }
    return true;
}

// A double cannot hold every seed.
static bool take_seed(const struct reader *reader, uint64_t *seed)
{
    struct span digits;
    if (!take_line(reader, "seed", &digits))
        return false;
    bool fits = !span_is_empty(digits);
    for (const char *c = digits.start; fits && c < digits.end; c++)
        fits = is_digit(*c) && !__builtin_mul_overflow(*seed, 10, seed) &&
               !__builtin_add_overflow(*seed, *c - '0', seed);
    return fits || refuse(reader, "the seed '%s' is not a whole number that fits in 64 bits",
                          excerpt_of(digits).text);
}

// The counts are held against the file's size before they decide how much is allocated.
static bool make_room(const struct reader *reader, struct result *result)
{
    const int *facts = result->work.facts;
    size_t count = result->set_count = (size_t)facts[FACT_SETS];
    size_t numbers = count * numbers_in_set(facts[FACT_VALUES], facts[FACT_STREAMS]);
    if (FEWEST_NUMBER_BYTES * numbers > span_length(reader->text->unread))
        return refuse(reader, "is cut short: too little follows for %zu set%s", count,
                      plural(count));
    result->fitnesses = allocate(count, sizeof(double), reader->error);
    result->work.sets = allocate(count * (size_t)facts[FACT_VALUES], sizeof(double), reader->error);
    return result->fitnesses && result->work.sets;
}

static bool take_priors(const struct reader *reader, struct order *order)
{
    struct span priors;
    char text[MAX_PRIORS_BYTES + 2];
    if (!take_line(reader, "priors", &priors))
        return false;
    snprintf(text, sizeof text, "%.*s", (int)span_length(priors), priors.start);
    return order_set_priors(order, text, reader->error) ||
           refuse(reader, "'%s' is no list of priors", excerpt_of(priors).text);
}

// Of a search or a sample.
static bool take_order(const struct reader *reader, struct result *result)
{
    struct order *order = &result->order;
    int value_count = result->work.facts[FACT_VALUES], random_start = 0;
    if (result->set_count != 1)
        return refuse(reader, "a %s has one set, not %zu", kind_rule.words[order->kind],
                      result->set_count);
    result->found = allocate((size_t)value_count, sizeof(double), reader->error);
    bool taken = result->found && (order->kind == KIND_SAMPLE
                                       ? take_fact(reader, &draws_rule, &order->draw_count) &&
                                             take_priors(reader, order)
                                       : take_fact(reader, &start_rule, &random_start) &&
                                             take_fact(reader, &starts_rule, &order->start_count));
    order->random_start = random_start;
    return taken && take_seed(reader, &order->seed) &&
           take_numbers(reader, "from", value_count, result->work.sets);
}

// Their words are not held to today's lists, so that a newer application's results still pass.
static bool skip_settings(const struct reader *reader)
{
    struct span value;
    if (!take_line(reader, "application", &value))
        return false;
    for (int i = 0; i < SETTING_COUNT; i++)
        if (!take_line(reader, setting_rules[i].label, &value))
            return false;
    double tolerance = 0;
    return take_numbers(reader, "tolerance", 1, &tolerance);
}

static bool take_fitness(const struct reader *reader, struct result *result, size_t set)
{
    if (result->will_be_recomputed)
        return take_numbers(reader, "fitness", 1, &result->fitnesses[set]);
    struct span word;
    return take_line(reader, "fitness", &word) &&
           read_fitness(word, set, reader->text->place, &result->fitnesses[set], reader->error);
}

static bool take_set(const struct reader *reader, struct result *result, size_t set)
{
    const int *facts = result->work.facts;
    int number = 0, components = 1 + facts[FACT_STREAMS];
    if (!take_fact(reader, &(struct fact_rule){"set", 1, MAX_SETS, NULL}, &number))
        return false;
    if ((size_t)number != set + 1)
        return refuse(reader, "expected set %zu, not set %d", set + 1, number);
    double *parameters =
        result->found ? result->found : result->work.sets + set * (size_t)facts[FACT_VALUES];
    return take_numbers(reader, "parameters", facts[FACT_VALUES], parameters) &&
           take_numbers(reader, "integrals", components, NULL) &&
           take_numbers(reader, "likelihoods", components, NULL) &&
           take_numbers(reader, "estimated_error", 1, NULL) && take_fitness(reader, result, set);
}

static bool take_marks(const struct reader *reader, struct marks *marks, int count)
{
    struct span rest;
    if (!take_line(reader, "marks", &rest))
        return false;
    for (struct marks *at = marks; at < marks + count; at++) {
        struct span word = {rest.start, span_find(rest, ' ')};
        rest.start = word.end + (word.end < rest.end);
        if (span_is_empty(word) || span_length(word) > MARKS)
            return refuse(reader, "marks should have %d words of 1 to %d digits", count, MARKS);
        *at = (struct marks){0};
        for (size_t i = 0; i < span_length(word); i++) {
            const char *digit = memchr(mark_digits, word.start[i], MARK_VALUES);
            if (!digit)
                return refuse(reader, "'%s' in marks is not base64", excerpt_of(word).text);
            at->values[i] = (uint8_t)(digit - mark_digits);
        }
    }
    return span_is_empty(rest) || refuse(reader, "marks should have only %d words", count);
}

static bool take_part(const struct reader *reader, struct result *result)
{
    const double most_evaluations = 1e12;
    struct sample_part *part = &result->part;
    size_t width = (size_t)result->work.facts[FACT_VALUES] + 1;
    part->chain_count = part_chain_count(result->order.draw_count);
    size_t count = part->chain_count * PART_CHAIN_LENGTH;
    if (!take_numbers(reader, "log_evidence", 1, &part->log_evidence) ||
        !take_numbers(reader, "log_evidence_error", 1, &part->log_evidence_error) ||
        !take_numbers(reader, "evaluations", 1, &part->evaluations))
        return false;
    if (part->evaluations < 0 || part->evaluations > most_evaluations)
        return refuse(reader, "no sample takes so many evaluations");
    if (FEWEST_NUMBER_BYTES * count * width > span_length(reader->text->unread))
        return refuse(reader, "is cut short: too little follows for %zu draws", count);
    part->draws = allocate(count * width, sizeof *part->draws, reader->error);
    bool taken = part->draws != NULL;
    for (size_t i = 0; taken && i < count; i++)
        taken = take_numbers(reader, "draw", (int)width, part->draws + i * width);
    return taken;
}

static bool take_round(const struct reader *reader, struct trail *trail, int width)
{
    struct trail_round round = {0};
    if (!take_fact(reader, &round_rule, &round.start_count) ||
        !take_numbers(reader, "target", 1, &round.target) ||
        !take_fact(reader, &parents_rule, &round.parent_count))
        return false;
    ptrdiff_t parent = trail->parent_count;
    trail->round_count++;
    trail->parent_count += round.parent_count;
    trail->start_count += round.start_count;
    if (!trail_reserve(trail, width, 0, reader->error))
        return false;
    trail->rounds[trail->round_count - 1] = round;
    for (; parent < trail->parent_count; parent++)
        if (!take_numbers(reader, "parent", width, trail->parents + parent * width))
            return false;
    return take_marks(reader, trail->marks + trail->start_count - round.start_count,
                      round.start_count);
}

static bool take_trail(const struct reader *reader, struct result *result)
{
    struct trail *trail = &result->trail;
    int width = result->work.facts[FACT_VALUES], starts = result->order.start_count;
    bool taken = take_fact(reader, &climbs_rule, &result->order.climb_version) &&
                 take_numbers(reader, "peak", width, trail->peak);
    while (taken && trail->start_count < starts)
        taken = take_round(reader, trail, width);
    return taken &&
           (trail->start_count == starts ||
            refuse(reader, "its rounds have %d starts, not %d", trail->start_count, starts));
}

static bool take_sets(const struct reader *reader, int version, struct result *result)
{
    size_t count = result->set_count;
    for (size_t set = 0; set < count; set++)
        if (!take_set(reader, result, set))
            return false;
    if (version > PLAIN_VERSION && result->order.kind == KIND_SEARCH && !take_trail(reader, result))
        return false;
    if (result->order.kind == KIND_SAMPLE && !take_part(reader, result))
        return false;
    struct span more;
    return !text_next_line(reader->text, &more) ||
           refuse(reader, "expected the end after set %zu, not '%s'", count, excerpt_of(more).text);
}

bool is_result_file(const struct text *text)
{
    struct span start = text->unread;
    return span_take(&start, version_label);
}

bool result_file_read(struct result *result, struct text *text, struct starsift_error *error)
{
    const struct reader reader = {text, error};
    const char *start = text->unread.start;
    int version = 0, kind = 0;
    if (!take_version(&reader, &version) || !take_end(&reader, start) ||
        !take_fact(&reader, &kind_rule, &kind))
        return false;
    result->order.kind = (enum kind)kind;
    return take_work(&reader, &result->work) && make_room(&reader, result) &&
           (result->order.kind == KIND_BUNDLE || take_order(&reader, result)) &&
           skip_settings(&reader) && take_sets(&reader, version, result);
}
