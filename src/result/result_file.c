#include "result/result_file.h"

#include <string.h>

#include "report/describe.h"
#include "report/number.h"
#include "result/claim.h"
#include "result/layout.h"

enum {
    MOST_HEADING_BYTES = 1024, // with the end line
    MOST_LABEL_BYTES = 80,     // in one set's lines
    MOST_NUMBER_BYTES = 25,    // as in " -1.2345678901234567e-308"
};

static size_t most_set_bytes(const struct workunit *workunit)
{
    return MOST_LABEL_BYTES +
           MOST_NUMBER_BYTES * numbers_in_set(workunit->free_count, workunit->model.stream_count);
}

size_t result_file_max_sets(const struct workunit *workunit)
{
    return (MAX_RESULT_BYTES - MOST_HEADING_BYTES) / most_set_bytes(workunit);
}

// A search's own lines take less room than one more set.
size_t result_file_max_bytes(const struct workunit *workunit, size_t set_count)
{
    return MOST_HEADING_BYTES + (set_count + 1) * most_set_bytes(workunit);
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

static void put_work(struct writer *writer, enum kind kind, const struct workunit *workunit)
{
    struct work work = work_of(workunit);
    XXH64_reset(&writer->checksum, 0);
    put_fact(writer, &(struct fact_rule){.label = version_label}, FORMAT_VERSION);
    put_fact(writer, &kind_rule, (int)kind);
    put_line(writer, "fingerprint", work.fingerprint.hex);
    for (int i = 0; i < FACT_COUNT; i++)
        put_fact(writer, &fact_rules[i], work.facts[i]);
}

static void put_means(struct writer *writer, const struct run_summary *summary)
{
    const int means[MEANS_COUNT] = {[METHOD] = (int)summary->method,
                                    [BACKEND] = (int)summary->backend,
                                    [PRECISION] = (int)summary->precision,
                                    [SIMD] = (int)summary->simd};
    put_line(writer, "application", application_description);
    for (int i = 0; i < MEANS_COUNT; i++)
        put_fact(writer, &means_rules[i], means[i]);
    put_line(writer, "tolerance", number_short(summary->tolerance).text);
}

static void put_set(struct writer *writer, const struct workunit *workunit, size_t index,
                    const double *set, struct set_result result)
{
    int components = model_component_count(&workunit->model);
    put_fact(writer, &(struct fact_rule){.label = "set"}, (int)index + 1);
    put_numbers(writer, "parameters", set, workunit->free_count);
    put_numbers(writer, "integrals", result.integrals, components);
    put_numbers(writer, "likelihoods", result.likelihoods, components);
    put_numbers(writer, "estimated_error", &result.estimated_error, 1);
    put_numbers(writer, "fitness", &result.fitness, 1);
}

static void put_end(struct writer *writer)
{
    fputs(end_line(XXH64_digest(&writer->checksum)).text, writer->stream);
}

void result_file_write(FILE *stream, const struct report *report)
{
    const struct workunit *workunit = report->workunit;
    struct writer writer = {.stream = stream};
    put_work(&writer, KIND_BUNDLE, workunit);
    put_means(&writer, &report->summary);
    for (size_t i = 0; i < report->results->count && !ferror(stream); i++)
        put_set(&writer, workunit, i, workunit_set(workunit, i), results_at(report->results, i));
    put_end(&writer);
}

void result_file_write_search(FILE *stream, const struct fit_result *fit)
{
    const struct workunit *workunit = fit->workunit;
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, fit->request.seed);
    double found[MAX_PARAMETERS];
    workunit_extract_set(workunit, &fit->parameters, found);

    struct writer writer = {.stream = stream};
    put_work(&writer, KIND_SEARCH, workunit);
    put_fact(&writer, &start_rule, fit->request.random_start);
    put_fact(&writer, &starts_rule, (int)fit->request.start_count);
    put_line(&writer, "seed", seed);
    put_numbers(&writer, "from", workunit_set(workunit, 0), workunit->free_count);
    put_means(&writer, &fit->summary);
    put_set(&writer, workunit, 0, found, fit->evaluation);
    put_end(&writer);
}
