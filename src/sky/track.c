#include "sky/track.h"

#include "model/galactic_formulas.h"

static double knot_longitude(const struct part *stream, int index)
{
    return stream->tube.half_length * (2.0 * index / (stream->counts[KEY_OFFSET] - 1) - 1);
}

struct vector stream_knot(const struct part *stream, int index)
{
    double longitude = knot_longitude(stream, index);
    double offset = stream->values[KEY_OFFSET][index] * RADIANS_PER_DEGREE;
    struct vector in_plane =
        mix3(cos(longitude), stream->tube.middle, sin(longitude), stream->tube.ahead);
    return vector_scaled(mix3(cos(offset), in_plane, sin(offset), stream_pole(stream)),
                         stream->values[KEY_DISTANCE][index]);
}

// The angle about the pole from one position to another.
static double advance(struct vector pole, struct vector from, struct vector to)
{
    return atan2(vector_dot(pole, vector_cross(from, to)),
                 vector_dot(from, to) - vector_dot(from, pole) * vector_dot(to, pole));
}

static double offset_of(struct vector pole, struct vector point)
{
    return 90 - angle_between(pole, point) / RADIANS_PER_DEGREE;
}

// Between the points, offset and ln distance are taken as linear in longitude.
static void place_knots(struct part *stream, const struct vector *points, size_t count)
{
    struct vector pole = stream_pole(stream);
    double reached = -stream->tube.half_length;
    size_t at = 0;
    for (int i = 0; i < stream->counts[KEY_OFFSET]; i++) {
        double wanted = knot_longitude(stream, i), step = advance(pole, points[at], points[at + 1]);
        while (at + 2 < count && reached + step < wanted) {
            reached += step;
            at++;
            step = advance(pole, points[at], points[at + 1]);
        }
        double f = step > 0 ? (wanted - reached) / step : 0;
        stream->values[KEY_OFFSET][i] =
            (1 - f) * offset_of(pole, points[at]) + f * offset_of(pole, points[at + 1]);
        stream->values[KEY_DISTANCE][i] =
            pow(vector_length(points[at]), 1 - f) * pow(vector_length(points[at + 1]), f);
    }
}

const char *stream_follow(struct part *stream, const struct vector *points, size_t count,
                          const struct vector *pole)
{
    const double least_turn = 1e-4, slack = 0.01; // radians; a published track may waver
    struct vector axis = {0, 0, 0};
    for (size_t i = 1; i < count; i++)
        axis =
            vector_step(axis, 1, vector_cross(vector_unit(points[i - 1]), vector_unit(points[i])));
    if (vector_length(axis) < least_turn)
        return "its points lie in one direction from the Sun, or in opposite ones";
    axis = vector_unit(pole ? *pole : axis);
    double length = 0, farthest = 0;
    for (size_t i = 1; i < count; i++) {
        farthest = fmax(farthest, length += advance(axis, points[i - 1], points[i]));
        if (length < farthest - slack || length < -slack)
            return "it turns back on the sky; give its points in order, or make two streams of it";
    }
    if (length < least_turn || length > LONGEST_TRACK * RADIANS_PER_DEGREE)
        return "it must run between 0.01 and 300 degrees round its pole";
    struct vector ahead = vector_unit(vector_cross(axis, points[0]));
    struct vector start = vector_cross(ahead, axis);
    stream->tube.half_length = length / 2;
    stream->tube.middle = mix3(cos(length / 2), start, sin(length / 2), ahead);
    stream->tube.ahead = vector_cross(axis, stream->tube.middle);
    stream->counts[KEY_DISTANCE] = stream->counts[KEY_OFFSET];
    place_knots(stream, points, count);
    return NULL;
}

void stream_resample(struct part *stream, int key, int count)
{
    struct part old = *stream;
    int last = old.counts[key] - 1;
    for (int i = 0; count != old.counts[key] && i < count; i++) {
        double place = count > 1 ? (double)i * last / (count - 1) : last / 2.0, f = fmod(place, 1);
        stream->values[key][i] =
            pow(old.values[key][(int)place], 1 - f) * pow(old.values[key][(int)ceil(place)], f);
    }
    stream->counts[key] = count;
}

void stream_guess(struct part *stream, int key, const struct milky_way *galaxy)
{
    struct vector middle = stream_knot(stream, stream->counts[KEY_OFFSET] / 2);
    double constants[FIRST_CLOUD_CONSTANT] = {0}, distance = vector_length(middle);
    struct galactic_plan plan = galaxy->plan;
    plan.has_disk = false;
    part_constants(galaxy, &galaxy->parts[0], constants);
    double halo = background_density(&plan, constants,
                                     background_along(&plan, constants, vector_unit(middle)),
                                     distance, 0, NULL);
    stream->counts[key] = 1;
    stream->values[key][0] = key == KEY_WIDTH ? 2 * RADIANS_PER_DEGREE * distance : halo / 3;
}

struct track_point stream_point(const struct part *stream, const double *constants,
                                double longitude)
{
    const struct tube_plan *tube = &stream->tube;
    struct section section = tube_section(tube, constants, longitude);
    struct track_point point = {section.centre, exp(section.log_width), exp(section.log_density)};
    // Past an end, where the straight line has that longitude, if it ever does.
    struct vector across = mix3(-sin(longitude), tube->middle, cos(longitude), tube->ahead);
    if (fabs(longitude) > tube->half_length)
        point.position = vector_step(
            section.centre, -vector_dot(section.centre, across) / vector_dot(section.axis, across),
            section.axis);
    return point;
}
