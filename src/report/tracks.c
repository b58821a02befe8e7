// Streams' tracks: as a table with errors, and in the form of galstreams (Mateu 2023).
#include "base/number.h"
#include "report/survey.h"
#include "sky/track.h"

enum { RA, DEC, PHI1, PHI2, DISTANCE, WIDTH, DENSITY, TRACK_COLUMN_COUNT };

static const struct {
    const char *name, *unit, *description;
} columns[TRACK_COLUMN_COUNT] = {
    {"ra", "deg", "J2000"},
    {"dec", "deg", "J2000"},
    {"phi1", "deg", "along the great circle of the stream"},
    {"phi2", "deg", "across it"},
    {"distance", "kpc", "from the Sun"},
    {"width", "kpc", "Gaussian sigma"},
    {"density", "", "on the track, over that of the halo at 20 kpc"},
};

struct row {
    double values[TRACK_COLUMN_COUNT];
    struct vector position;
};

// `share` runs from 0 to 1 along the track.
static struct row row_at(const struct milky_way *galaxy, const struct part *stream, double share)
{
    double constants[MAX_GALACTIC_CONSTANTS];
    part_constants(galaxy, stream, constants);
    struct track_point point =
        stream_point(stream, constants, stream->tube.half_length * (2 * share - 1));
    struct vector u = vector_unit(point.position);
    struct star place = equatorial_place(u, vector_length(point.position));
    double phi1 = atan2(vector_dot(u, stream->tube.ahead), vector_dot(u, stream->tube.middle));
    return (struct row){{place.l, place.b, phi1 / RADIANS_PER_DEGREE,
                         90 - angle_between(u, stream_pole(stream)) / RADIANS_PER_DEGREE, place.r,
                         point.width, point.density},
                        point.position};
}

// Enough for rows to lie at most so many degrees apart.
static int step_count(const struct milky_way *galaxy, const struct part *stream, double spacing)
{
    enum { PROBES = 200, MOST_STEPS = 20000 };
    double widest = 0;
    for (int i = 0; i < PROBES; i++)
        widest = fmax(widest, angle_between(row_at(galaxy, stream, (double)i / PROBES).position,
                                            row_at(galaxy, stream, (i + 1.0) / PROBES).position));
    return (int)fmin(ceil(1.05 * PROBES * widest / (spacing * RADIANS_PER_DEGREE)), MOST_STEPS);
}

static struct row errors_at(const struct tracks *tracks, const struct part *stream, double share)
{
    const struct milky_way *galaxy = tracks->galaxy;
    struct row middle = row_at(galaxy, stream, share), slopes[4 * MAX_KNOTS],
               errors = {.values = {0}};
    int slots[4 * MAX_KNOTS], count = 0;
    for (int i = 0; i < galaxy->dimension; i++) {
        struct slot slot = galaxy->slots[i];
        if (&galaxy->parts[slot.part] != stream)
            continue;
        const double step = 1e-6;
        struct part moved = *stream;
        double *value = &moved.values[slot.key][slot.index];
        *value += slot_key(galaxy, i)->is_positive ? step * *value : step;
        slopes[count] = row_at(galaxy, &moved, share);
        for (int c = PHI2; c < TRACK_COLUMN_COUNT; c++)
            slopes[count].values[c] = (slopes[count].values[c] - middle.values[c]) / step;
        slots[count++] = i;
    }
    for (int c = PHI2; c < TRACK_COLUMN_COUNT; c++) {
        for (int i = 0; tracks->covariance && i < count; i++)
            for (int j = 0; j < count; j++)
                errors.values[c] += slopes[i].values[c] * slopes[j].values[c] *
                                    tracks->covariance[slots[i] * galaxy->dimension + slots[j]];
        errors.values[c] = tracks->covariance ? sqrt(errors.values[c]) : NAN;
    }
    return errors;
}

static void put_ecsv_heading(FILE *stream, const struct warning_log *warnings)
{
    fputs(ECSV_OPENING "# - {name: stream, datatype: int64}\n# - {name: name, datatype: string}\n",
          stream);
    for (int c = 0; c < TRACK_COLUMN_COUNT; c++)
        for (int is_error = 0; is_error <= (c >= PHI2); is_error++)
            fprintf(stream, "# - {name: %s%s, unit: '%s', datatype: float64, description: '%s'}\n",
                    columns[c].name, is_error ? "_error" : "", columns[c].unit,
                    is_error ? "1 sigma" : columns[c].description);
    fputs("# - {name: in_footprint, datatype: int8}\n", stream);
    ecsv_meta(stream, warnings);
}

