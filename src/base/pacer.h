// Sizes pieces of work, from the time that earlier ones took, so that each lasts about as long as
// wanted. It starts small and grows by steps, as nothing is known of the machine at first.
#ifndef STARSIFT_BASE_PACER_H
#define STARSIFT_BASE_PACER_H

#include <stdbool.h>
#include <stddef.h>

struct pacer {
    double target_seconds;
    double size;  // of the next piece, in the caller's unit
    bool settled; // whether a piece has come near the target yet
};

static inline void pacer_observe(struct pacer *pacer, double size, double seconds)
{
    const double max_growth = 16;
    double scale =
        seconds * max_growth > pacer->target_seconds ? pacer->target_seconds / seconds : max_growth;
    pacer->settled |= scale < max_growth;
    // A small leftover piece is mostly overhead, and says nothing against the present size.
    if (scale < 1 || size * scale > pacer->size)
        pacer->size = size * scale;
}

// How many items of a given size make up the next piece: from 1 to `most`.
static inline size_t pacer_count(const struct pacer *pacer, double item_size, size_t most)
{
    double count = pacer->size / item_size;
    if (count >= (double)most)
        return most;
    return count > 1 ? (size_t)count : 1;
}

#endif
