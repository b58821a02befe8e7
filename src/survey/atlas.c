#include "survey/atlas.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "survey/integral.h"

enum { COARSEST_CELLS = 3, FINEST_CELLS = 9 }; // levels

// The finest with some stars in a cell, and with few enough cells to draw.
static int choose_level(double stars, double steradians)
{
    const double most_cells = 8000, least_stars = 8;
    double cells = fmin(most_cells, stars / least_stars) * 4 * PI / steradians; // in the whole sky
    return (int)interval_clamp((struct interval){COARSEST_CELLS, FINEST_CELLS},
                               log2(cells / CUBE_FACES) / 2);
}

// Coarse tiles are measured first, or a map of a small field would get fine cells all over the sky.
static bool lay_cells(struct atlas *atlas, struct surveyor *surveyor, struct starsift_error *error)
{
    enum { MEASURED_LEVEL = 2 };
    const struct shells *shells = atlas->shells;
    const struct survey *survey = shells->survey;
    struct tiles coarse = {0};
    bool laid = tiles_cover(&coarse, survey, shells->population, NULL, MEASURED_LEVEL, error);
    double steradians = 0, *own = laid ? tiles_measure(&coarse, 0, surveyor, shells, error) : NULL;
    size_t observed = 0;
    for (size_t i = 0; own && i < coarse.count; i++) {
        steradians += own[i];
        if (own[i] != 0 || tile_dwarfs_a_field(survey, tile_cap(coarse.list[i])))
            coarse.list[observed++] = coarse.list[i];
    }
    laid = own && (observed > 0 || fail(error, STARSIFT_BAD_INPUT, "the footprint is empty"));
    int level =
        choose_level((double)survey->populations[shells->population].star_count, steradians);
    for (size_t i = 0; laid && i < observed; i++)
        laid = tiles_add(&atlas->cells, survey, shells->population, coarse.list[i], NULL, level,
                         error);
    free(own);
    free(coarse.list);
    return laid;
}

struct charting {
    struct atlas *atlas;
    const struct mosaic *mosaic;
    struct integrand integrand;
    struct details details;
    atomic_bool has_failed;
};

static void count_star(void *counts, double x, double y, int shell)
{
    (void)x, (void)y;
    ((double *)counts)[shell]++;
}

static void cell_task(void *context, size_t cell)
{
    struct charting *work = context;
    const struct atlas *atlas = work->atlas;
    const struct shells *shells = atlas->shells;
    struct tiles tiles = {0};
    struct starsift_error error;
    if (!tiles_add(&tiles, shells->survey, shells->population, atlas->cells.list[cell],
                   &work->details, 0, &error))
        work->has_failed = true;
    for (size_t i = 0; i < tiles.count; i++) {
        double records[MAX_TILE_LENGTH],
            steradians = shells_measure(shells, tiles.list[i], records);
        if (steradians == 0)
            continue;
        atlas->steradians[cell] += steradians;
        integrand_count(&work->integrand, records, EVERY_COMPONENT,
                        atlas_counts(atlas, cell, LAYER_EXPECTED));
        integrand_count(&work->integrand, records, 0, atlas_counts(atlas, cell, LAYER_BACKGROUND));
    }
    mosaic_visit(work->mosaic, atlas->cells.list[cell], count_star,
                 atlas_counts(atlas, cell, LAYER_FOUND));
    free(tiles.list);
}

static void scale_to_stars(const struct atlas *atlas)
{
    double found = 0, expected = 0;
    int count = atlas->shells->count;
    for (size_t cell = 0; cell < atlas->cells.count; cell++) {
        found += atlas_sum(atlas, cell, LAYER_FOUND, 0, count);
        expected += atlas_sum(atlas, cell, LAYER_EXPECTED, 0, count);
    }
    for (size_t cell = 0; cell < atlas->cells.count; cell++)
        for (enum atlas_layer layer = LAYER_EXPECTED; layer < LAYER_COUNT; layer++)
            for (int g = 0; g < count; g++)
                atlas_counts(atlas, cell, layer)[g] *= found / expected;
}

