// Star tables: which columns give a star's place, and in what units.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "input/fits.h"
#include "input/readers.h"
#include "input/table.h"
#include "model/coordinates.h"

// Each longitude is followed by its latitude.
enum role {
    ROLE_L,
    ROLE_B,
    ROLE_RA,
    ROLE_DEC,
    ROLE_ICRS_RA,
    ROLE_ICRS_DEC,
    ROLE_R, // a distance, but in SDSS tables a magnitude
    ROLE_DISTANCE,
    ROLE_G,
    ROLE_DEREDDENED_G,
    ROLE_CHOSEN, // a name that only --columns gives a meaning
    QUALIFIED,   // added to a role after a dot, as in astropy's coord.ra
};

static const char *const role_names[ROLE_CHOSEN][5] = {
    [ROLE_L] = {"l", "glon"},
    [ROLE_B] = {"b", "glat"},
    [ROLE_RA] = {"ra", "raj2000"},
    [ROLE_DEC] = {"dec", "dedeg", "decj2000", "dej2000"},
    [ROLE_ICRS_RA] = {"raicrs"},
    [ROLE_ICRS_DEC] = {"deicrs", "decicrs"},
    [ROLE_R] = {"r"},
    [ROLE_DISTANCE] = {"dist", "distance"},
    [ROLE_G] = {"g"},
    [ROLE_DEREDDENED_G] = {"g0", "deredg"},
};

enum dimension { ANGLE, LENGTH, MAGNITUDE };

static const struct unit {
    const char *names[4];
    enum dimension dimension;
    double per_usual; // so many make a degree, a kpc or a magnitude
} units[] = {
    {{"deg", "degree", "degrees"}, ANGLE, 1},
    {{"rad", "radian", "radians"}, ANGLE, M_PI / 180},
    {{"kpc"}, LENGTH, 1},
    {{"pc"}, LENGTH, 1000},
    {{"mag", "mags"}, MAGNITUDE, 1},
};

static const double max_distance = 1e6; // kpc; far beyond any magnitude that an area may have

enum { FEWEST_TO_JUDGE = 5, FEWEST_FOR_MODULI = 20 }; // stars

// Where one of a star's three values comes from.
struct column {
    int role, index;
    const struct unit *unit; // NULL if none is stated
    struct span name;        // what --columns calls it, if it gives no number
    bool may_be_unnamed;     // it gave only the quantity
    bool names_frame;        // as raj2000 does
};

struct layout {
    struct column columns[3]; // longitude, latitude, and distance or magnitude
    bool is_chosen;           // by --columns
    int band_column;          // an `r` beside the g that is used, or NO_COLUMN
    size_t odd_colours;       // rows where that cannot be a magnitude
};

static enum dimension dimension_of(int role)
{
    return role % QUALIFIED < ROLE_R ? ANGLE : role % QUALIFIED < ROLE_G ? LENGTH : MAGNITUDE;
}

static const struct unit *unit_named(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (field_is_among(name, units[i].names))
            return &units[i];
    return NULL;
}

// A unit may follow the name, as in "RA (deg)" or "r_kpc".
static int plain_role(struct span name, const struct unit **unit)
{
    struct bare_name key = bare_name(name);
    for (int role = 0; role < ROLE_CHOSEN; role++) {
        for (const char *const *known = role_names[role]; *known; known++) {
            struct span rest = span_of(key.text);
            if (!span_take(&rest, *known))
                continue;
            *unit = unit_named(rest);
            if (span_is_empty(rest) || (*unit && (*unit)->dimension == dimension_of(role)))
                return role;
        }
    }
    *unit = NULL;
    return NO_COLUMN;
}

static int star_role(const void *context, struct span name)
{
    const struct layout *layout = context;
    const struct unit *unit;
    int role = plain_role(name, &unit);
    if (role != NO_COLUMN)
        return role;
    for (int i = 0; layout->is_chosen && i < 3; i++)
        if (layout->columns[i].index == NO_COLUMN && spans_match(name, layout->columns[i].name))
            return ROLE_CHOSEN;
    role = plain_role((struct span){span_find(name, '.'), name.end}, &unit);
    return role != NO_COLUMN && (role <= ROLE_DEC || role == ROLE_DISTANCE) ? QUALIFIED + role
                                                                            : NO_COLUMN;
}

static bool names_frame(struct span name)
{
    struct bare_name key = bare_name(name);
    return strstr(key.text, "2000") || strstr(key.text, "icrs");
}

