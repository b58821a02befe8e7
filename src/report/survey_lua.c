// A survey as a script that reads back as the same.
#include <stdlib.h>

#include "base/number.h"
#include "input/pack.h"
#include "report/survey.h"
#include "sky/track.h"

// It has been through a change of units, whose last digits are noise.
static struct number_text shown(double value)
{
    return number_rounded(value, 14);
}

static void put_list(FILE *stream, const double *values, int count)
{
    for (int i = 0; i < count; i++)
        fprintf(stream, "%s%s", i ? ", " : "{", shown(values[i]).text);
    fputc('}', stream);
}

static void put_regions(FILE *stream, const struct regions *regions, const char *indent)
{
    static const char *const keys[][2] = {[FRAME_EQUATORIAL] = {"ra", "dec"},
                                          [FRAME_GALACTIC] = {"l", "b"},
                                          [FRAME_STRIPE] = {"mu", "nu"}};
    fputc('{', stream);
    for (const struct region *at = regions->list; at < regions->list + regions->count; at++) {
        fprintf(stream, "%s{", at == regions->list ? "" : indent);
        if (at->frame == FRAME_STRIPE)
            fprintf(stream, "stripe = %d, ", at->stripe);
        for (int i = 0; i < 2; i++) {
            struct interval range = i ? at->latitudes : at->longitudes;
            fprintf(stream, "%s%s = ", i ? ", " : "", keys[at->frame][i]);
            if (at->radius > 0)
                fputs(shown(range.low).text, stream);
            else
                put_list(stream, (double[]){range.low, range.high}, 2);
        }
        if (at->radius > 0)
            fprintf(stream, ", radius = %s", shown(at->radius).text);
        fputc('}', stream);
    }
    fputc('}', stream);
}

static void put_depths(FILE *stream, const struct tracer *tracer, const double *depths, int count)
{
    double values[MAX_CURVE_POINTS];
    bool are_magnitudes = !isnan(tracer->magnitude);
    for (int i = 0; i < count; i++)
        values[i] = are_magnitudes ? depths[i] / DEPTH_PER_MAGNITUDE + 10 + tracer->magnitude
                                   : exp(depths[i]);
    fputs(are_magnitudes ? "magnitudes = " : "distances = ", stream);
    put_list(stream, values, count);
}

static void put_tracer(FILE *stream, const struct tracer *tracer)
{
    if (tracer->preset != TRACER_OWN) {
        fprintf(stream, "tracer = \"%s\"", tracer_preset_names[tracer->preset]);
        return;
    }
    fprintf(stream, "tracer = {distance_error = %s", shown(tracer->spread).text);
    if (!isnan(tracer->magnitude))
        fprintf(stream, ", magnitude = %s", shown(tracer->magnitude).text);
    if (tracer->curve_count > 0) {
        fputs(", completeness = {", stream);
        put_depths(stream, tracer, tracer->curve_depths, tracer->curve_count);
        fputs(", values = ", stream);
        put_list(stream, tracer->curve_values, tracer->curve_count);
        fputc('}', stream);
    }
    fputc('}', stream);
}

static void put_path(FILE *stream, const char *path)
{
    char *full = realpath(path, NULL);
    report_lua_string(stream, full ? full : path);
    free(full);
}

static void put_field(FILE *stream, const struct survey *survey, int index,
                      const struct survey_input *stars, bool is_packed)
{
    const struct field *field = &survey->fields[index];
    const struct tracer *tracer = &survey->populations[field->population].tracer;
    fputs("    {", stream);
    put_depths(stream, tracer, (double[]){field->depths.low, field->depths.high}, 2);
    if (survey->population_count > 1) {
        fputs(", ", stream);
        put_tracer(stream, tracer);
    }
    for (int i = 0; i < 2; i++)
        if ((i ? field->holes : field->footprint).count > 0) {
            fputs(i ? ",\n     holes = " : ",\n     footprint = ", stream);
            put_regions(stream, i ? &field->holes : &field->footprint, ",\n         ");
        }
    if (field->map.path) {
        fprintf(stream, ",\n     map = {nside = %d, order = \"%s\", frame = \"%s\", file = ",
                field->map.nside, pixel_order_names[field->map.order],
                sky_frame_names[field->map.frame]);
        if (is_packed)
            report_lua_string(stream, packed_name("map", index).text);
        else
            put_path(stream, field->map.path);
        fputc('}', stream);
    }
    if (stars && stars->file_count == survey->field_count) {
        fputs(",\n     stars = ", stream);
        put_path(stream, stars->files[index].path);
    }
    if (field->columns && !is_packed) {
        fputs(", columns = ", stream);
        report_lua_string(stream, field->columns);
    }
    fputs("},\n", stream);
}

