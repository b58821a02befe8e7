// Several files in one, so that a survey's maps and stars can travel as a task's one large input.
// docs/campaigns.md gives the format.
#ifndef STARSIFT_INPUT_PACK_H
#define STARSIFT_INPUT_PACK_H

#include "input/text.h"

#define PACK_FIRST_LINE "starsift pack 1\n"

// The pack must be followed by a NUL.
bool pack_find(struct span pack, const char *path, const char *name, struct span *bytes,
               struct starsift_error *error);

// Of a field's map, or of a population's stars; each counts from 0.
struct packed_name {
    char text[24];
};

struct packed_name packed_name(const char *kind, int index);

#endif