// QUANTITY[=COLUMN][:UNIT]. Returns which of a star's values it gives, or -1.
static int parse_column(struct span entry, struct column *column)
{
    struct span unit = {span_find(entry, ':'), entry.end};
    entry.end = unit.start;
    struct span quantity = {entry.start, span_find(entry, '=')}, name = {quantity.end, entry.end};
    *column = (struct column){.index = NO_COLUMN, .may_be_unnamed = !span_take(&name, "=")};
    column->role = plain_role(quantity, &column->unit);
    column->name = span_trimmed(column->may_be_unnamed ? quantity : name);
    column->names_frame = names_frame(quantity);
    double number;
    if (span_has_only(column->name, DIGITS)) {
        if (!span_number(column->name, '.', &number) || number < 1 || number > MAX_COLUMNS)
            return -1;
        column->index = (int)number - 1;
    }
    if (column->role == NO_COLUMN ||
        (!span_is_empty(unit) && (!(column->unit = unit_named(unit)) ||
                                  column->unit->dimension != dimension_of(column->role))))
        return -1;
    return column->role < ROLE_R ? column->role % 2 : 2;
}

// The entries may come in any order, which is that of the columns if the table names none.
static bool parse_columns(struct layout *layout, int places[3], struct span list)
{
    unsigned given = 0;
    for (int place = 0; place < 3; place++) {
        struct span entry = {list.start, span_find(list, ',')};
        list.start = entry.end;
        struct column column;
        int which = parse_column(entry, &column);
        if (which < 0 || span_take(&list, ",") != (place < 2))
            return false;
        layout->columns[which] = column;
        places[which] = place;
        given |= 1U << which;
    }
    return given == 7 && (layout->columns[0].role == ROLE_L) == (layout->columns[1].role == ROLE_B);
}

// By its very name, or else by what the name means.
static bool find_chosen(const struct table *table, struct column *column, int place,
                        struct starsift_error *error)
{
    const struct fields *header = &table->header;
    if (column->index != NO_COLUMN)
        return column->index < table->column_count ||
               fail_at(error, table_next_place(table),
                       "--columns names column %d, but there are %d", column->index + 1,
                       table->column_count);
    if (header->count == 0) {
        column->index = place;
        return (column->may_be_unnamed && table->column_count == 3) ||
               fail_at(error, table_next_place(table),
                       "no header names these %d columns, so give their numbers, as in --columns "
                       "l=2,b=3,r=5",
                       table->column_count);
    }
    int exact = 0, alike = 0;
    for (int i = 0; i < header->count; i++) {
        struct span name = header->items[i];
        if (!spans_match(name, column->name))
            continue;
        bool is_exact = memcmp(name.start, column->name.start, span_length(name)) == 0;
        column->index = is_exact || exact == 0 ? i : column->index;
        exact += is_exact;
        alike++;
    }
    if (alike == 0 && column->may_be_unnamed &&
        !table_find(table, column->role, &column->index, error))
        return false;
    return (column->index != NO_COLUMN && (exact == 1 || alike < 2)) ||
           fail_at(error, table->header_place,
                   "the header has %s column %.*s; give --columns another name or a number",
                   alike ? "more than one" : "no", QUOTED(column->name));
}

// The first of these roles that the table has; for angles, with the next role too.
static bool find_first(const struct table *table, const int *roles, struct column *columns,
                       int count, struct starsift_error *error)
{
    for (; *roles != NO_COLUMN; roles++) {
        int found = 0;
        for (int i = 0; i < count; i++) {
            columns[i].role = *roles + i;
            if (!table_find(table, columns[i].role, &columns[i].index, error))
                return false;
            found += columns[i].index != NO_COLUMN;
        }
        if (found == count)
            return true;
    }
    columns->index = NO_COLUMN;
    return true;
}

// The unit that the file states for a column; NULL if it states none, or an unknown one.
static const struct unit *stated_unit(const struct table *table, int index)
{
    const struct unit *unit = unit_named(table->units[index]);
    if (unit || index >= table->header.count)
        return unit;
    struct span name = table->header.items[index], last = span_of("");
    if (plain_role(name, &unit) != NO_COLUMN)
        return unit;
    for (struct span word; !span_is_empty(word = span_take_word(&name));)
        last = word;
    return unit_named(last);
}

