// The kernels, as the host side sees them. Each takes a launch by value and then some buffers, and
// does nothing if the launch is zeroed. CUDA and OpenCL compile them from the same headers.
#ifndef STARSIFT_GPU_KERNELS_H
#define STARSIFT_GPU_KERNELS_H

#include "backend/layout.h"

// The program carries an image of each cuda/kernels_NAME.cu, and of each opencl/kernels_NAME.cl.
// The last column says whether it needs a card with doubles.
#define IMAGES(X)                                                                                  \
    X(DOUBLE, double, true)                                                                        \
    X(STARS, stars, true)                                                                          \
    X(SINGLE, single, true)                                                                        \
    X(LATTICE, lattice, false)                                                                     \
    X(MOSAIC, mosaic, true)                                                                        \
    X(CLIMBS, climbs, true)

// Each one's name in its image, its launch, and how many buffers follow that.
#define KERNELS(X)                                                                                 \
    X(SLICES, sum_slices, DOUBLE, job_launch, 5)                                                   \
    X(DEEP_SLICES, sum_deep_slices, DOUBLE, job_launch, 5)                                         \
    X(SINGLE_SLICES, sum_slices, SINGLE, job_launch, 5)                                            \
    X(ADD_SLICES, add_slices, DOUBLE, job_launch, 3)                                               \
    X(STARS, sum_stars, STARS, star_launch, 7)                                                     \
    X(DEEP_STARS, sum_deep_stars, STARS, star_launch, 7)                                           \
    X(TILE_VOLUMES, sum_tile_volumes, LATTICE, lattice_launch, 3)                                  \
    X(ADD_VOLUMES, add_tile_volumes, LATTICE, lattice_launch, 5)                                   \
    X(TILE_STARS, sum_tile_stars, LATTICE, lattice_launch, 4)                                      \
    X(ADD_STARS, add_tile_stars, LATTICE, lattice_launch, 2)                                       \
    X(MOSAIC_RAYS, sum_mosaic_rays, MOSAIC, mosaic_launch, 9)                                      \
    X(ADD_ROWS, add_rows, MOSAIC, adding_launch, 2)                                                \
    X(CLIMBS, step_climbs, CLIMBS, climb_launch, 5)

enum { SLICE_RAYS = BLOCK_STARS }; // a warp sums one slice of a job's rays, or one block of stars

// Its buffers: components, angles, radii, jobs, and scratch with a row for each slice. To add those
// up: jobs, scratch and the sums.
struct job_launch {
    struct vector mu_0, mu_90, pole; // as in struct stripe_frame
    int first_job, job_count, width, depth;
    int slices_per_job;                    // enough for the job with the most rays
    float negligible_bits[MAX_COMPONENTS]; // as in struct batch
};

// Its buffers: rules, star blocks, aux blocks, components, mixtures, scratch for each warp's
// moments of every component and star, and the sums.
struct star_launch {
    int first_unit, unit_count; // as in struct star_batch
    int first_row, row;         // of the sums; and the length of one
    int block_count, last_block_stars, has_aux, width;
};

// Its buffers: the Galaxy's plan, the blur's four parts, the records, constants, prices, and a row
// for each ray. Unit u is tile u % tile_count under set u / tile_count.
struct mosaic_launch {
    int first_unit, unit_count, tile_count, row;
};

// Its buffers: rows, and the sums of each group of them.
struct adding_launch {
    int group_count, group_rows, row, first_sum;
};

// Its buffers: the plan, the records, each climb's scratch, and a lattice launch's components and
// sums. Lengths are in doubles.
struct climb_launch {
    double lattice_stars;
    int first, count; // of the records
    int record_length, scratch_length;
    int has_sums, wants_sets; // from the last launch on the lattice, and for another
};

// The lattices' kernels see no double, so that every card can run them.

enum { NO_SET = -1 }; // as the first component's formula: this set's sums are not wanted

// A component and its part of the mixture, as in struct component and struct mixture.
struct float_component {
    int formula, has_disk;
    float weight, distance;
    float towards[3], across[3], axis[3];
    float scale, vertical_scale, share, whole_share, disk_share, constants[MAX_CONSTANTS];
    float aux[AUX_MOMENT_COUNT]; // the factors of 1, G and G^2
};

// BLUR_ROWS rows of a matrix, column by column, and the columns that count.
struct float_band {
    alignas(16) float weights[MAX_LATTICE_DEPTHS][BLUR_ROWS];
    struct node_span span;
};

// A struct lattice. Its tables follow it: x, y, z, volume, stars and disk.
struct float_lattice {
    struct float_band blur[MAX_LATTICE_MAGNITUDES / BLUR_ROWS];
    struct float_band transposed[MAX_LATTICE_DEPTHS / BLUR_ROWS];
    float depths[MAX_LATTICE_DEPTHS], aux[MAX_LATTICE_MAGNITUDES][AUX_MOMENT_COUNT];
    float aux_integrals[AUX_MOMENT_COUNT], disk_integral, total_volume;
};

// What turns each density into its part of a set's probability, times the lattice's total volume.
// That brings probabilities near 1, where a float's logarithm is at its best.
struct lattice_factors {
    float components[MAX_COMPONENTS], disk, aux[AUX_MOMENT_COUNT];
};

// A sum, and what rounding took from it.
struct float_pair {
    float sum, lost;
};

// Its buffers: the lattice, components, scratch with a row for each set and tile, scratch for each
// set's factors, and the sums, which are pairs. A kernel takes as many as it needs, and the last
// only the tiles' rows and the sums.
struct lattice_launch {
    int ray_count, depth_count, magnitude_count;
    int first_set, width, row;
};

#endif
