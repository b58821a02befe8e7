// Guesses what a mistyped key, option or command was meant to be.
#ifndef STARSIFT_BASE_SPELLING_H
#define STARSIFT_BASE_SPELLING_H

#include <stdbool.h>

// A slip is, letter case aside, at most one letter added, dropped, changed or swapped with its
// neighbour. The first three or more letters of the name are short for it.
bool is_slip_or_short_for(const char *word, const char *name);

// The name in a NULL-ended list that `word` is a slip for, or NULL.
const char *likely_meant(const char *word, const char *const *names);

#endif
