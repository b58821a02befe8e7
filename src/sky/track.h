// A stream's track: its frame, its knots, and the points between them.
#ifndef STARSIFT_SKY_TRACK_H
#define STARSIFT_SKY_TRACK_H

#include "sky/milky_way.h"

#define LONGEST_TRACK 300 // degrees

// Lays a stream's frame and its counts[KEY_OFFSET] knots along positions from the Sun, in their
// order. A `pole` of NULL is chosen to suit them. Returns NULL, or why they make no track.
const char *stream_follow(struct part *stream, const struct vector *points, size_t count,
                          const struct vector *pole);

// Gives a key so many values, along the same course.
void stream_resample(struct part *stream, int key, int count);

// Where the file gives none: two degrees wide, and a third of the halo's density at its middle.
void stream_guess(struct part *stream, int key, const struct milky_way *galaxy);

struct vector stream_knot(const struct part *stream, int index); // from the Sun

static inline struct vector stream_pole(const struct part *stream)
{
    return vector_cross(stream->tube.middle, stream->tube.ahead);
}

struct track_point {
    struct vector position; // from the Sun
    double width, density;
};

// `constants` is a row that holds the stream's. Its longitude is in radians.
struct track_point stream_point(const struct part *stream, const double *constants,
                                double longitude);

#endif
