// The bytes of one checkpoint file, as checkpoints/README.md gives them.
#ifndef STARSIFT_RUN_CHECKPOINT_FORMAT_H
#define STARSIFT_RUN_CHECKPOINT_FORMAT_H

#include <stdio.h>

#include "run/checkpoint.h"

// A key in words. It names the files, and each file repeats it.
struct checkpoint_name {
    char text[80];
};

struct checkpoint_name checkpoint_name(const struct checkpoint_key *key);

enum checkpoint_condition {
    CHECKPOINT_MISSING,
    CHECKPOINT_SOUND,
    CHECKPOINT_DAMAGED,
    CHECKPOINT_FOREIGN, // of other work or a newer format: not ours to use, replace or remove
};

struct checkpoint_verdict {
    enum checkpoint_condition condition;
    const char *reason; // if damaged or foreign
};

void checkpoint_write(FILE *stream, const struct checkpoint_key *key,
                      const struct run_state *state);

// Judges a file by its version, checksum and key.
struct checkpoint_verdict checkpoint_inspect(const char *path, const struct checkpoint_key *key);

// Inspects a file and checks that it fits the workunit. Only a sound one changes the fresh state.
struct checkpoint_verdict checkpoint_read(const char *path, const struct checkpoint_key *key,
                                          const struct workunit *workunit, struct run_state *state);

#endif
