// One card's part in a batch. Each kind of work is queued in launches that keep to their time,
// followed by the copy of its sums; device_finish waits for them.
#ifndef STARSIFT_GPU_CARD_H
#define STARSIFT_GPU_CARD_H

#include "gpu/mosaic_queue.h"

enum {
    SCRATCH_BYTES = 48 << 20, // for a launch; the moments of a thousand warps' stars fit
    RAY_SETUP_NODES = 8,      // a ray's constants cost about as much as this many nodes
    GRADIENT_WORK = 2,        // times that of the values alone
    KEPT_LATTICES = 2,
};

enum {
    COMPONENTS,
    MIXTURES,
    ANGLES,
    RADII,
    JOBS,
    SUMS,
    SCRATCH,
    FACTORS,
    SIGHT_RULES,
    STAR_BLOCKS,
    AUX_BLOCKS,
    CLIMB_PLAN,
    CLIMB_RECORDS,
    CLIMB_SCRATCH,
    FIRST_LATTICE,
    FIRST_MOSAIC = FIRST_LATTICE + KEPT_LATTICES,
    BUFFER_COUNT = FIRST_MOSAIC + MOSAIC_BUFFER_COUNT
};

struct card {
    struct device *device;
    struct pacer job_work, star_work, lattice_work;
    struct pacer unpaced; // takes the times that are to size nothing
    struct buffer buffers[BUFFER_COUNT];
    const struct star_table *stars; // what those hold
    struct {
        const struct lattice *address;
        double resolution, star_count;
    } lattices[KEPT_LATTICES];
    int last_lattice;
    struct mosaic_queue mosaics;
};

// A run of a batch's jobs, blocks, sets or climbs.
struct share {
    size_t first, end;
};

bool card_queue_jobs(struct card *card, const struct batch *batch, struct share share,
                     enum kernel kernel, struct starsift_error *error);
bool card_queue_stars(struct card *card, const struct star_batch *batch, struct share share,
                      struct starsift_error *error);

// `components` are the batch's, in float.
bool card_queue_lattice(struct card *card, const struct lattice_batch *batch,
                        const struct float_component *components, struct share share,
                        struct starsift_error *error);
bool card_queue_climbs(struct card *card, const struct climb_batch *batch, struct share share,
                       struct starsift_error *error);

static inline size_t runs_of(size_t count, size_t length)
{
    return (count + length - 1) / length;
}

static inline bool card_upload(struct card *card, int buffer, const void *data, size_t size,
                               struct starsift_error *error)
{
    return device_upload(card->device, &card->buffers[buffer], data, size, error);
}

static inline bool card_reserve(struct card *card, int buffer, size_t size,
                                struct starsift_error *error)
{
    return device_reserve(card->device, &card->buffers[buffer], size, error);
}

static inline bool card_download(struct card *card, double *sums, struct share share, size_t row,
                                 struct starsift_error *error)
{
    return device_download(card->device, sums + share.first * row, &card->buffers[SUMS],
                           (share.end - share.first) * row * sizeof *sums, error);
}

static inline double components_work(const struct component *components, int count, int depth)
{
    double total = 0;
    for (int k = 0; k < count; k++)
        total += components[k].cost;
    return depth > 1 ? GRADIENT_WORK * total : total;
}

// Of the set that costs most.
static inline double set_work(const struct component *components, size_t set_count, int width,
                              int depth)
{
    double most = 0;
    for (size_t set = 0; set < set_count; set++) {
        double work = components_work(components + set * (size_t)width, width, depth);
        most = work > most ? work : most;
    }
    return most;
}

#endif
