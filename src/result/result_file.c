#include "result/result_file.h"

#include <inttypes.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "report/describe.h"
#include "report/number.h"
#include "result/readers.h"

enum {
    FORMAT_VERSION = 1,
    MOST_HEADING_BYTES = 1024, // with the end line
    MOST_LABEL_BYTES = 80,     // in one set's lines
    MOST_NUMBER_BYTES = 25,    // as in " -1.2345678901234567e-308"
    FEWEST_NUMBER_BYTES = 2,   // as in " 0"
};

static const char version_label[] = "starsift result";

// What was computed. A later kind of task gets a word of its own here.
static const char *const kind_words[] = {"bundle", NULL};
static const struct fact_rule kind_rule = {"kind", .words = kind_words};

// How it was computed: a record for the operator, which no verdict depends on.
enum { METHOD, BACKEND, PRECISION, SIMD, MEANS_COUNT };

static const struct fact_rule means_rules[MEANS_COUNT] = {
    [METHOD] = {"method", .words = method_names},
    [BACKEND] = {"backend", .words = backend_names},
    [PRECISION] = {"precision", .words = precision_names},
    [SIMD] = {"simd", .words = simd_names},
};

struct end_line {
    char text[24];
};

static struct end_line end_line(uint64_t checksum)
{
    struct end_line line;
    snprintf(line.text, sizeof line.text, "end %016" PRIx64 "\n", checksum);
    return line;
}

// The parameters, an integral and a likelihood for each component, the error and the fitness.
static size_t numbers_in_set(int value_count, int stream_count)
{
    return (size_t)value_count + 2 * (1 + (size_t)stream_count) + 2;
}

size_t result_file_max_sets(const struct workunit *workunit)
{
    size_t numbers = numbers_in_set(workunit->free_count, workunit->model.stream_count);
    return (MAX_RESULT_BYTES - MOST_HEADING_BYTES) /
           (MOST_LABEL_BYTES + MOST_NUMBER_BYTES * numbers);
}

struct writer {
    FILE *stream;
    XXH64_state_t checksum;
};

static void put(struct writer *writer, const char *text)
{
    XXH64_update(&writer->checksum, text, strlen(text));
    fputs(text, writer->stream);
}

static void put_line(struct writer *writer, const char *label, const char *value)
{
    put(writer, label);
    put(writer, " ");
    put(writer, value);
    put(writer, "\n");
}

static void put_fact(struct writer *writer, const struct fact_rule *rule, int value)
{
    put_line(writer, rule->label, fact_text(rule, value).text);
}

static void put_numbers(struct writer *writer, const char *label, const double *numbers, int count)
{
    put(writer, label);
    for (int i = 0; i < count; i++) {
        put(writer, " ");
        put(writer, number_exact(numbers[i]).text);
    }
    put(writer, "\n");
}

static void put_heading(struct writer *writer, const struct report *report)
{
    struct work work = work_of(report->workunit);
    put_fact(writer, &(struct fact_rule){.label = version_label}, FORMAT_VERSION);
    put_fact(writer, &kind_rule, 0);
    put_line(writer, "fingerprint", work.fingerprint.hex);
    for (int i = 0; i < FACT_COUNT; i++)
        put_fact(writer, &fact_rules[i], work.facts[i]);

    const struct run_summary *summary = &report->summary;
    const int means[MEANS_COUNT] = {[METHOD] = (int)summary->method,
                                    [BACKEND] = (int)summary->backend,
                                    [PRECISION] = (int)summary->precision,
                                    [SIMD] = (int)summary->simd};
    put_line(writer, "application", application_description);
    for (int i = 0; i < MEANS_COUNT; i++)
        put_fact(writer, &means_rules[i], means[i]);
    put_line(writer, "tolerance", number_short(summary->tolerance).text);
}

static void put_set(struct writer *writer, const struct report *report, size_t set)
{
    const struct workunit *workunit = report->workunit;
    struct set_result result = results_at(report->results, set);
    int components = report->results->component_count;
    put_fact(writer, &(struct fact_rule){.label = "set"}, (int)set + 1);
    put_numbers(writer, "parameters", workunit_set(workunit, set), workunit->free_count);
    put_numbers(writer, "integrals", result.integrals, components);
    put_numbers(writer, "likelihoods", result.likelihoods, components);
    put_numbers(writer, "estimated_error", &result.estimated_error, 1);
    put_numbers(writer, "fitness", &result.fitness, 1);
}

