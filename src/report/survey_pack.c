// A survey's maps and the stars that count, as a pack.
#include "base/number.h"
#include "input/pack.h"
#include "report/survey.h"

// A line of the file, or else its length alone.
static size_t put_row(FILE *stream, const double *values, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        struct number_text number = number_rounded(values[i], 12);
        size += strlen(number.text) + 1;
        if (stream)
            fprintf(stream, "%s%c", number.text, i + 1 < count ? ',' : '\n');
    }
    return size;
}

static size_t put_heading(FILE *stream, const char *heading)
{
    if (stream)
        fputs(heading, stream);
    return strlen(heading);
}

static size_t put_map(FILE *stream, const struct survey_input *input, int field)
{
    const double farthest = 1e6; // kpc
    const struct sky_map *map = &input->survey.fields[field].map;
    size_t size = put_heading(stream, "pixel,near,far,completeness\n");
    for (const struct map_row *row = map->rows; row < map->rows + map->row_count; row++)
        size += put_row(stream,
                        (double[]){row->pixel, exp(row->depths.low),
                                   fmin(exp(row->depths.high), farthest), row->completeness},
                        4);
    return size;
}

static size_t put_stars(FILE *stream, const struct survey_input *input, int population)
{
    size_t size = put_heading(stream, "l,b,r_kpc\n");
    for (const struct star_file *at = input->files; at < input->files + input->file_count; at++)
        for (size_t i = 0; at->population == population && i < at->list.count; i++) {
            struct star star = at->list.stars[i];
            if (survey_judge(&input->survey, population, at->field, survey_star_of(star)) ==
                STAR_COUNTS)
                size += put_row(stream, (double[]){star.l, star.b, star.r}, 3);
        }
    return size;
}

void report_survey_pack(FILE *stream, const struct survey_input *input)
{
    const struct survey *survey = &input->survey;
    fputs(PACK_FIRST_LINE, stream);
    for (int i = 0; i < survey->field_count; i++)
        if (survey->fields[i].map.path) {
            fprintf(stream, "%zu %s\n", put_map(NULL, input, i), packed_name("map", i).text);
            (void)put_map(stream, input, i);
        }
    for (int i = 0; i < survey->population_count; i++) {
        fprintf(stream, "%zu %s\n", put_stars(NULL, input, i), packed_name("stars", i).text);
        (void)put_stars(stream, input, i);
    }
}