static bool find_named(const struct table *table, struct layout *layout,
                       struct starsift_error *error)
{
    static const int angles[] = {
        ROLE_L, ROLE_RA, ROLE_ICRS_RA, QUALIFIED + ROLE_L, QUALIFIED + ROLE_RA, NO_COLUMN};
    static const int magnitudes[] = {ROLE_DEREDDENED_G, ROLE_G, NO_COLUMN};
    struct column *columns = layout->columns, g = {0};
    int r, distance;
    if (!find_first(table, angles, columns, 2, error) ||
        !find_first(table, magnitudes, &g, 1, error) || !table_find(table, ROLE_R, &r, error) ||
        !table_find(table, ROLE_DISTANCE, &distance, error) ||
        (distance == NO_COLUMN && r == NO_COLUMN && g.index == NO_COLUMN &&
         !table_find(table, QUALIFIED + ROLE_DISTANCE, &distance, error)))
        return false;
    if (columns->index == NO_COLUMN)
        return fail_at(
            error, table->header_place,
            "the header needs columns l and b, or ra and dec; or name them with --columns");

    const struct span *names = table->header.items;
    const struct unit *unit = r == NO_COLUMN ? NULL : stated_unit(table, r);
    bool r_gives_way = r != NO_COLUMN && (!is_alphanumeric(*names[r].start) || // VizieR's _r
                                          (unit && unit->dimension == MAGNITUDE));
    if (r != NO_COLUMN && !r_gives_way && !unit && g.index != NO_COLUMN)
        layout->band_column = r;
    if (layout->band_column != NO_COLUMN ||
        (r_gives_way && (distance != NO_COLUMN || g.index != NO_COLUMN)))
        r = NO_COLUMN;
    int first = distance != NO_COLUMN ? distance : r;
    int second = g.index != NO_COLUMN ? g.index : distance != NO_COLUMN ? r : NO_COLUMN;
    if (first != NO_COLUMN && second != NO_COLUMN)
        return fail_at(error, table->header_place,
                       "both %.*s and %.*s could give the distances; choose with --columns "
                       "\"%s,r=%.*s\" or \"%s,%s=%.*s\"",
                       QUOTED(names[first]), QUOTED(names[second]),
                       columns->role % QUALIFIED == ROLE_L ? "l,b" : "ra,dec", QUOTED(names[first]),
                       columns->role % QUALIFIED == ROLE_L ? "l,b" : "ra,dec",
                       second == g.index ? "g" : "r", QUOTED(names[second]));
    columns[2] = first != NO_COLUMN ? (struct column){.role = ROLE_R, .index = first} : g;
    return columns[2].index != NO_COLUMN || fail_at(error, table->header_place,
                                                    "the header needs a column r (distance) or g "
                                                    "(magnitude); or name it with --columns");
}

static bool find_unnamed(const struct table *table, struct layout *layout,
                         struct starsift_error *error)
{
    static const int usual[] = {ROLE_L, ROLE_B, ROLE_R};
    if (table->column_count != 3)
        return fail_at(error, table_next_place(table),
                       "expected 3 columns (l, b, r) or a header that names them, but found %d; "
                       "--columns can number them, as in l=2,b=3,r=5",
                       table->column_count);
    int known = 0, unusual = 0;
    for (int i = 0; i < 3; i++) {
        layout->columns[i] = (struct column){.role = usual[i], .index = i};
        const struct unit *unit = NULL;
        int role = table->remark.count ? plain_role(table->remark.items[i], &unit) : NO_COLUMN;
        known += role != NO_COLUMN;
        unusual += (role == ROLE_DISTANCE ? ROLE_R : role) != usual[i];
        layout->columns[i].unit = unit;
    }
    return known < 3 || unusual == 0 ||
           fail_at(error, table->header_place,
                   "this line may or may not name the columns; give their order with --columns, "
                   "as in l,b,r");
}

// A unit given with --columns wins over the file's.
static bool settle_unit(const struct table *table, struct column *column,
                        struct starsift_error *error)
{
    static const char *const expected[] = {"deg or rad", "kpc or pc", "mag"};
    if (column->unit)
        return true;
    column->unit = stated_unit(table, column->index);
    struct span stated = table->units[column->index];
    bool is_stated = stated.start && *bare_name(stated).text;
    if ((!is_stated || unit_named(stated)) &&
        (!column->unit || column->unit->dimension == dimension_of(column->role)))
        return true;
    stated = is_stated ? stated : span_of(column->unit->names[0]);
    return fail_at(error, table->header_place.line ? table->header_place : table_next_place(table),
                   "column %d is in %.*s, where %s is needed; --columns can say what it holds",
                   column->index + 1, QUOTED(stated), expected[dimension_of(column->role)]);
}

