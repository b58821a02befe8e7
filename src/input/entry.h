// The `key[count]: v1, v2, ...` lines of text parameter files and search files.
#ifndef STARSIFT_INPUT_ENTRY_H
#define STARSIFT_INPUT_ENTRY_H

#include "input/text.h"
#include "model/model.h"

struct entry {
    int count;
    double values[MAX_PARAMETERS];
    bool has_comma_between_digits;
};

// Whether the line is an entry with this key, in any letter case.
bool entry_has_key(struct span line, const char *key);

// Reads such a line's values. A count in brackets must agree with them.
bool entry_read(struct entry *entry, struct span line, const char *key, struct place place,
                struct starsift_error *error);

// What to add to a complaint that the entry has not the `expected` count of values; often "".
const char *entry_count_advice(const struct entry *entry, double expected);

#endif
