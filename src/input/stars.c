// Stars from a table, whatever its form.
#include <math.h>
#include <stdlib.h>

#include "input/fits.h"
#include "input/readers.h"
#include "input/star_layout.h"
#include "model/coordinates.h"

static const double max_distance = 1e6; // kpc; far beyond any magnitude that an area may have

enum { FEWEST_TO_JUDGE = 5, FEWEST_FOR_MODULI = 20 }; // stars

static bool make_star(double values[3], const struct layout *layout, struct place place,
                      struct star *star, struct starsift_error *error)
{
    const struct column *columns = layout->columns;
    for (int i = 0; i < 3; i++)
        if (columns[i].unit)
            values[i] /= columns[i].unit->per_usual;
    double longitude = values[0], latitude = values[1], r = values[2];
    bool is_equatorial = columns->role % QUALIFIED != ROLE_L;
    if (fabs(longitude) > MAX_LONGITUDE)
        return fail_at(error, place, "%s is %.10g; it must be from -%d to %d degrees",
                       is_equatorial ? "ra" : "l", longitude, MAX_LONGITUDE, MAX_LONGITUDE);
    if (fabs(latitude) > MAX_LATITUDE)
        return fail_at(error, place, "%s is %.10g; it must be from -%d to %d degrees",
                       is_equatorial ? "dec" : "b", latitude, MAX_LATITUDE, MAX_LATITUDE);
    if (dimension_of(columns[2].role) == MAGNITUDE) {
        if (r < 0 || r > MAX_MAGNITUDE)
            return fail_at(error, place, "g is %.10g; it must be from 0 to %d", r, MAX_MAGNITUDE);
        r = distance_of_magnitude(r + layout->brightness);
    }
    if (r <= 0 || r > max_distance)
        return fail_at(error, place, "r is %.10g; it must be above 0 and at most %.0f kpc", r,
                       max_distance);
    *star = is_equatorial ? star_at(equatorial_direction(longitude, latitude), r)
                          : (struct star){longitude, latitude, r};
    return true;
}

// Whether an `r` is too far from g to be another band's magnitude.
static bool is_odd_colour(double g, double r)
{
    const double reddest = 3; // g - r; that of a turnoff star is below 0.5
    return fabs(g - r) > reddest;
}

static bool read_rows(struct star_list *list, struct table *table, struct layout *layout,
                      struct catalogue *catalogue, struct starsift_error *error)
{
    const struct column *columns = layout->columns;
    const int indices[] = {columns[0].index, columns[1].index, columns[2].index};
    size_t capacity = 0;
    if (catalogue)
        layout_name_columns(layout, table, catalogue);
    for (; table_has_row(table); list->count++) {
        double values[3];
        if ((list->count == capacity && !RESERVE(list->stars, capacity, capacity + 1, error)) ||
            !table_read_row(table, indices, 3, values, error) ||
            !make_star(values, layout, table->text.place, &list->stars[list->count], error))
            return false;
        if (layout->band_column != NO_COLUMN)
            layout->odd_colours +=
                is_odd_colour(values[2], table_number(table, layout->band_column));
        if (catalogue)
            table_copy_row(table, catalogue);
    }
    return table_check_count(table, list->count, error);
}

static bool take_row(const struct starsift_table *given, struct layout *layout, size_t row,
                     struct star *star, struct starsift_error *error)
{
    const struct place nowhere = {"", 0};
    double values[3];
    for (int i = 0; i < 3; i++) {
        const struct starsift_column *column = &given->columns[layout->columns[i].index];
        values[i] = column->values[row];
        if (!isfinite(values[i]))
            return fail_at(error, nowhere, "column %d (%.*s) is %s; leave the row out",
                           layout->columns[i].index + 1, QUOTED(span_of(column->name)),
                           isnan(values[i]) ? "masked or NaN" : "infinite");
    }
    if (layout->band_column != NO_COLUMN && given->columns[layout->band_column].values)
        layout->odd_colours +=
            is_odd_colour(values[2], given->columns[layout->band_column].values[row]);
    return make_star(values, layout, nowhere, star, error);
}

static bool check_size(const struct starsift_table *given, struct place place,
                       struct starsift_error *error)
{
    return (given->row_count > 0 || fail_at(error, place, "holds no stars")) &&
           (given->row_count <= MAX_STARS ||
            fail_at(error, place, "more than %d stars, which is the limit", MAX_STARS));
}

