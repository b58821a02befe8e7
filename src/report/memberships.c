// The user's star table as CSV, with each star's memberships appended.
#include "base/number.h"
#include "model/sector.h"
#include "report/survey.h"

enum { SHOWN_DIGITS = 10 };

// As RFC 4180 has it. A row that started with # would pass for a comment.
static void put_text(FILE *stream, const char *text, const char *ending)
{
    bool needs_quotes = strpbrk(text, ",\"\n\r") || *text == '#';
    fputs(needs_quotes ? "\"" : "", stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fprintf(stream, "%s%s,", ending, needs_quotes ? "\"" : "");
}

static bool has_column(const struct catalogue *catalogue, const char *name)
{
    const char *cell = catalogue->cells;
    for (int i = 0; i < catalogue->column_count; i++, cell = catalogue_next_cell(cell))
        if (strcmp(cell, name) == 0)
            return true;
    return false;
}

// Earlier memberships must not pass for these.
static bool is_membership(const char *name)
{
    struct span rest = span_of(name);
    return span_take(&rest, "p_background") ||
           ((span_take(&rest, "p_stream") || span_take(&rest, "p_cloud")) && is_digit(*rest.start));
}

static bool is_appended(const struct catalogue *catalogue, int place)
{
    return place >= (int)COUNT_OF(catalogue->has_own) || !catalogue->has_own[place];
}

// The catalogue's own, and those of the places. Returns its first row.
static const char *put_headings(FILE *stream, const struct catalogue *catalogue,
                                const char *const *place_names)
{
    const char *cell = catalogue->cells;
    for (int i = 0; i < catalogue->column_count; i++, cell = catalogue_next_cell(cell))
        put_text(stream, cell, is_membership(cell) ? "_old" : "");
    for (int place = 0; place_names[place]; place++) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s", place_names[place]);
        for (int copy = 2; has_column(catalogue, name); copy++)
            (void)snprintf(name, sizeof name, "%s_%d", place_names[place], copy);
        if (is_appended(catalogue, place))
            put_text(stream, name, "");
    }
    return cell;
}

// Returns the next row.
static const char *put_row(FILE *stream, const struct catalogue *catalogue, const char *cell,
                           struct star star)
{
    for (int i = 0; i < catalogue->column_count; i++, cell = catalogue_next_cell(cell))
        put_text(stream, cell, "");
    const double own[] = {star.l, star.b, star.r};
    for (int place = 0; place < (int)COUNT_OF(own); place++)
        if (is_appended(catalogue, place))
            fprintf(stream, "%s,", number_short(own[place]).text);
    return cell;
}

static bool are_same(struct star a, struct star b)
{
    return a.l == b.l && a.b == b.b && a.r == b.r;
}

void csv_memberships(FILE *stream, const struct workunit *workunit, const double *memberships)
{
    const struct problem *problem = &workunit->problem;
    const struct catalogue *catalogue = &workunit->catalogue;
    int width = model_component_count(&problem->model);
    struct stripe_frame frame = stripe_frame(&problem->model);
    const char *cell =
        put_headings(stream, catalogue, (const char *const[]){"l", "b", "r", "mu", "nu", NULL});
    fputs("p_background", stream);
    for (int k = 1; k < width; k++)
        fprintf(stream, ",p_stream%d", k);
    fputc('\n', stream);
    for (size_t row = 0, next = 0; row < catalogue->row_count && !ferror(stream); row++) {
        struct star star = catalogue->stars[row];
        struct stripe_angles angles = stripe_angles(&frame, galactic_direction(star.l, star.b));
        cell = put_row(stream, catalogue, cell, star);
        fprintf(stream, "%s,%s",
                number_rounded(mu_near(&problem->areas[0].mu, angles.mu), SHOWN_DIGITS).text,
                number_rounded(angles.nu, SHOWN_DIGITS).text);
        bool counts = next < problem->star_count && are_same(star, problem->stars[next]);
        for (int k = 0; k < width; k++)
            fprintf(stream, ",%s",
                    number_rounded(counts ? *memberships++ : NAN, SHOWN_DIGITS).text);
        fputc('\n', stream);
        next += counts;
    }
}

void csv_survey_memberships(FILE *stream, const struct survey_input *input, int file,
                            const struct milky_way *galaxy, const double *memberships)
{
    const struct catalogue *catalogue = &input->files[file].catalogue;
    int width = milky_way_component_count(galaxy);
    if (file == 0)
        (void)put_headings(stream, catalogue, (const char *const[]){"l", "b", "r", "file", NULL});
    for (int k = 0; file == 0 && k < width; k++)
        fprintf(stream, "p_%s%c", component_label(galaxy, k, false).text,
                k + 1 < width ? ',' : '\n');
    const char *cell = catalogue->cells;
    for (int i = 0; i < catalogue->column_count; i++)
        cell = catalogue_next_cell(cell);
    for (size_t row = 0; row < catalogue->row_count && !ferror(stream); row++) {
        cell = put_row(stream, catalogue, cell, catalogue->stars[row]);
        fprintf(stream, "%d", file + 1);
        for (int k = 0; k < width; k++)
            fprintf(stream, ",%s", number_rounded(*memberships++, SHOWN_DIGITS).text);
        fputc('\n', stream);
    }
}