void result_file_write(FILE *stream, const struct report *report)
{
    struct writer writer = {.stream = stream};
    XXH64_reset(&writer.checksum, 0);
    put_heading(&writer, report);
    for (size_t set = 0; set < report->results->count && !ferror(stream); set++)
        put_set(&writer, report, set);
    fputs(end_line(XXH64_digest(&writer.checksum)).text, stream);
}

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
static bool take_version(const struct reader *reader)
{
    int version = 0;
    if (!take_fact(reader, &(struct fact_rule){version_label, 1, INT32_MAX, NULL}, &version))
        return false;
    return version == FORMAT_VERSION ||
           refuse(reader, "is in format %d, but this starsift reads only %d", version,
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
    int kind = 0;
    struct span hex;
    if (!take_fact(reader, &kind_rule, &kind) || !take_line(reader, "fingerprint", &hex))
        return false;
    size_t digits = sizeof work->fingerprint.hex - 1;
    if (span_length(hex) != digits || !span_has_only(hex, "0123456789abcdef"))
        return refuse(reader, "the fingerprint '%s' is not %zu hex digits", excerpt_of(hex).text,
                      digits);
    memcpy(work->fingerprint.hex, hex.start, digits);
    for (int i = 0; i < FACT_COUNT; i++)
        if (!take_fact(reader, &fact_rules[i], &work->facts[i]))
            return false;
    return true;
}

// Their words are not held to today's lists, so that a newer application's results still pass.
static bool skip_means(const struct reader *reader)
{
    struct span value;
    if (!take_line(reader, "application", &value))
        return false;
    for (int i = 0; i < MEANS_COUNT; i++)
        if (!take_line(reader, means_rules[i].label, &value))
            return false;
    double tolerance = 0;
    return take_numbers(reader, "tolerance", 1, &tolerance);
}

static bool take_set(const struct reader *reader, struct claim *claim, size_t set)
{
    const int *facts = claim->work.facts;
    int number = 0, components = 1 + facts[FACT_STREAMS];
    if (!take_fact(reader, &(struct fact_rule){"set", 1, MAX_SETS, NULL}, &number))
        return false;
    if ((size_t)number != set + 1)
        return refuse(reader, "expected set %zu, not set %d", set + 1, number);
    double *parameters = claim->work.sets + set * (size_t)facts[FACT_VALUES];
    struct span fitness;
    return take_numbers(reader, "parameters", facts[FACT_VALUES], parameters) &&
           take_numbers(reader, "integrals", components, NULL) &&
           take_numbers(reader, "likelihoods", components, NULL) &&
           take_numbers(reader, "estimated_error", 1, NULL) &&
           take_line(reader, "fitness", &fitness) &&
           read_fitness(fitness, set, reader->text->place, &claim->fitnesses[set], reader->error);
}

// The counts are held against the file's size before they decide how much is allocated.
static bool take_sets(const struct reader *reader, struct claim *claim)
{
    const int *facts = claim->work.facts;
    size_t count = claim->set_count = (size_t)facts[FACT_SETS];
    size_t numbers = count * numbers_in_set(facts[FACT_VALUES], facts[FACT_STREAMS]);
    if (FEWEST_NUMBER_BYTES * numbers > span_length(reader->text->unread))
        return refuse(reader, "is cut short: too little follows for %zu set%s", count,
                      plural(count));
    claim->fitnesses = allocate(count, sizeof(double), reader->error);
    claim->work.sets = allocate(count * (size_t)facts[FACT_VALUES], sizeof(double), reader->error);
    if (!claim->fitnesses || !claim->work.sets)
        return false;
    for (size_t set = 0; set < count; set++)
        if (!take_set(reader, claim, set))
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

bool result_file_read(struct claim *claim, struct text *text, struct starsift_error *error)
{
    const struct reader reader = {text, error};
    const char *start = text->unread.start;
    return take_version(&reader) && take_end(&reader, start) && take_work(&reader, &claim->work) &&
           skip_means(&reader) && take_sets(&reader, claim);
}