static bool take_rows(struct star_list *list, const struct starsift_table *given,
                      struct layout *layout, struct place place, struct starsift_error *error)
{
    for (int i = 0; i < 3; i++) {
        const struct starsift_column *column = &given->columns[layout->columns[i].index];
        if (!column->values)
            return fail_at(error, place, "column %d (%.*s) does not hold one number a row",
                           layout->columns[i].index + 1, QUOTED(span_of(column->name)));
    }
    list->stars = allocate(given->row_count, sizeof *list->stars, error);
    for (size_t row = 0; list->stars && row < given->row_count; row++)
        if (!take_row(given, layout, row, &list->stars[list->count++], error))
            return fail_at(error, place, "row %zu%s", row + 1, error->message);
    return list->stars != NULL;
}

static bool nearly_all_lie_in(const struct star_list *list, double lowest, double highest)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += list->stars[i].r >= lowest && list->stars[i].r <= highest;
    return count >= list->count - list->count / 10;
}

// Taken as kpc, these would lie in the area and go unnoticed. True distances spread wider: even a
// thin stream's have a sigma of 0.6 mag. A shallow area can hold them in, so there only its own
// magnitudes are suspect.
static bool check_not_magnitudes(const struct star_list *list, const struct column *column,
                                 struct axis range, const char *path, struct starsift_error *error)
{
    if (column->unit || range.min == range.max || dimension_of(column->role) != LENGTH ||
        list->count < FEWEST_TO_JUDGE)
        return true;
    bool is_deep = range.max - range.min >= 3;
    bool may_be_moduli = is_deep && list->count >= FEWEST_FOR_MODULI;
    if (is_deep)
        range = (struct axis){.min = 14, .max = 25}; // of SDSS stars
    if (!nearly_all_lie_in(list, range.min, range.max)) {
        range = (struct axis){.min = 11, .max = 19}; // the distance moduli of turnoff stars
        if (!may_be_moduli || !nearly_all_lie_in(list, range.min, range.max))
            return true;
    }
    return fail_at(error, (struct place){path, 0},
                   "nearly all of column %d lies between %g and %g, as magnitudes would and "
                   "distances would not; say which it holds with --columns, as in l,b,g=%d or "
                   "l,b,r=%d:kpc",
                   column->index + 1, range.min, range.max, column->index + 1, column->index + 1);
}

// One reading of a workunit's stars, whatever their form.
struct reading {
    struct star_list *list;
    const char *path;
    struct axis magnitudes;
    const struct warnings *warnings;
    struct table_kind kind;
    struct layout asked, layout; // before and after the table was seen
    int places[3];
    struct table *table;
    struct catalogue *catalogue; // may be NULL
};

// Takes the table over. It may be NULL, after a failure.
static bool begin_table(struct reading *reading, struct table *table, struct starsift_error *error)
{
    table_close(reading->table);
    reading->table = table;
    reading->layout = reading->asked;
    if (!table || !layout_find(table, &reading->layout, reading->places, error))
        return false;
    const struct column *column = &reading->layout.columns[2];
    return dimension_of(column->role) != MAGNITUDE || !isnan(reading->layout.brightness) ||
           fail_at(error, table->header_place,
                   "column %d holds magnitudes, but the tracer has no absolute magnitude",
                   column->index + 1);
}

static bool begin_columns(struct reading *reading, const struct starsift_table *given,
                          struct starsift_error *error)
{
    return begin_table(reading, table_of_columns(reading->path, given, &reading->kind, error),
                       error) &&
           check_size(given, (struct place){reading->path, 0}, error);
}

static bool review_stars(const struct reading *reading, struct starsift_error *error)
{
    const struct layout *layout = &reading->layout;
    const struct span *name = &reading->table->header.items[layout->columns[2].index];
    if (layout->odd_colours > reading->list->count / 4)
        return fail_at(
            error, reading->table->header_place,
            "r is too far from %.*s to be a magnitude, so both could give the distances; "
            "choose with --columns, as in l,b,r or l,b,g",
            QUOTED(*name));
    if (!check_not_magnitudes(reading->list, &layout->columns[2], reading->magnitudes,
                              reading->path, error))
        return false;
    if (!layout->is_chosen && layout->columns[2].role == ROLE_G)
        warn(reading->warnings,
             "%s: distances come from column %.*s, taken as a dereddened g magnitude",
             reading->path, QUOTED(*name));
    return true;
}