// FK4 lies under a degree from J2000, so the stars would still seem to be the stripe's. ECSV gives
// an equinox as a Julian date.
static bool check_frame(const struct table *table, struct starsift_error *error)
{
    struct text heading = table->heading;
    bool awaits_year = false;
    for (struct span line; text_next_line(&heading, &line);) {
        struct span word, before = span_of("");
        for (; !span_is_empty(word = span_take_word(&line)); before = word) {
            struct span year = word, frame = word;
            (void)(span_take(&year, "J") || span_take(&year, "B"));
            bool is_equinox = awaits_year && span_length(year) >= 4 && is_digit(*year.start);
            bool is_frame = span_is(before, "frame") && *before.end == ':';
            if (span_take(&frame, "fk4") || span_is(word, "B1950") ||
                (is_equinox && !span_take(&year, "2000") && !span_take(&year, "2451545")) ||
                (is_frame &&
                 !field_is_among(word, (const char *const[]){"icrs", "fk5", "j2000", "galactic",
                                                             "equatorial", NULL})))
                return fail_at(error, table->is_binary ? table->header_place : heading.place,
                               "%.*s suggests that ra and dec are not J2000 or ICRS; convert them, "
                               "or if they are, give --columns raj2000=NAME,dej2000=NAME,...",
                               QUOTED(word));
            awaits_year =
                span_is(word, "equinox") || (awaits_year && !is_equinox && !span_is(word, "frame"));
        }
    }
    return true;
}

static bool find_layout(const struct table *table, struct layout *layout, const int places[3],
                        struct starsift_error *error)
{
    struct column *columns = layout->columns;
    if (!layout->is_chosen &&
        !(table->header.count ? find_named : find_unnamed)(table, layout, error))
        return false;
    for (int i = 0; i < 3; i++)
        if ((layout->is_chosen && !find_chosen(table, &columns[i], places[i], error)) ||
            !settle_unit(table, &columns[i], error))
            return false;
    for (int i = 0; i < 3; i++)
        if (columns[i].index == columns[(i + 1) % 3].index)
            return fail_at(error, table_next_place(table), "--columns names column %d twice",
                           columns[i].index + 1);
    static const char *const extinctions[] = {"extinctiong", "extg", "ag", "ebv", NULL};
    bool may_be_reddened = !layout->is_chosen && columns[2].role == ROLE_G;
    if (may_be_reddened && fields_count_words(&table->header, extinctions) > 0)
        return fail_at(error, table->header_place,
                       "the table gives the extinction, so g may still include it; add a column g0 "
                       "without it, or name g with --columns");
    bool is_in_doubt =
        columns->role % QUALIFIED == ROLE_RA && !columns->names_frame &&
        !(table->header.count > 0 && names_frame(table->header.items[columns->index]));
    return !is_in_doubt || check_frame(table, error);
}

