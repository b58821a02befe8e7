// Text that is written in memory, for the database.
#ifndef STARSIFT_BOINC_SERVER_DRAFT_H
#define STARSIFT_BOINC_SERVER_DRAFT_H

#include <stdio.h>

#include "input/span.h"

// It must stay in place while it is open. A zeroed one is empty, and may be freed.
struct draft {
    FILE *stream;
    char *bytes;
    size_t size;
};

// Write to `stream` without checking each call: draft_close notices any failure.
bool draft_open(struct draft *draft, struct starsift_error *error);
bool draft_close(struct draft *draft, struct starsift_error *error);

// Opens it, writes a line for each row with blanks between its numbers, and closes it. The numbers
// read back as the same doubles.
bool draft_rows(struct draft *draft, const double *numbers, size_t row_count, int width,
                struct starsift_error *error);

// Of a closed draft. It starts at NULL if the draft was never opened.
struct span draft_text(const struct draft *draft);

void draft_free(struct draft *draft);

#endif