static bool read_columns(struct reading *reading, const struct starsift_table *given,
                         struct starsift_error *error)
{
    return take_rows(reading->list, given, &reading->layout, (struct place){reading->path, 0},
                     error) &&
           review_stars(reading, error);
}

#ifdef WITH_FITS
// The one table that has stars. Without any, the fault is that of the table with the most rows.
static int find_star_part(struct reading *reading, struct fits *fits, struct starsift_error *error)
{
    struct place place = {reading->path, 0};
    int found = 0, largest = 0;
    size_t most_rows = 0;
    for (int part = 1; part <= fits_part_count(fits); part++) {
        const struct starsift_table *given = fits_table(fits, part, error);
        if (!given)
            return 0;
        if (given->column_count > 0 && given->row_count >= most_rows) {
            largest = part;
            most_rows = given->row_count;
        }
        if (!begin_columns(reading, given, error))
            continue;
        if (found)
            return fail_at(
                error, place,
                "extensions %d and %d are both tables of stars; save one alone, or join them",
                found - 1, part - 1);
        found = part;
    }
    if (!largest)
        error_set_at(error, place, "is a FITS file that holds no table; is it an image?");
    return found ? found : largest;
}

static bool read_fits(struct reading *reading, struct file_content content,
                      struct starsift_error *error)
{
    struct fits *fits = fits_open(reading->path, &content, error);
    int part = fits ? find_star_part(reading, fits, error) : 0;
    const struct starsift_table *given = part ? fits_table(fits, part, error) : NULL;
    bool read = given && begin_columns(reading, given, error);
    const struct layout *layout = &reading->layout;
    for (int i = 0; i < 3; i++)
        read = read && fits_read_column(fits, layout->columns[i].index, error);
    read =
        read &&
        (layout->band_column == NO_COLUMN || fits_read_column(fits, layout->band_column, error)) &&
        read_columns(reading, given, error);
    if (read && reading->catalogue) {
        layout_name_columns(layout, reading->table, reading->catalogue);
        read = fits_fill_catalogue(fits, reading->catalogue, error);
    }
    fits_close(fits);
    free(content.bytes);
    return read;
}
#endif

static bool read_file(struct reading *reading, struct span bytes, struct starsift_error *error)
{
    struct file_content content;
    if (!table_load(&content, reading->path, bytes, error))
        return false;
#ifdef WITH_FITS
    if (content_starts_with(&content, "SIMPLE  ="))
        return read_fits(reading, content, error);
#endif
    struct table *table =
        table_open(reading->path, content, &reading->kind, reading->warnings, error);
    return begin_table(reading, table, error) &&
           read_rows(reading->list, table, &reading->layout, reading->catalogue, error) &&
           review_stars(reading, error);
}

bool stars_read(struct star_list *list, const struct star_source *source,
                const struct warnings *warnings, struct starsift_error *error)
{
    struct reading reading = {list,
                              source->path,
                              source->magnitudes,
                              warnings,
                              .kind = {layout_role_of, &reading.asked, QUALIFIED, "stars",
                                       MAX_STARS, 3,
                                       .other_mend = ", or number the columns with --columns",
                                       .is_copied = source->catalogue != NULL},
                              .catalogue = source->catalogue,
                              .asked = {.is_chosen = source->columns != NULL,
                                        .band_column = NO_COLUMN,
                                        .brightness = source->brightness}};
    const struct column *columns = reading.asked.columns;
    const char *origin = source->columns_origin;
    if (source->columns && !layout_parse(&reading.asked, reading.places, span_of(source->columns)))
        return fail(
            error, origin ? STARSIFT_BAD_INPUT : STARSIFT_BAD_CALL,
            "%s%scolumns is \"%s\"; it must give l and b, or ra and dec, and r or g, each as "
            "QUANTITY[=COLUMN][:UNIT], as in l=GLON,b=2,r=Dist:pc",
            origin ? origin : "", origin ? ": " : "--", source->columns);
    if (source->columns && columns[0].index != NO_COLUMN && columns[1].index != NO_COLUMN)
        reading.kind.numbered_column = columns[2].index + 1;
    const struct starsift_table *given = source->table;
    bool read = given
                    ? begin_columns(&reading, given, error) && read_columns(&reading, given, error)
                    : read_file(&reading, source->bytes, error);
    table_close(reading.table);
    return read && (!source->catalogue ||
                    catalogue_finish(source->catalogue, list->stars, list->count, error));
}
