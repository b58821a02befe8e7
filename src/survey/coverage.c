// A catalogue's edge is sudden, as no Galaxy is. So what an empty part should hold is judged from
// the stars right beside it, and a typical halo gives only the trend from there.
#include "survey/coverage.h"

#include <stdlib.h>

#include "survey/atlas.h"

// An empty part counts if it should hold this share of the stars, and so many: chance empties it
// once in e^20 times.
static const double least_share = 0.02, least_stars = 20;

struct counts {
    double found, expected;
};

// A start is only a guess, which must neither hide an empty part nor make one. But without its
// disk, the thinning out of near stars would pass for an edge.
static void make_typical(struct milky_way *galaxy)
{
    galaxy->parts[0] = (struct part){
        PART_HALO, .counts = {[KEY_POWERS] = 2, [KEY_BREAKS] = 1},
        .values = {[KEY_POWERS] = {2.5, 4}, [KEY_BREAKS] = {25}, [KEY_P] = {1}, [KEY_Q] = {0.7}}};
    galaxy->softness = 1; // and so the slope changes over several times the radius
    galaxy->part_count = 1 + galaxy->plan.has_disk;
    milky_way_finish(galaxy);
}

struct cell {
    struct vector centre;
    struct counts counts; // at all distances
    size_t visitor;       // the last void that reached it, counted from 1
};

// The observed cells, and room for a search among them.
struct chart {
    const struct atlas *atlas;
    double stars;
    size_t count;
    struct cell *cells;
    size_t *members;
    double *rim_fills;
};

// Of the shells from `first` on, by `step`, as far as they lie within `width` in ln r.
static struct counts slab(const struct shells *shells, const struct counts *counts, int first,
                          int step, double width)
{
    struct counts sum = {0};
    for (int g = first; g >= 0 && g < shells->count && width > 0; g += step) {
        sum.found += counts[g].found;
        sum.expected += counts[g].expected;
        width -= shells->edges[g + 1] - shells->edges[g];
    }
    return sum;
}

// The first shell of an empty margin, towards greater distances for a step of 1; or -1.
static int find_margin(const struct shells *shells, const struct counts *counts, int step)
{
    const double width = 0.25, empty_share = 0.05; // some outliers may lie beyond
    double least = fmax(least_stars, least_share * slab(shells, counts, 0, 1, INFINITY).found);
    int first = -1;
    for (int g = step > 0 ? 0 : shells->count - 1; first < 0 && g >= 0 && g < shells->count;
         g += step) {
        struct counts before = slab(shells, counts, g - step, -step, width);
        double due = before.expected > 0 ? slab(shells, counts, g, step, width).expected *
                                               before.found / before.expected
                                         : 0;
        if (due >= least && before.found >= least &&
            slab(shells, counts, g, step, INFINITY).found <= empty_share * due)
            first = g;
    }
    return first;
}

// A cell is put down to the field at its centre.
static bool check_distances(const struct atlas *atlas, int field, struct starsift_error *error)
{
    const struct shells *shells = atlas->shells;
    struct interval depths = shells->survey->fields[field].depths;
    struct counts counts[MAX_SHELLS] = {{0}};
    for (size_t cell = 0; cell < atlas->cells.count; cell++) {
        struct vector centre = tile_direction(atlas->cells.list[cell], 0.5, 0.5);
        if (atlas->steradians[cell] == 0 || !field_covers(&shells->survey->fields[field], centre))
            continue;
        for (int g = 0; g < shells->count; g++) {
            double depth = (shells->edges[g] + shells->edges[g + 1]) / 2;
            if (depth < depths.low || depth > depths.high)
                continue;
            counts[g].found += atlas_counts(atlas, cell, LAYER_FOUND)[g];
            counts[g].expected += atlas_counts(atlas, cell, LAYER_EXPECTED)[g];
        }
    }
    for (int is_far = 0; is_far <= 1; is_far++) {
        int first = find_margin(shells, counts, is_far ? 1 : -1);
        if (first >= 0)
            return fail(error, STARSIFT_BAD_INPUT,
                        "field %d reaches %s to %.4g kpc, but its stars end suddenly near %.3g "
                        "kpc; set its distances or magnitudes to those that were observed",
                        field + 1, is_far ? "out" : "in", exp(is_far ? depths.high : depths.low),
                        exp(shells->edges[first + !is_far]));
    }
    return true;
}

static int compare_numbers(const void *a, const void *b)
{
    double one = *(const double *)a, other = *(const double *)b;
    return (one > other) - (one < other);
}

