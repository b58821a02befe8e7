// Where on the sky a Galaxy has fine detail, and tiles that are small enough there.
#ifndef STARSIFT_SURVEY_DETAIL_H
#define STARSIFT_SURVEY_DETAIL_H

#include "sky/survey.h"
#include "survey/tile.h"

#define THINNEST 0.002 // width over distance; the finest level of depths resolves no less

// It begins zeroed.
struct details {
    struct detail {
        struct vector direction;
        double width, spread; // radians: the least sigma there, and the greatest
    } * list;
    size_t count, capacity;
    bool has_disk;
    int too_thin; // a component that is, within the footprint; or 0
};

bool details_add(struct details *details, const struct survey *survey,
                 const struct milky_way *galaxy, struct starsift_error *error);

// A tile that is fit to be laid is adequate for a somewhat different Galaxy too.
enum fitness_of_tile { TILE_TO_LAY, TILE_ADEQUATE };

bool details_allow(const struct details *details, struct cap tile, enum fitness_of_tile demand);

// Whether it touches a part of a footprint that is too small for it to measure.
bool tile_dwarfs_a_field(const struct survey *survey, struct cap tile);

// It begins zeroed.
struct tiles {
    struct tile *list;
    size_t count, capacity;
};

// Adds, in order, the descendants of a tile that are fit to be laid and may hold some of a
// population's sky. Without details, it adds those of the given level.
bool tiles_add(struct tiles *tiles, const struct survey *survey, int population, struct tile tile,
               const struct details *details, int level, struct starsift_error *error);

// The same for the whole sky.
bool tiles_cover(struct tiles *tiles, const struct survey *survey, int population,
                 const struct details *details, int level, struct starsift_error *error);

#endif
