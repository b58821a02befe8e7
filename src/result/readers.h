// The readers of a claim's two forms, and what they share.
#ifndef STARSIFT_RESULT_READERS_H
#define STARSIFT_RESULT_READERS_H

#include "input/text.h"
#include "result/claim.h"

bool is_result_file(const struct text *text);

// The claim owns what these allocate, even after a failure.
bool result_file_read(struct claim *claim, struct text *text, struct starsift_error *error);
bool result_log_read(struct claim *claim, struct text *text, struct starsift_error *error);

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
