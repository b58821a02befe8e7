// What a result is a result of: enough to tell two jobs apart, and to say how they differ.
#ifndef STARSIFT_RESULT_WORK_H
#define STARSIFT_RESULT_WORK_H

#include "input/fingerprint.h"

// In the order of a result file's lines.
enum fact {
    FACT_MODEL,
    FACT_MODFIT,
    FACT_BROKEN_POWER_LAW,
    FACT_AUX_TERM,
    FACT_SGR_COORDINATES,
    FACT_WEDGE,
    FACT_CONVOLVE,
    FACT_STREAMS,
    FACT_STARS,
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

extern const struct fact_rule fact_rules[FACT_COUNT];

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

enum kind { KIND_BUNDLE, KIND_SEARCH };

extern const struct fact_rule kind_rule, start_rule, starts_rule;

// What a host is asked to do with the work: to evaluate its sets, or to search from its one set.
struct order {
    enum kind kind;

    // As in `struct fit_request`. Zero for a bundle.
    bool random_start;
    uint64_t seed;
    int start_count;
};

// Fails as work_matches does.
bool order_matches(const struct order *order, const struct order *expected,
                   struct starsift_error *error);

#endif
