// Finds what a mistyped word was meant to be.
#ifndef STARSIFT_CLI_SUGGESTION_H
#define STARSIFT_CLI_SUGGESTION_H

#include <stddef.h>

struct suggestion {
    const char *typed;
    size_t typed_length;
    const char *best; // NULL until a candidate is near enough
    size_t best_distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

#endif
