// What a backend sums for a survey: tiles of sky, each with a square of rays, and shells of
// observed distance along them. docs/survey-method.md explains it. OpenCL C can include this.
#ifndef STARSIFT_BACKEND_MOSAIC_H
#define STARSIFT_BACKEND_MOSAIC_H

#include "model/galactic.h"

#ifndef GLOBAL
#define GLOBAL
#endif

enum { TILE_SIDE = 6, MOSAIC_RAYS = TILE_SIDE * TILE_SIDE };
enum { SHELL_BLOCK = 8, MAX_SHELLS = 256 }; // a block holds whole vectors of any width

// True distances lie evenly in ln s, at several levels, each twice as fine as the last.
enum { DEPTH_LEVELS = 7 };
#define COARSEST_DEPTH_STEP 0.12

struct blur_plan {
    double first_depth;           // ln kpc
    double spread;                // the tracer's, in ln distance
    double fineness;              // of the step, against the least that will do
    int shell_count;              // whole blocks
    int firsts[DEPTH_LEVELS + 1]; // each level's first depth; a spare block follows its last
};

// How many stars a unit of density at each depth puts into each shell, for each steradian.
struct blur {
    GLOBAL const struct blur_plan *plan;
    GLOBAL const double *distances; // kpc, by depth
    GLOBAL const int *bands;        // by depth: its first shell and its end; whole blocks, rising
    GLOBAL const double *shares;    // by depth and shell
};

// A ray's record: its direction, then a weight for each shell's volume, then one for its stars.
enum { RAY_VOLUMES = SHELL_BLOCK };
#define RAY_LENGTH(shell_count) (RAY_VOLUMES + 2 * (shell_count))

// A row of sums: of volume * rate and of stars * log2(rate), then, if they are asked for, the
// derivatives by each constant of stars * ln(rate) - price * volume * rate.
enum { MOSAIC_VOLUME, MOSAIC_LOG2, MOSAIC_GRADIENT };

#endif
