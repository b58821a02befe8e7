#include "input/star_layout.h"

#include <math.h>
#include <string.h>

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

static const struct unit units[] = {
    {{"deg", "degree", "degrees"}, ANGLE, 1},
    {{"rad", "radian", "radians"}, ANGLE, M_PI / 180},
    {{"kpc"}, LENGTH, 1},
    {{"pc"}, LENGTH, 1000},
    {{"mag", "mags"}, MAGNITUDE, 1},
};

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

int layout_role_of(const void *context, struct span name)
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
bool layout_parse(struct layout *layout, int places[3], struct span list)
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

static bool gives_extinction(const struct fields *names)
{
    static const char *const stems[] = {"extinction", "reddening", "ebv"};
    for (int i = 0; i < names->count; i++) {
        struct bare_name name = bare_name(names->items[i]);
        for (size_t stem = 0; stem < COUNT_OF(stems); stem++)
            if (strstr(name.text, stems[stem]))
                return true;
    }
    return fields_count_words(names, (const char *const[]){"extg", "gext", "ag", "av", NULL}) > 0;
}

bool layout_find(const struct table *table, struct layout *layout, const int places[3],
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
    bool may_be_reddened = !layout->is_chosen && columns[2].role == ROLE_G;
    if (may_be_reddened && gives_extinction(&table->header))
        return fail_at(error, table->header_place,
                       "the table gives the extinction, so g may still include it; add a column g0 "
                       "without it, or name g with --columns");
    bool is_in_doubt =
        columns->role % QUALIFIED == ROLE_RA && !columns->names_frame &&
        !(table->header.count > 0 && names_frame(table->header.items[columns->index]));
    return !is_in_doubt || check_frame(table, error);
}

static bool is_plain_quantity(const struct column *column, int which)
{
    return (!column->unit || column->unit->per_usual == 1) &&
           (which < 2 ? column->role == ROLE_L + which : dimension_of(column->role) == LENGTH);
}

void layout_name_columns(const struct layout *layout, struct table *table,
                         struct catalogue *catalogue)
{
    static const char letters[] = "lbr";
    bool has_names = table->header.count > 0;
    for (int i = 0; i < 3; i++) {
        const struct span *name = &table->header.items[layout->columns[i].index];
        catalogue->has_own[i] =
            is_plain_quantity(&layout->columns[i], i) &&
            (!has_names || (span_length(*name) == 1 && *name->start == letters[i]));
    }
    bool has_index = table->skips_first_cell && !table->has_border;
    catalogue->column_count =
        has_names ? table_copy_names(table, catalogue) : has_index + table->column_count;
    for (int index = -has_index; !has_names && index < table->column_count; index++) {
        char name[32];
        (void)snprintf(name, sizeof name, "col%d", index + 1);
        for (int i = 0; i < 3; i++)
            if (catalogue->has_own[i] && layout->columns[i].index == index)
                (void)snprintf(name, sizeof name, "%c", letters[i]);
        catalogue_append(catalogue, span_of(name));
        catalogue_end_cell(catalogue);
    }
}
