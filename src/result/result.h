// What a host says it computed, and for what work, from a result file or a log with result tags.
// docs/validation.md describes both. They come from strangers, so nothing in them is trusted.
#ifndef STARSIFT_RESULT_RESULT_H
#define STARSIFT_RESULT_RESULT_H

#include "base/file.h"
#include "fit/search.h"
#include "input/text.h"
#include "model/fingerprint.h"
#include "report/report.h"
#include "sample/sample.h"

// In the order of a result file's lines.
enum fact {
    FACT_STREAMS = SWITCH_STREAM_COUNT, // the model's switches come first
    FACT_STARS = SWITCH_COUNT,
    FACT_VALUES, // in one set
    FACT_SETS,
    FACT_COUNT,
};

// A fact is a whole number within bounds, or the index of one of some words.
struct fact_rule {
    const char *label;
    int min, max;
    const char *const *words; // NULL-ended, or NULL for a number
};

struct fact_rule fact_rule(int fact);

struct fact_text {
    char text[16];
};

struct fact_text fact_text(const struct fact_rule *rule, int value);

struct work {
    struct fingerprint fingerprint;
    int facts[FACT_COUNT];
    double *sets; // FACT_SETS rows of FACT_VALUES numbers
};

// Borrows the workunit's sets.
struct work work_of(const struct workunit *workunit);

// Otherwise fails with STARSIFT_REFUSED and the plainest difference, as in "wedge is 19, not 20".
bool work_matches(const struct work *work, const struct work *expected,
                  struct starsift_error *error);

enum kind { KIND_BUNDLE, KIND_SEARCH, KIND_SAMPLE };

enum { MAX_PRIORS_BYTES = 2000 }; // create_work takes a command line of 4,000

extern const struct fact_rule kind_rule, start_rule, starts_rule, draws_rule;

// What a host is asked to do with the work: to evaluate its sets, or to search or sample from
// its one set.
struct order {
    enum kind kind;

    // As in `struct fit_request`. Zero for a bundle.
    bool random_start;
    uint64_t seed;
    int start_count;
    int climb_version; // of its trail, or 0 if it has none

    // As in `struct sample_request`, which also has the seed.
    int draw_count;
    char priors[MAX_PRIORS_BYTES + 1];
};

// Leaves out blanks, and refuses whatever else could not stand in a command line. NULL is none.
bool order_set_priors(struct order *order, const char *priors, struct starsift_error *error);

// Fails as work_matches does.
bool order_matches(const struct order *order, const struct order *expected,
                   struct starsift_error *error);

enum { MAX_RESULT_BYTES = 100000000 }; // as max_nbytes in boinc/templates/starsift_out

#define DEFAULT_FITNESS_TOLERANCE 1e-7 // absolute; MilkyWay@home's
#define MAX_FITNESS_TOLERANCE 1.0      // so FAILED_FITNESS can match only itself

struct result {
    const char *path; // the caller's
    bool will_be_recomputed;
    size_t set_count;
    double *fitnesses; // one for each set; each is possible

    bool is_log;      // then it does not say what work it is for
    struct work work; // otherwise these do, and the result owns the sets
    struct order order;
    double *found; // the best set of a search or a sample, which has its one fitness; or NULL
    struct trail trail;
    struct sample_part part;
};

// Succeeds only for a whole, well-formed result. On failure nothing is left to free, and the status
// is STARSIFT_REFUSED if the content is at fault, or STARSIFT_BAD_INPUT if it could not be read.
// A fitness in a result file that `will_be_recomputed` need only be finite: an unsound set can
// truly score above 0.
bool result_read(struct result *result, const char *path, size_t max_size, bool will_be_recomputed,
                 struct starsift_error *error);

// Its first step, which fails in the same ways.
bool result_bytes_read(const char *path, size_t max_size, struct file_content *content,
                       struct starsift_error *error);

void result_free(struct result *result);

// Whether both are for the same work, as far as they say, and every fitness agrees. Otherwise it
// fails with STARSIFT_REFUSED.
bool result_matches(const struct result *first, const struct result *second, double tolerance,
                    double *largest_difference, struct starsift_error *error);

// Raises `largest_difference` to theirs, if that is larger.
bool fitnesses_agree(double one, double other, double tolerance, double *largest_difference);

// The most sets of this workunit's shape whose file is sure to be within the reader's limit.
size_t result_file_max_sets(const struct workunit *workunit);

// No honest result file for this order is longer. `set_count` is a bundle's.
size_t result_file_max_bytes(const struct workunit *workunit, const struct order *order,
                             size_t set_count);

// The most effective draws that a sample's file has room for, and a refusal of more.
int result_file_max_draws(const struct workunit *workunit);
bool result_file_holds_draws(const struct workunit *workunit, int draw_count,
                             struct starsift_error *error);

// Likewise for a search's starts.
int result_file_max_starts(const struct workunit *workunit);
bool result_file_holds_starts(const struct workunit *workunit, int start_count,
                              struct starsift_error *error);

// Whoever flushes the stream finds out whether these worked.
void result_file_write(FILE *stream, const struct report *report);
void result_file_write_search(FILE *stream, const struct workunit *workunit,
                              const struct fit_result *fit);
void result_file_write_sample(FILE *stream, const struct workunit *workunit,
                              const struct order *order, const struct sample_result *sample);

// The rest is for the readers of the two forms.

bool is_result_file(const struct text *text);

// The result owns what these allocate, even after a failure.
bool result_file_read(struct result *result, struct text *text, struct starsift_error *error);
bool result_log_read(struct result *result, struct text *text, struct starsift_error *error);

// The start of a stranger's text in printable ASCII, which can steer no terminal or log.
struct excerpt {
    char text[44];
};

struct excerpt excerpt_of(struct span span);

// Each takes the whole span as one number, and fails if it is not one that could be true.
bool read_integer(struct span word, const struct fact_rule *rule, struct place place, int *value,
                  struct starsift_error *error);
bool read_fitness(struct span word, size_t set, struct place place, double *fitness,
                  struct starsift_error *error);

#endif