// Lists the empty cells that are joined to this one, and returns how many they are. *fill gets the
// stars for each one expected in the median cell round them, which a cluster does not raise.
static size_t trace_void(const struct chart *chart, size_t seed, double *fill)
{
    const double touching = cos(1.6 * cell_degrees(chart->atlas->cells.list->level) *
                                RADIANS_PER_DEGREE); // cells differ in size
    size_t count = 0, rim = 0;
    chart->cells[chart->members[count++] = seed].visitor = seed + 1;
    for (size_t done = 0; done < count; done++) {
        struct vector centre = chart->cells[chart->members[done]].centre;
        for (struct cell *at = chart->cells; at < chart->cells + chart->count; at++) {
            if (at->visitor == seed + 1 || vector_dot(at->centre, centre) < touching)
                continue;
            at->visitor = seed + 1;
            if (at->counts.found == 0)
                chart->members[count++] = (size_t)(at - chart->cells);
            else
                chart->rim_fills[rim++] = at->counts.found / at->counts.expected;
        }
    }
    qsort(chart->rim_fills, rim, sizeof(double), compare_numbers);
    *fill = rim > 0 ? chart->rim_fills[(rim - 1) / 2] : 1; // a field apart is held to the mean
    return count;
}

static bool check_void(const struct chart *chart, size_t seed, struct starsift_error *error)
{
    const double by_chance = 2; // stars; cells that expect no more join up into voids anyway
    double fill = 0, due = 0, surprise = 0;
    struct vector mean = {0, 0, 0};
    size_t count = trace_void(chart, seed, &fill);
    for (size_t i = 0; i < count; i++) {
        const struct cell *cell = &chart->cells[chart->members[i]];
        due += fill * cell->counts.expected;
        surprise += fmax(0, fill * cell->counts.expected - by_chance);
        mean = vector_step(mean, 1, cell->centre);
    }
    if (surprise < least_stars || due < least_share * chart->stars)
        return true;
    struct vector middle = chart->cells[seed].centre; // the mean of a ring is not in it
    for (size_t i = 0; i < count; i++)
        if (vector_dot(chart->cells[chart->members[i]].centre, mean) > vector_dot(middle, mean))
            middle = chart->cells[chart->members[i]].centre;
    struct star place = equatorial_place(middle, 1);
    return fail(error, STARSIFT_BAD_INPUT,
                "the footprint has no stars in a region round ra %.1f, dec %.1f, where about %.0f "
                "are due; cut out what was not surveyed",
                place.l, place.b, due);
}

static bool check_sky(const struct atlas *atlas, struct starsift_error *error)
{
    size_t most = atlas->cells.count;
    struct chart chart = {atlas, .cells = allocate(most, sizeof *chart.cells, error),
                          allocate(most, sizeof *chart.members, error),
                          allocate(most, sizeof *chart.rim_fills, error)};
    bool is_filled = chart.cells && chart.members && chart.rim_fills;
    for (size_t i = 0; is_filled && i < most; i++) {
        struct counts counts = {atlas_sum(atlas, i, LAYER_FOUND, 0, atlas->shells->count),
                                atlas_sum(atlas, i, LAYER_EXPECTED, 0, atlas->shells->count)};
        chart.stars += counts.found;
        if (counts.expected > 0)
            chart.cells[chart.count++] =
                (struct cell){tile_direction(atlas->cells.list[i], 0.5, 0.5), counts, 0};
    }
    for (size_t i = 0; is_filled && i < chart.count; i++)
        if (chart.cells[i].counts.found == 0 && !chart.cells[i].visitor)
            is_filled = check_void(&chart, i, error);
    free(chart.cells);
    free(chart.members);
    free(chart.rim_fills);
    return is_filled;
}

bool survey_check_coverage(struct surveyor *surveyor, const struct mosaic *mosaic,
                           struct starsift_error *error)
{
    const struct survey *survey = surveyor->survey;
    struct milky_way galaxy = survey->galaxy;
    make_typical(&galaxy);
    struct atlas atlas;
    bool is_covered = atlas_init(&atlas, surveyor, mosaic, &galaxy, error);
    for (int i = 0; is_covered && i < survey->field_count; i++)
        if (survey->fields[i].population == mosaic->shells.population)
            is_covered = check_distances(&atlas, i, error);
    is_covered = is_covered && check_sky(&atlas, error);
    atlas_free(&atlas);
    return is_covered;
}
