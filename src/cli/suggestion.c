#include "cli/suggestion.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_LENGTH = 40, MIN_PREFIX = 3 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

// The fewest letters added, dropped, changed or swapped with a neighbour.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[MAX_LENGTH + 1][MAX_LENGTH + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = least(cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]),
                               least(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t typed_length = suggestion->typed_length, length = strlen(candidate);
    if (typed_length > MAX_LENGTH || length > MAX_LENGTH)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_length, candidate, length);
    bool abbreviates =
        typed_length >= MIN_PREFIX && strncmp(suggestion->typed, candidate, typed_length) == 0;
    if ((abbreviates || distance <= length / 3) &&
        (!suggestion->best || distance < suggestion->best_distance)) {
        suggestion->best = candidate;
        suggestion->best_distance = distance;
    }
}
