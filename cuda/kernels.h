// The kernels, as the host side sees them. Each takes one of these launches, and does nothing if it
// is zeroed. All pointers here are to device memory.
#ifndef STARSIFT_CUDA_KERNELS_H
#define STARSIFT_CUDA_KERNELS_H

#include "backend/backend.h"

// Each .cu file is compiled to an image, which the program carries.
enum { IMAGE_DOUBLE, IMAGE_SINGLE, IMAGE_LATTICE, IMAGE_COUNT };

#define KERNELS(X)                                                                                 \
    X(SLICES, sum_slices, DOUBLE)                                                                  \
    X(DEEP_SLICES, sum_deep_slices, DOUBLE)                                                        \
    X(SINGLE_SLICES, sum_slices, SINGLE)                                                           \
    X(ADD_SLICES, add_slices, DOUBLE)                                                              \
    X(STARS, sum_stars, DOUBLE)                                                                    \
    X(DEEP_STARS, sum_deep_stars, DOUBLE)                                                          \
    X(TILE_VOLUMES, sum_tile_volumes, LATTICE)                                                     \
    X(ADD_VOLUMES, add_tile_volumes, LATTICE)                                                      \
    X(TILE_STARS, sum_tile_stars, LATTICE)                                                         \
    X(ADD_STARS, add_tile_stars, LATTICE)
#define KERNEL_ENUMERATOR(NAME, name, IMAGE) KERNEL_##NAME,
enum kernel { KERNELS(KERNEL_ENUMERATOR) KERNEL_COUNT };

enum {
    WARP_LANES = 32,
    BLOCK_THREADS = 128,
    BLOCK_WARPS = BLOCK_THREADS / WARP_LANES,
    SLICE_RAYS = BLOCK_STARS, // a warp sums one slice of a job's rays, or one block of stars
};

struct job_launch {
    struct stripe_frame frame;
    const struct component *components;
    const struct angle_point *angles;
    const struct weighted_point *radii;
    const struct job *jobs;
    int job_count, width, depth;
    int slices_per_job; // enough for the job with the most rays
    double *slice_sums; // scratch: a row for each slice
    double *sums;
    float negligible_bits[MAX_COMPONENTS]; // as in struct batch
};

struct star_launch {
    struct star_batch batch;
    size_t row;      // of its sums
    double *moments; // scratch for a gradient: each warp's, of every component and star
};

// BLUR_ROWS rows of a matrix, column by column, and the columns that count.
struct float_band {
    alignas(16) float weights[MAX_LATTICE_DEPTHS][BLUR_ROWS];
    struct node_span span;
};

// A struct lattice in floats.
struct float_lattice {
    struct float_band blur[MAX_LATTICE_MAGNITUDES / BLUR_ROWS];
    struct float_band transposed[MAX_LATTICE_DEPTHS / BLUR_ROWS];
    float depths[MAX_LATTICE_DEPTHS], aux[MAX_LATTICE_MAGNITUDES][AUX_MOMENT_COUNT];
    struct aux_moments aux_integrals;
    double disk_integral, total_volume, star_count;
    float tables[1]; // and on: x, y, z, volume, stars and disk
};

// What turns each density into its part of a set's probability, times the lattice's total volume.
// That brings probabilities near 1, where a float's logarithm is at its best.
struct lattice_factors {
    float components[MAX_COMPONENTS], disk, aux[AUX_MOMENT_COUNT];
};

struct lattice_launch {
    const struct float_lattice *lattice;
    int ray_count, depth_count, magnitude_count;
    const struct component *components;
    const struct mixture *mixtures;
    int width, row;
    struct lattice_factors *factors; // scratch, for each set
    float *tile_sums;                // scratch: a row for each set and tile
    double *sums;
};

union any_launch {
    struct job_launch jobs;
    struct star_launch stars;
    struct lattice_launch lattice;
};

#endif
