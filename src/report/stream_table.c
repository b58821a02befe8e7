// The streams as a paper would list them, in astropy's ECSV 1.0.
#include <math.h>

#include "base/number.h"
#include "report/report.h"

static const struct {
    const char *name, *unit, *description;
} columns[OBSERVABLE_COUNT] = {
    [OBSERVABLE_RA] = {"ra", "deg", "J2000, where the axis crosses the plane of the stripe"},
    [OBSERVABLE_DEC] = {"dec", "deg", "J2000"},
    [OBSERVABLE_DISTANCE] = {"distance", "kpc", "from the Sun"},
    [OBSERVABLE_WIDTH] = {"width", "kpc", "Gaussian sigma"},
    [OBSERVABLE_POSITION_ANGLE] = {"position_angle", "deg", "of the axis, east of north"},
    [OBSERVABLE_TILT] = {"tilt", "deg", "of the axis, away from the Sun along the position angle"},
    [OBSERVABLE_STARS] = {"stars", NULL, "expected among those observed"},
};

static void describe_column(FILE *stream, int column, const char *suffix, const char *description)
{
    fprintf(stream, "# - {name: %s%s, ", columns[column].name, suffix);
    if (columns[column].unit)
        fprintf(stream, "unit: %s, ", columns[column].unit);
    fprintf(stream, "datatype: float64, description: '%s'}\n", description);
}

static void put_cell(FILE *stream, double value, int digits)
{
    fprintf(stream, ",%s", isfinite(value) ? number_rounded(value, digits).text : "");
}

// JSON is YAML too, and keeps any text on one line.
void ecsv_meta(FILE *stream, const struct warning_log *warnings)
{
    struct json json = {.stream = stream};
    fputs("# meta: ", stream);
    json_begin_object(&json, NULL);
    json_string(&json, "creator", application_description);
    json_warnings(&json, warnings);
    json_end_object(&json);
}

void ecsv_streams(FILE *stream, const struct stream_row *rows, int count, bool is_sample,
                  const struct warning_log *warnings)
{
    fputs(ECSV_OPENING "# - {name: stream, datatype: int64}\n", stream);
    for (int i = 0; i < OBSERVABLE_COUNT; i++) {
        describe_column(stream, i, "", columns[i].description);
        describe_column(stream, i, "_error",
                        is_sample ? "half of the central 68%" : "1 sigma, from the curvature");
        if (is_sample) {
            describe_column(stream, i, "_lower", "16th percentile");
            describe_column(stream, i, "_upper", "84th percentile");
        }
    }
    fputs("# - {name: note, datatype: string}\n", stream);
    ecsv_meta(stream, warnings);
    fputs("stream", stream);
    for (int i = 0; i < OBSERVABLE_COUNT; i++)
        for (int j = 0; j < (is_sample ? 4 : 2); j++)
            fprintf(stream, ",%s%s", columns[i].name,
                    (const char *[]){"", "_error", "_lower", "_upper"}[j]);
    fputs(",note\n", stream);
    for (int k = 0; k < count; k++) {
        fprintf(stream, "%d", k + 1);
        for (int i = 0; i < OBSERVABLE_COUNT; i++) {
            put_cell(stream, rows[k].values.values[i], 7);
            put_cell(stream, rows[k].errors.values[i], 3);
            if (is_sample) {
                put_cell(stream, rows[k].lower.values[i], 7);
                put_cell(stream, rows[k].upper.values[i], 7);
            }
        }
        fprintf(stream, ",\"%s%s%s\"\n", rows[k].note, *rows[k].note && warnings->count ? "; " : "",
                warnings->count ? "see the table's warnings" : "");
    }
}

const char *stream_remark(const struct observables *stream)
{
    const double few_stars = 50;
    const double widest = 10; // kpc; thrice Sagittarius's tails, and a third of the stars' reach
    if (stream->values[OBSERVABLE_STARS] < few_stars)
        return "few enough to be a chance clump";
    return stream->values[OBSERVABLE_WIDTH] > widest ? "so wide that it is really background" : "";
}
