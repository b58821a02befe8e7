// A survey's mosaics on one card.
#ifndef STARSIFT_GPU_MOSAIC_QUEUE_H
#define STARSIFT_GPU_MOSAIC_QUEUE_H

#include "gpu/device.h"

enum { KEPT_MOSAIC_BUFFERS = 6, MOSAIC_BUFFER_COUNT = MAX_TRACERS * KEPT_MOSAIC_BUFFERS + 5 };

// The card's owner sets the first three.
struct mosaic_queue {
    struct device *device;
    struct buffer *buffers; // MOSAIC_BUFFER_COUNT
    struct pacer work;
    uint64_t editions[MAX_TRACERS]; // that those hold; 0 for none
};

// Queues some of a batch's sets, and the copy of their sums.
bool mosaic_queue_sets(struct mosaic_queue *queue, const struct mosaic_batch *batch, size_t first,
                       size_t count, struct starsift_error *error);

#endif