static bool make_star(double values[3], const struct column columns[3], struct place place,
                      struct star *star, struct starsift_error *error)
{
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
        r = distance_of_magnitude(r);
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

static bool read_rows(struct problem *problem, struct table *table, struct layout *layout,
                      struct starsift_error *error)
{
    const struct column *columns = layout->columns;
    const int indices[] = {columns[0].index, columns[1].index, columns[2].index};
    size_t capacity = 0;
    for (; table_has_row(table); problem->star_count++) {
        double values[3];
        if ((problem->star_count == capacity &&
             !RESERVE(problem->stars, capacity, capacity + 1, error)) ||
            !table_read_row(table, indices, 3, values, error) ||
            !make_star(values, columns, table->text.place, &problem->stars[problem->star_count],
                       error))
            return false;
        if (layout->band_column != NO_COLUMN)
            layout->odd_colours +=
                is_odd_colour(values[2], table_number(table, layout->band_column));
    }
    return table_check_count(table, problem->star_count, error);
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
    return make_star(values, layout->columns, nowhere, star, error);
}

static bool check_size(const struct starsift_table *given, struct place place,
                       struct starsift_error *error)
{
    return (given->row_count > 0 || fail_at(error, place, "holds no stars")) &&
           (given->row_count <= MAX_STARS ||
            fail_at(error, place, "more than %d stars, which is the limit", MAX_STARS));
}

static bool take_rows(struct problem *problem, const struct starsift_table *given,
                      struct layout *layout, struct place place, struct starsift_error *error)
{
    for (int i = 0; i < 3; i++) {
        const struct starsift_column *column = &given->columns[layout->columns[i].index];
        if (!column->values)
            return fail_at(error, place, "column %d (%.*s) does not hold one number a row",
                           layout->columns[i].index + 1, QUOTED(span_of(column->name)));
    }
    problem->stars = allocate(given->row_count, sizeof *problem->stars, error);
    for (size_t row = 0; problem->stars && row < given->row_count; row++)
        if (!take_row(given, layout, row, &problem->stars[problem->star_count++], error))
            return fail_at(error, place, "row %zu%s", row + 1, error->message);
    return problem->stars != NULL;
}

static bool nearly_all_lie_in(const struct problem *problem, double lowest, double highest)
{
    size_t count = 0;
    for (size_t i = 0; i < problem->star_count; i++)
        count += problem->stars[i].r >= lowest && problem->stars[i].r <= highest;
    return count >= problem->star_count - problem->star_count / 10;
}

// Taken as kpc, these would lie in the area and go unnoticed. True distances spread wider: even a
// thin stream's have a sigma of 0.6 mag. A shallow area can hold them in, so there only its own
// magnitudes are suspect.
static bool check_not_magnitudes(const struct problem *problem, const struct column *column,
                                 const char *path, struct starsift_error *error)
{
    if (column->unit || dimension_of(column->role) != LENGTH ||
        problem->star_count < FEWEST_TO_JUDGE)
        return true;
    struct axis range = problem->areas[0].magnitude;
    bool is_deep = range.max - range.min >= 3;
    bool may_be_moduli = is_deep && problem->star_count >= FEWEST_FOR_MODULI;
    if (is_deep)
        range = (struct axis){.min = 14, .max = 25}; // of SDSS stars
    if (!nearly_all_lie_in(problem, range.min, range.max)) {
        range = (struct axis){.min = 11, .max = 19}; // the distance moduli of turnoff stars
        if (!may_be_moduli || !nearly_all_lie_in(problem, range.min, range.max))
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
    struct problem *problem;
    const char *path;
    const struct warnings *warnings;
    struct table_kind kind;
    struct layout asked, layout; // before and after the table was seen
    int places[3];
    struct table *table;
};

// Takes the table over. It may be NULL, after a failure.
static bool begin_table(struct reading *reading, struct table *table, struct starsift_error *error)
{
    table_close(reading->table);
    reading->table = table;
    reading->layout = reading->asked;
    return table && find_layout(table, &reading->layout, reading->places, error);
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
    if (layout->odd_colours > reading->problem->star_count / 4)
        return fail_at(
            error, reading->table->header_place,
            "r is too far from %.*s to be a magnitude, so both could give the distances; "
            "choose with --columns, as in l,b,r or l,b,g",
            QUOTED(*name));
    if (!check_not_magnitudes(reading->problem, &layout->columns[2], reading->path, error))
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
    return take_rows(reading->problem, given, &reading->layout, (struct place){reading->path, 0},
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
           read_rows(reading->problem, table, &reading->layout, error) &&
           review_stars(reading, error);
}

bool stars_read(struct workunit *workunit, const struct workunit_source *source,
                const struct warnings *warnings, struct starsift_error *error)
{
    struct reading reading = {
        &workunit->problem, workunit->star_path, warnings,
        .kind = {star_role, &reading.asked, QUALIFIED, "stars", MAX_STARS, 3,
                 .other_mend = ", or number the columns with --columns"},
        .asked = {.is_chosen = workunit->columns != NULL, .band_column = NO_COLUMN}};
    const struct column *columns = reading.asked.columns;
    if (workunit->columns &&
        !parse_columns(&reading.asked, reading.places, span_of(workunit->columns)))
        return fail(
            error, source->columns ? STARSIFT_BAD_CALL : STARSIFT_BAD_INPUT,
            "%s%scolumns is \"%s\"; it must give l and b, or ra and dec, and r or g, each as "
            "QUANTITY[=COLUMN][:UNIT], as in l=GLON,b=2,r=Dist:pc",
            source->columns ? "" : source->parameter_path, source->columns ? "--" : ": ",
            workunit->columns);
    if (workunit->columns && columns[0].index != NO_COLUMN && columns[1].index != NO_COLUMN)
        reading.kind.numbered_column = columns[2].index + 1;
    const struct starsift_table *given = source->star_table;
    bool read = given
                    ? begin_columns(&reading, given, error) && read_columns(&reading, given, error)
                    : read_file(&reading, source->star_bytes, error);
    table_close(reading.table);
    return read;
}
