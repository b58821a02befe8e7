// A star table as its owner has it, cell for cell, for a command that gives it back with more
// columns.
#ifndef STARSIFT_INPUT_CATALOGUE_H
#define STARSIFT_INPUT_CATALOGUE_H

#include "input/text.h"
#include "model/model.h"

// Write to a zeroed one without checking each call: catalogue_finish notices any failure.
struct catalogue {
    int column_count;
    bool has_own[3]; // columns named l, b and r, which hold just those, in degrees and kpc
    char *cells;     // the names, then each row; every cell ends in a NUL
    size_t size, capacity;
    bool has_failed;
    struct star *stars; // of every row, whether it counts or not
    size_t row_count;
};

// Adds to the cell in hand.
void catalogue_append(struct catalogue *catalogue, struct span text);
void catalogue_end_cell(struct catalogue *catalogue);

bool catalogue_finish(struct catalogue *catalogue, const struct star *stars, size_t count,
                      struct starsift_error *error);
void catalogue_free(struct catalogue *catalogue);

static inline const char *catalogue_next_cell(const char *cell)
{
    return cell + strlen(cell) + 1;
}

#endif
