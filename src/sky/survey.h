// A survey: fields of sky under one model of the Galaxy, and the stars that were found in them.
#ifndef STARSIFT_SKY_SURVEY_H
#define STARSIFT_SKY_SURVEY_H

#include "backend/mosaic_batch.h"
#include "base/error.h"
#include "model/fingerprint.h"
#include "sky/milky_way.h"
#include "sky/sky_map.h"
#include "sky/tracer.h"

enum { MAX_FIELDS = 64, MAX_REGIONS = 1024 }; // the last in all

// Its sky is in both its footprint and its map, as far as it has them, and in no hole. Where fields
// of one tracer share sky and distances, those belong to the first.
struct field {
    int population;
    struct regions footprint, holes;
    struct sky_map map;
    struct interval depths;    // ln kpc
    char *star_path, *columns; // as the file gives them; or NULL
};

struct survey_star {
    struct vector direction;
    double depth; // ln kpc
};

// The stars of one tracer. How many there are tells nothing of the Galaxy.
struct population {
    struct tracer tracer;
    int limit_count;
    double limits[2 * MAX_FIELDS]; // its fields' depths, rising
    size_t star_count, star_capacity;
    struct survey_star *stars;
    double log_completeness; // the sum of ln of the maps' at those
};

struct survey {
    struct milky_way galaxy; // as the file has it
    int field_count, population_count;
    struct field fields[MAX_FIELDS];
    struct population populations[MAX_TRACERS];
    struct regions holes; // in every field
    char *pack_path;      // that its maps and stars are in; or NULL
    size_t stars_outside, stars_shared;
};

// After the last field.
void survey_finish(struct survey *survey);
void survey_free(struct survey *survey); // what it holds

// The first field of a population that has this place, or -1; and its map's completeness there.
int survey_field_at(const struct survey *survey, int population, struct survey_star place,
                    double *completeness);

// Where regions are looked up, and maps of each frame. They differ for a piece of sky in which none
// of those changes, but of which no point is known.
struct bearing {
    struct vector in_regions, in_maps[MAP_FRAMES];
};

static inline struct bearing bearing_of(struct vector direction)
{
    return (struct bearing){direction, {direction, direction}};
}

// Calls `add` for each range of depths that was observed there.
void survey_depths_at(const struct survey *survey, int population, struct bearing bearing,
                      void (*add)(void *context, struct interval depths, double completeness),
                      void *context);

// The first takes no account of the survey's own holes.
bool field_covers(const struct field *field, struct vector direction);
bool survey_covers(const struct survey *survey, struct vector direction);

static inline struct survey_star survey_star_of(struct star star)
{
    return (struct survey_star){galactic_direction(star.l, star.b), log(star.r)};
}

enum { ALL_FIELDS = -1 };
enum star_fate { STAR_COUNTS, STAR_OUTSIDE, STAR_SHARED };

// Of a star from one field's file, or from a file for all of a population's.
enum star_fate survey_judge(const struct survey *survey, int population, int field,
                            struct survey_star star);

// Takes those that count, and tallies the others.
bool survey_add_stars(struct survey *survey, int population, int field, const struct star *stars,
                      size_t count, struct starsift_error *error);

size_t survey_star_count(const struct survey *survey);

// The share of all stars that are copies of another, of any tracer. A large survey is sampled.
bool survey_repeated_share(const struct survey *survey, double *share,
                           struct starsift_error *error);

// Of the fields, the stars and the file's model.
struct fingerprint survey_fingerprint(const struct survey *survey);

#endif