static void put_place(FILE *stream, struct vector position, bool has_distance)
{
    struct star place = equatorial_place(vector_unit(position), vector_length(position));
    fprintf(stream, "{ra = %s, dec = %s", shown(place.l).text, shown(place.b).text);
    if (has_distance)
        fprintf(stream, ", distance = %s", shown(place.r).text);
    fputc('}', stream);
}

static void put_track(FILE *stream, const struct part *part)
{
    fputs(part->tube.is_endless ? "endless = true, pole = " : "pole = ", stream);
    put_place(stream, stream_pole(part), false);
    fputs(",\n     track = {", stream);
    for (int i = 0; i < part->counts[KEY_OFFSET]; i++) {
        fputs(i ? ",\n              " : "", stream);
        put_place(stream, stream_knot(part, i), true);
    }
    fputs("},\n     ", stream);
}

static void put_part(FILE *stream, const struct part *part)
{
    const struct key *keys = part_keys[part->kind];
    if (*part->name)
        fprintf(stream, "name = \"%s\", ", part->name);
    if (part->kind == PART_STREAM)
        put_track(stream, part);
    for (int key = part->kind == PART_STREAM ? KEY_WIDTH : 0; keys[key].name; key++) {
        if (part->counts[key] == 0)
            continue;
        fprintf(stream, "%s = ", keys[key].name);
        if (keys[key].is_list)
            put_list(stream, part->values[key], part->counts[key]);
        else
            fputs(shown(*part->values[key]).text, stream);
        fputs(",\n     ", stream);
    }
    fputs("fixed = {", stream);
    for (int key = 0, count = 0; keys[key].name; key++)
        if (part->is_fixed[key])
            fprintf(stream, "%s\"%s\"", count++ ? ", " : "", keys[key].name);
    fputs("}}", stream);
}

static void put_survey(FILE *stream, const struct survey *survey, const struct milky_way *galaxy,
                       const struct survey_input *stars, bool is_packed)
{
    fprintf(stream, "sun = {distance = %s, height = %s}\n", shown(galaxy->sun_distance).text,
            shown(galaxy->sun_height).text);
    if (survey->population_count == 1)
        put_tracer(stream, &survey->populations[0].tracer);
    fputs("\nfields = {\n", stream);
    for (int i = 0; i < survey->field_count; i++)
        put_field(stream, survey, i, stars, is_packed);
    fputs("}\n", stream);
    if (survey->holes.count > 0) {
        fputs("holes = ", stream);
        put_regions(stream, &survey->holes, ",\n         ");
        fputc('\n', stream);
    }
    const struct part *end = galaxy->parts + galaxy->part_count;
    for (const struct part *part = galaxy->parts; part < end; part++) {
        bool is_listed = part->kind >= PART_STREAM;
        if (!is_listed || part[-1].kind != part->kind)
            fprintf(stream, "\n%s =%s\n", part_names[part->kind], is_listed ? " {" : "");
        fputs("    {", stream);
        if (part->kind == PART_HALO)
            fprintf(stream, "softness = %s, ", shown(galaxy->softness).text);
        put_part(stream, part);
        fputs(!is_listed                                     ? "\n"
              : part + 1 < end && part[1].kind == part->kind ? ",\n"
                                                             : ",\n}\n",
              stream);
    }
}

void report_packed_survey_lua(FILE *stream, const struct survey *survey,
                              const struct milky_way *galaxy, const char *pack)
{
    fputs("pack = ", stream);
    report_lua_string(stream, pack);
    fputc('\n', stream);
    put_survey(stream, survey, galaxy, NULL, true);
}

void report_survey_lua(FILE *stream, const struct survey *survey, const struct milky_way *galaxy,
                       const struct survey_input *stars)
{
    char *pack = survey->pack_path ? realpath(survey->pack_path, NULL) : NULL;
    if (survey->pack_path)
        report_packed_survey_lua(stream, survey, galaxy, pack ? pack : survey->pack_path);
    else
        put_survey(stream, survey, galaxy, stars, false);
    free(pack);
}