bool atlas_init(struct atlas *atlas, struct surveyor *surveyor, const struct mosaic *mosaic,
                const struct milky_way *galaxy, struct starsift_error *error)
{
    const struct shells *shells = &mosaic->shells;
    *atlas = (struct atlas){.shells = shells};
    if (!lay_cells(atlas, surveyor, error))
        return false;
    size_t count = atlas->cells.count;
    atlas->steradians = allocate(count, sizeof(double), error);
    atlas->counts = allocate(count * LAYER_COUNT, (size_t)shells->count * sizeof(double), error);
    double constants[MAX_GALACTIC_CONSTANTS];
    milky_way_constants(galaxy, constants);
    struct charting work = {
        atlas, mosaic, .integrand = {surveyor_kernels(surveyor), &galaxy->plan, constants, shells}};
    bool done = atlas->steradians && atlas->counts &&
                details_add(&work.details, shells->survey, galaxy, error) &&
                surveyor_run(surveyor, cell_task, &work, count, error) &&
                (!work.has_failed || fail(error, STARSIFT_OUT_OF_MEMORY, "out of memory"));
    if (done)
        scale_to_stars(atlas);
    free(work.details.list);
    return done;
}

void atlas_free(struct atlas *atlas)
{
    free(atlas->cells.list);
    free(atlas->steradians);
    free(atlas->counts);
}

// Given the stars in a cell, those in its parts are multinomial, and owe nothing to other scales.
// Parts that expect too few stars for a chi-square are left out.
struct multinomial {
    int parts;
    double found, expected, squares;
};

static void add_part(struct multinomial *whole, double found, double expected)
{
    const double least_stars = 5;
    if (expected < least_stars)
        return;
    whole->parts++;
    whole->found += found;
    whole->expected += expected;
    whole->squares += found * found / expected;
}

static void end_whole(struct multinomial *whole, struct scale_test *test)
{
    if (whole->parts > 1 && whole->found > 0) {
        test->chi_square += whole->squares * whole->expected / whole->found - whole->found;
        test->degrees += whole->parts - 1;
    }
    *whole = (struct multinomial){0};
}

static size_t ancestor(const struct atlas *atlas, size_t cell, int level)
{
    if (cell == atlas->cells.count)
        return SIZE_MAX;
    return tile_number(atlas->cells.list[cell]) >> 2 * (atlas->cells.list[cell].level - level);
}

void atlas_add_deviates(const struct atlas *atlas, struct goodness *sums)
{
    enum { SLICES = 8, FIRST_LEVEL = 2 };
    int shells = atlas->shells->count;
    for (int level = FIRST_LEVEL; atlas->cells.count && level <= atlas->cells.list->level;
         level++) {
        struct scale_test *test = &sums->scales[level - FIRST_LEVEL];
        struct multinomial whole = {0};
        test->cell_size = cell_degrees(level);
        if (sums->scale_count <= level - FIRST_LEVEL)
            sums->scale_count++;
        for (int slice = 0; slice < SLICES; slice++) {
            int first = slice * shells / SLICES, end = (slice + 1) * shells / SLICES;
            double found = 0, expected = 0;
            for (size_t cell = 0; cell < atlas->cells.count; cell++) {
                found += atlas_sum(atlas, cell, LAYER_FOUND, first, end);
                expected += atlas_sum(atlas, cell, LAYER_EXPECTED, first, end);
                if (ancestor(atlas, cell, level) == ancestor(atlas, cell + 1, level))
                    continue;
                add_part(&whole, found, expected);
                found = expected = 0;
                if (level > FIRST_LEVEL &&
                    ancestor(atlas, cell, level - 1) != ancestor(atlas, cell + 1, level - 1))
                    end_whole(&whole, test);
            }
        }
        end_whole(&whole, test);
    }
}
