// Saving a run's state and finding it again. checkpoints/README.md gives the format.
#ifndef STARSIFT_RUN_CHECKPOINT_H
#define STARSIFT_RUN_CHECKPOINT_H

#include "engine/results.h"
#include "engine/settings.h"
#include "integral/grid.h"
#include "model/fingerprint.h"

// All that a run needs to go on.
struct run_state {
    struct results finished;       // the first sets of the bundle
    struct grid_position position; // within the next set
};

// Which work a checkpoint belongs to, and where it is kept.
struct checkpoint_key {
    const char *directory;
    struct fingerprint fingerprint;
    enum method method;
    enum precision precision;
    double tolerance; // zero for the grid
};

// Fills a fresh state, with room for just the bundle's sets, from the newest sound checkpoint.
// Reports damaged ones. False, with the state still fresh, if there is none to use.
bool checkpoint_load(const struct checkpoint_key *key, const struct problem *problem,
                     struct run_state *state, const struct warnings *warnings);

// Makes the directory if need be, and keeps the checkpoint before this one as a fallback.
bool checkpoint_save(const struct checkpoint_key *key, const struct run_state *state,
                     struct starsift_error *error);

// Removes this key's files, and no others.
void checkpoint_remove(const struct checkpoint_key *key, const struct warnings *warnings);

#endif
