// Whatever does the arithmetic: the CPU's vector kernels or a GPU. It sums batches of jobs for
// integrals and batches of stars for likelihoods, and knows nothing of files, grids or BOINC. Each
// answer depends on its own job alone, never on the rest of the batch.
#ifndef STARSIFT_BACKEND_BACKEND_H
#define STARSIFT_BACKEND_BACKEND_H

#include "backend/mixture.h"
#include "backend/mosaic_batch.h"
#include "backend/star_table.h"
#include "base/error.h"
#include "model/density.h"

enum precision { PRECISION_DOUBLE, PRECISION_SINGLE };
enum simd { SIMD_AUTO, SIMD_PORTABLE, SIMD_AVX2, SIMD_AVX512, SIMD_NEON };

// Each choice's name on the command line and in reports, indexed by its enum, then NULL.
extern const char *const precision_names[];
extern const char *const simd_names[];

struct batch {
    struct stripe_frame frame;
    const struct component *components;
    size_t component_count;
    int width; // components in each job
    int depth; // sums for each: 1, or MOMENT_COUNT for a gradient
    // For each of a job's components, what a backend may leave out: a stream where it is below 2 to
    // minus this, or so much of a disk as is that part of its ray's halo. Zero: nothing.
    float negligible_bits[MAX_COMPONENTS];

    struct angle_point *angles;
    struct weighted_point *radii;
    struct job *jobs;
    double *sums; // the answers: a row for each job
    size_t angle_count, radius_count, job_count;
    size_t angle_capacity, radius_capacity, job_capacity, sum_capacity;
    double points; // densities to evaluate
};

static inline size_t batch_row(const struct batch *batch)
{
    return (size_t)batch->width * (size_t)batch->depth;
}

// Empties a batch, zeroed or used, for jobs of `width` of these components, at depth 1.
void batch_begin(struct batch *batch, const struct stripe_frame *frame,
                 const struct component *components, size_t component_count, int width);
void batch_free(struct batch *batch);

// Makes room for so many more of each, which the functions below then take for granted.
bool batch_reserve(struct batch *batch, size_t angles, size_t radii, size_t jobs,
                   struct starsift_error *error);

// These return the index of the first point added.
int batch_add_angles(struct batch *batch, const struct angle_point *points, int count);
int batch_add_radii(struct batch *batch, const struct weighted_point *points, int count);
void batch_add_job(struct batch *batch, struct job job);

// Adds the jobs of another batch over the same components.
bool batch_append(struct batch *batch, const struct batch *other, struct starsift_error *error);

// Blocks of stars under one or more sets. Unit u is block u % block_count under set
// u / block_count.
struct star_batch {
    const struct star_table *stars;
    const struct component *components; // `width` for each set
    const struct mixture *mixtures;     // one for each set
    size_t set_count;
    int width, depth; // as in struct batch
    size_t first_unit, unit_count;

    // A row for each unit. It starts with sums of log2 over the unit's stars: of each component's
    // term, then of their total. For a gradient there follow each component's moments, then the aux
    // term's, each summed as a part of its star's total.
    double *sums;
};

static inline struct star_unit star_unit_at(const struct star_batch *batch, size_t index)
{
    const struct star_table *stars = batch->stars;
    size_t set = index / stars->block_count, block = index % stars->block_count;
    size_t left = stars->star_count - block * BLOCK_STARS;
    return (struct star_unit){&stars->rules,
                              &stars->blocks[block],
                              stars->aux ? &stars->aux[block] : NULL,
                              &batch->components[set * (size_t)batch->width],
                              &batch->mixtures[set],
                              batch->width,
                              left < BLOCK_STARS ? (int)left : BLOCK_STARS};
}

enum { MAX_STAR_ROW = MAX_COMPONENTS * (1 + MOMENT_COUNT) + 1 + AUX_MOMENT_COUNT };

static inline size_t star_row(int width, int depth)
{
    int length = width + 1 + (depth > 1 ? width * depth + AUX_MOMENT_COUNT : 0);
    return (size_t)length;
}

// Rays from the Sun, each with the same true distances and observed magnitudes. A component's
// integral is the sum of volume * density. The blur turns the mixture's density along a ray into
// its probability at each magnitude, and the log-likelihood is the sum of stars * log(probability).
struct lattice {
    double resolution;                           // the least sigma / r of a stream that it resolves
    int ray_count, depth_count, magnitude_count; // the first is whole tiles, the last whole blocks
    double *x, *y, *z;                           // the rays' directions
    double depths[MAX_LATTICE_DEPTHS];           // kpc, rising
    double *volume;                              // by ray and depth; see lattice_place
    double *stars, *disk;                        // by ray and magnitude; the disk is blurred
    struct blur_block {
        int first, end; // the depths that count
        double weights[MAX_LATTICE_DEPTHS][BLUR_ROWS];
    } blur[MAX_LATTICE_MAGNITUDES / BLUR_ROWS];
    struct aux_moments aux[MAX_LATTICE_MAGNITUDES], aux_integrals;
    double disk_integral, total_volume;
    double log2_selection; // the part of the stars' sum that no parameter changes
};

// Where a ray's first value lies in a table of `length` for each. The next are LATTICE_TILE apart.
static inline size_t lattice_place(int length, int ray)
{
    return (size_t)(ray - ray % LATTICE_TILE) * (size_t)length + (size_t)(ray % LATTICE_TILE);
}

struct lattice_batch {
    const struct lattice *lattice; // it never changes once it has been in a batch
    const struct component *components;
    const struct mixture *mixtures;
    size_t set_count;
    int width;
    double *sums;
};

struct backend {
    // A GPU works between start and finish, while the caller does something else. The batch's sums
    // are there after finish, and nothing in it may change before.
    bool (*start)(struct backend *backend, const struct batch *batch, struct starsift_error *error);
    bool (*finish)(struct backend *backend, const struct batch *batch,
                   struct starsift_error *error);

    bool (*sum_stars)(struct backend *backend, const struct star_batch *batch,
                      struct starsift_error *error);

    void (*free)(struct backend *backend);

    bool (*sum_lattice)(struct backend *backend, const struct lattice_batch *batch,
                        struct starsift_error *error);

    bool (*sum_mosaic)(struct backend *backend, const struct mosaic_batch *batch,
                       struct starsift_error *error);
};

static inline bool backend_sum(struct backend *backend, const struct batch *batch,
                               struct starsift_error *error)
{
    return backend->start(backend, batch, error) && backend->finish(backend, batch, error);
}

#endif
