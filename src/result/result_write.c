// Writes the result file, and says how large one can be.
#include <string.h>
#include <sys/param.h>

#include "base/number.h"
#include "fit/fit.h"
#include "report/report.h"
#include "result/result_format.h"

enum {
    MOST_HEADING_BYTES = 1024, // with the end line
    MOST_LABEL_BYTES = 80,     // in one set's lines
    MOST_NUMBER_BYTES = 25,    // as in " -1.2345678901234567e-308"
};

static size_t most_set_bytes(const struct workunit *workunit)
{
    return MOST_LABEL_BYTES +
           MOST_NUMBER_BYTES *
               numbers_in_set(workunit->bundle.free_count, workunit->problem.model.stream_count);
}

size_t result_file_max_sets(const struct workunit *workunit)
{
    return (MAX_RESULT_BYTES - MOST_HEADING_BYTES) / most_set_bytes(workunit);
}

static size_t most_draw_bytes(const struct workunit *workunit, int draw_count)
{
    return part_chain_count(draw_count) * PART_CHAIN_LENGTH *
           (sizeof "draw" + MOST_NUMBER_BYTES * ((size_t)workunit->bundle.free_count + 1));
}

int result_file_max_draws(const struct workunit *workunit)
{
    size_t rest = result_file_max_bytes(workunit, &(struct order){.kind = KIND_SAMPLE}, 1);
    return (int)MIN((MAX_RESULT_BYTES - rest) / most_draw_bytes(workunit, PART_DRAWS) * PART_DRAWS,
                    MOST_DRAWS);
}

bool result_file_holds_draws(const struct workunit *workunit, int draw_count,
                             struct starsift_error *error)
{
    return draw_count <= result_file_max_draws(workunit) ||
           fail(error, STARSIFT_BAD_CALL, "a result file has room for --draws %d at most",
                result_file_max_draws(workunit));
}

// No other line of numbers takes more room than a set.
static size_t most_bytes(const struct workunit *workunit, const struct order *order,
                         size_t set_count)
{
    const size_t small_rounds = 32; // before they have MAX_CLIMBS starts, with room to spare
    size_t starts = (size_t)order->start_count;
    size_t rounds = MIN(1 + starts / 16, small_rounds + starts / MAX_CLIMBS);
    size_t sets = order->kind == KIND_BUNDLE ? set_count : 2 + rounds * (1 + MAX_PARENTS);
    size_t own = order->kind == KIND_SAMPLE
                     ? MAX_PRIORS_BYTES + most_draw_bytes(workunit, order->draw_count)
                     : starts * (MARKS + 1);
    return MOST_HEADING_BYTES + (sets + 1) * most_set_bytes(workunit) + own;
}

size_t result_file_max_bytes(const struct workunit *workunit, const struct order *order,
                             size_t set_count)
{
    return MIN(most_bytes(workunit, order, set_count), MAX_RESULT_BYTES);
}

int result_file_max_starts(const struct workunit *workunit)
{
    const int step = MAX_STARTS / 100;
    struct order order = {.kind = KIND_SEARCH, .start_count = MAX_STARTS};
    while (most_bytes(workunit, &order, 1) > MAX_RESULT_BYTES)
        order.start_count -= step;
    return order.start_count;
}

bool result_file_holds_starts(const struct workunit *workunit, int start_count,
                              struct starsift_error *error)
{
    return start_count <= result_file_max_starts(workunit) ||
           fail(error, STARSIFT_BAD_CALL, "a result file has room for --starts %d at most",
                result_file_max_starts(workunit));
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

static void put_work(struct writer *writer, int version, enum kind kind,
                     const struct workunit *workunit)
{
    struct work work = work_of(workunit);
    XXH64_reset(&writer->checksum, 0);
    put_fact(writer, &(struct fact_rule){.label = version_label}, version);
    put_fact(writer, &kind_rule, (int)kind);
    put_line(writer, "fingerprint", work.fingerprint.hex);
    for (int i = 0; i < FACT_COUNT; i++) {
        struct fact_rule rule = fact_rule(i);
        if (i >= SWITCH_COUNT || switch_is_recorded(i, work.facts[i]))
            put_fact(writer, &rule, work.facts[i]);
    }
}

static void put_settings(struct writer *writer, const struct run_summary *summary)
{
    const int settings[SETTING_COUNT] = {[METHOD] = (int)summary->method,
                                         [BACKEND] = (int)summary->backend,
                                         [PRECISION] = (int)summary->precision,
                                         [SIMD] = (int)summary->simd};
    put_line(writer, "application", application_description);
    for (int i = 0; i < SETTING_COUNT; i++)
        put_fact(writer, &setting_rules[i], settings[i]);
    put_line(writer, "tolerance", number_short(summary->tolerance).text);
}

static void put_set(struct writer *writer, const struct workunit *workunit, size_t index,
                    const double *set, struct set_result evaluation)
{
    int components = model_component_count(&workunit->problem.model);
    put_fact(writer, &(struct fact_rule){.label = "set"}, (int)index + 1);
    put_numbers(writer, "parameters", set, workunit->bundle.free_count);
    put_numbers(writer, "integrals", evaluation.integrals, components);
    put_numbers(writer, "likelihoods", evaluation.likelihoods, components);
    put_numbers(writer, "estimated_error", &evaluation.estimated_error, 1);
    put_numbers(writer, "fitness", &evaluation.fitness, 1);
}

static void put_origin(struct writer *writer, uint64_t seed, const struct bundle *bundle)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, seed);
    put_line(writer, "seed", digits);
    put_numbers(writer, "from", bundle_set(bundle, 0), bundle->free_count);
}

