// A file that a command will write. It is tried first, so that a mistake costs no computing.
#ifndef STARSIFT_CLI_DESTINATION_H
#define STARSIFT_CLI_DESTINATION_H

#include "base/file.h"
#include "cli/options.h"

struct destination {
    const char *path; // NULL for standard output
    struct output output;
};

// Fails if the path cannot be written, or is one of the inputs or another output.
bool destination_try(struct destination *destination, const char *path,
                     const struct options *options, const struct workunit *workunit,
                     struct starsift_error *error);

// NULL on failure. Write without checking each call: destination_commit notices any failure.
FILE *destination_open(struct destination *destination, struct starsift_error *error);
bool destination_commit(struct destination *destination, struct starsift_error *error);

// Harmless on one that is zeroed or committed.
void destination_abandon(struct destination *destination);

#endif
