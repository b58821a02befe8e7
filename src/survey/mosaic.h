// A population's stars and volume, spread over tiles by the transpose of interpolation. On it a
// likelihood costs the same for any number of stars.
#ifndef STARSIFT_SURVEY_MOSAIC_H
#define STARSIFT_SURVEY_MOSAIC_H

#include "survey/detail.h"
#include "survey/shells.h"
#include "survey/surveyor.h"

struct mosaic {
    struct shells shells;
    struct tiles tiles; // those that hold anything
    struct cap *caps;
    double *records;

    // The stars, tile by tile at one level, and where each such tile's begin.
    struct placed_star {
        float x, y;
        int shell;
    } * stars;
    size_t *firsts;
};

// It has no tiles yet. Free it after a failure too.
bool mosaic_init(struct mosaic *mosaic, struct surveyor *surveyor, int population,
                 struct starsift_error *error);
void mosaic_free(struct mosaic *mosaic);

bool mosaic_lay(struct mosaic *mosaic, struct surveyor *surveyor, const struct details *details,
                struct starsift_error *error);
bool mosaic_is_adequate(const struct mosaic *mosaic, const struct details *details);

// Calls `visit` for each star in a tile, with its place there.
void mosaic_visit(const struct mosaic *mosaic, struct tile tile,
                  void (*visit)(void *context, double x, double y, int shell), void *context);

#endif