static void put_marks(struct writer *writer, const struct marks *marks)
{
    char word[1 + MARKS + 1] = " ";
    int count = MARKS;
    while (count > 1 && marks->values[count - 1] == 0)
        count--;
    for (int i = 0; i < count; i++)
        word[1 + i] = mark_digits[marks->values[i]];
    put(writer, word);
}

static void put_trail(struct writer *writer, const struct trail *trail, int width)
{
    const double *parent = trail->parents;
    const struct marks *marks = trail->marks;
    put_fact(writer, &climbs_rule, CLIMB_VERSION);
    put_numbers(writer, "peak", trail->peak, width);
    for (const struct trail_round *round = trail->rounds;
         round < trail->rounds + trail->round_count; round++) {
        put_fact(writer, &round_rule, round->start_count);
        put_numbers(writer, "target", &round->target, 1);
        put_fact(writer, &parents_rule, round->parent_count);
        for (int i = 0; i < round->parent_count; i++, parent += width)
            put_numbers(writer, "parent", parent, width);
        put(writer, "marks");
        for (int i = 0; i < round->start_count; i++)
            put_marks(writer, marks++);
        put(writer, "\n");
    }
}

static void put_end(struct writer *writer)
{
    fputs(end_line(XXH64_digest(&writer->checksum)).text, writer->stream);
}

void result_file_write(FILE *stream, const struct report *report)
{
    const struct workunit *workunit = report->workunit;
    struct writer writer = {.stream = stream};
    put_work(&writer, PLAIN_VERSION, KIND_BUNDLE, workunit);
    put_settings(&writer, &report->summary);
    for (size_t i = 0; i < report->results->count && !ferror(stream); i++)
        put_set(&writer, workunit, i, bundle_set(&workunit->bundle, i),
                results_at(report->results, i));
    put_end(&writer);
}

void result_file_write_search(FILE *stream, const struct workunit *workunit,
                              const struct fit_result *fit)
{
    double found[MAX_PARAMETERS];
    extract_set(&workunit->bundle, &fit->parameters, found);

    struct writer writer = {.stream = stream};
    put_work(&writer, fit->trail ? FORMAT_VERSION : PLAIN_VERSION, KIND_SEARCH, workunit);
    put_fact(&writer, &start_rule, fit->request.random_start);
    put_fact(&writer, &starts_rule, (int)fit->request.start_count);
    put_origin(&writer, fit->request.seed, &workunit->bundle);
    put_settings(&writer, &fit->summary);
    put_set(&writer, workunit, 0, found, fit->evaluation);
    if (fit->trail)
        put_trail(&writer, fit->trail, workunit->bundle.free_count);
    put_end(&writer);
}

void result_file_write_sample(FILE *stream, const struct workunit *workunit,
                              const struct order *order, const struct sample_result *sample)
{
    const struct sample_part *part = &sample->part;
    int width = workunit->bundle.free_count + 1;
    struct writer writer = {.stream = stream};
    put_work(&writer, FORMAT_VERSION, KIND_SAMPLE, workunit);
    put_fact(&writer, &draws_rule, order->draw_count);
    put_line(&writer, "priors", order->priors);
    put_origin(&writer, order->seed, &workunit->bundle);
    put_settings(&writer, &(struct run_summary){METHOD_REDUCED, sample->backend, PRECISION_DOUBLE,
                                                sample->simd, .tolerance = sample->tolerance});
    put_set(&writer, workunit, 0, part->best, sample->evaluation);
    put_numbers(&writer, "log_evidence", &part->log_evidence, 1);
    put_numbers(&writer, "log_evidence_error", &part->log_evidence_error, 1);
    put_numbers(&writer, "evaluations", &part->evaluations, 1);
    for (size_t i = 0; i < part->chain_count * PART_CHAIN_LENGTH; i++)
        put_numbers(&writer, "draw", part->draws + i * (size_t)width, width);
    put_end(&writer);
}