void report_tracks(FILE *stream, const struct tracks *tracks, const struct warning_log *warnings)
{
    const struct milky_way *galaxy = tracks->galaxy;
    if (warnings)
        put_ecsv_heading(stream, warnings);
    fputs("stream,name", stream);
    for (int c = 0; c < TRACK_COLUMN_COUNT; c++)
        for (int is_error = 0; is_error <= (c >= PHI2); is_error++)
            fprintf(stream, ",%s%s", columns[c].name, is_error ? "_error" : "");
    fputs(",in_footprint\n", stream);
    for (int k = 1; k <= galaxy->plan.tube_count; k++) {
        const struct part *part = component_part(galaxy, k);
        for (int i = 0, steps = step_count(galaxy, part, 0.5); i <= steps; i++) {
            struct row row = row_at(galaxy, part, (double)i / steps),
                       errors = errors_at(tracks, part, (double)i / steps);
            fprintf(stream, "%d,%s", k, component_label(galaxy, k, true).text);
            for (int c = 0; c < TRACK_COLUMN_COUNT; c++) {
                fprintf(stream, ",%s", number_rounded(row.values[c], 7).text);
                if (c >= PHI2)
                    fprintf(stream, ",%s",
                            isnan(errors.values[c]) ? ""
                                                    : number_rounded(errors.values[c], 3).text);
            }
            fprintf(stream, ",%d\n", survey_covers(tracks->survey, vector_unit(row.position)));
        }
    }
}

// galstreams has zeros for motions that are unknown.
static const char *const motion_names[] = {"ra",           "dec",    "distance",
                                           "pm_ra_cosdec", "pm_dec", "radial_velocity"};
static const char *const motion_units[] = {"deg", "deg", "kpc", "mas / yr", "mas / yr", "km / s"};

static void put_motion(FILE *stream, struct row row)
{
    fprintf(stream, "%s,%s,%s,0,0,0", number_rounded(row.values[RA], 10).text,
            number_rounded(row.values[DEC], 10).text, number_rounded(row.values[DISTANCE], 8).text);
}

static void describe_motion(FILE *stream, const char *prefix, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "# - {name: %s%s, unit: %s, datatype: float64}\n", prefix, motion_names[i],
                motion_units[i]);
}

static void name_motion(FILE *stream, const char *prefix, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s%s%s", i || *prefix ? "," : "", prefix, motion_names[i]);
}

void report_galstreams_track(FILE *stream, const struct milky_way *galaxy, int which)
{
    const struct part *part = component_part(galaxy, which);
    fputs(ECSV_OPENING, stream);
    describe_motion(stream, "", COUNT_OF(motion_names));
    name_motion(stream, "", COUNT_OF(motion_names));
    for (int i = 0, steps = step_count(galaxy, part, 0.1); i <= steps; i++) {
        fputc('\n', stream);
        put_motion(stream, row_at(galaxy, part, (double)i / steps));
    }
    fputc('\n', stream);
}

void report_galstreams_summary(FILE *stream, const struct milky_way *galaxy, int which)
{
    static const char *const prefixes[] = {"end_o.", "end_f.", "mid.", "pole."};
    static const double shares[] = {0, 1, 0.5};
    const struct part *part = component_part(galaxy, which);
    fputs(
        ECSV_OPENING
        "# - {name: StreamName, datatype: string}\n# - {name: StreamShortName, datatype: string}\n"
        "# - {name: InfoFlags, datatype: string}\n",
        stream);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        describe_motion(stream, prefixes[i], i < COUNT_OF(shares) ? COUNT_OF(motion_names) : 2);
    fputs("# - {name: width_phi2, unit: deg, datatype: float64}\n"
          "# - {name: width_pm_phi1_cosphi2, unit: mas / yr, datatype: float64}\n"
          "# - {name: width_pm_phi2, unit: mas / yr, datatype: float64}\n"
          "StreamName,StreamShortName,InfoFlags",
          stream);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        name_motion(stream, prefixes[i], i < COUNT_OF(shares) ? COUNT_OF(motion_names) : 2);
    struct component_label name = component_label(galaxy, which, true);
    // The flags say: no great circle was assumed, there are distances, and there are no motions.
    fprintf(stream, ",width_phi2,width_pm_phi1_cosphi2,width_pm_phi2\n%s,%s,1100", name.text,
            name.text);
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        fputc(',', stream);
        put_motion(stream, row_at(galaxy, part, shares[i]));
    }
    struct star pole = equatorial_place(stream_pole(part), 1);
    struct row middle = row_at(galaxy, part, 0.5);
    fprintf(stream, ",%s,%s,%s,0,0\n", number_rounded(pole.l, 10).text,
            number_rounded(pole.b, 10).text,
            number_rounded(middle.values[WIDTH] / middle.values[DISTANCE] / RADIANS_PER_DEGREE, 4)
                .text);
}
