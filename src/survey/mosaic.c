#include "survey/mosaic.h"

#include <stdlib.h>
#include <string.h>

enum { SORTED_LEVEL = 7, SORTED_TILES = CUBE_FACES << 2 * SORTED_LEVEL, STARS_IN_TASK = 1 << 15 };

struct placing {
    const struct mosaic *mosaic;
    const struct population *population;
    struct placed_star *stars;
    int *numbers; // of their tiles
};

static void place_task(void *context, size_t index)
{
    const struct placing *work = context;
    for (size_t i = index * STARS_IN_TASK;
         i < work->population->star_count && i / STARS_IN_TASK == index; i++) {
        struct survey_star star = work->population->stars[i];
        struct face_point point = face_point_of(star.direction);
        work->stars[i] =
            (struct placed_star){point.x, point.y, shell_at(&work->mosaic->shells, star.depth)};
        work->numbers[i] = (int)tile_number(tile_at(point, SORTED_LEVEL));
    }
}

bool mosaic_init(struct mosaic *mosaic, struct surveyor *surveyor, int population,
                 struct starsift_error *error)
{
    const struct population *own = &surveyor->survey->populations[population];
    size_t count = own->star_count;
    *mosaic = (struct mosaic){.stars = allocate(count, sizeof *mosaic->stars, error),
                              .firsts = allocate(SORTED_TILES + 2, sizeof(size_t), error)};
    struct placing work = {mosaic, own, allocate(count, sizeof *work.stars, error),
                           allocate(count, sizeof(int), error)};
    bool placed = mosaic->stars && mosaic->firsts && work.stars && work.numbers &&
                  shells_init(&mosaic->shells, surveyor->survey, population, error) &&
                  surveyor_run(surveyor, place_task, &work, count / STARS_IN_TASK + 1, error);
    for (size_t i = 0; placed && i < count; i++)
        mosaic->firsts[work.numbers[i] + 2]++;
    for (size_t i = 0; placed && i < SORTED_TILES; i++)
        mosaic->firsts[i + 2] += mosaic->firsts[i + 1];
    for (size_t i = 0; placed && i < count; i++)
        mosaic->stars[mosaic->firsts[work.numbers[i] + 1]++] = work.stars[i];
    free(work.stars);
    free(work.numbers);
    return placed;
}

static void free_tiles(const struct mosaic *mosaic)
{
    free(mosaic->tiles.list);
    free(mosaic->caps);
    free(mosaic->records);
}

void mosaic_free(struct mosaic *mosaic)
{
    shells_free(&mosaic->shells);
    free_tiles(mosaic);
    free(mosaic->stars);
    free(mosaic->firsts);
}

void mosaic_visit(const struct mosaic *mosaic, struct tile tile,
                  void (*visit)(void *context, double x, double y, int shell), void *context)
{
    int shift = 2 * (SORTED_LEVEL - tile.level);
    size_t number = tile_number(tile), first = shift < 0 ? number >> -shift : number << shift;
    size_t end = mosaic->firsts[shift < 0 ? first + 1 : (number + 1) << shift];
    double side = 1 << tile.level;
    for (size_t i = mosaic->firsts[first]; i < end; i++) {
        double x = mosaic->stars[i].x * side - tile.x, y = mosaic->stars[i].y * side - tile.y;
        if (x >= 0 && x < 1 && y >= 0 && y < 1)
            visit(context, x, y, mosaic->stars[i].shell);
    }
}

static void spread_star(void *context, double x, double y, int shell)
{
    double(*weights)[MOSAIC_RAYS] = context, along[TILE_SIDE], across[TILE_SIDE];
    tile_basis(x, along);
    tile_basis(y, across);
    for (int j = 0; j < TILE_SIDE; j++)
        for (int i = 0; i < TILE_SIDE; i++)
            weights[shell][j * TILE_SIDE + i] += across[j] * along[i];
}

struct laying {
    const struct mosaic *old;
    struct mosaic *laid;
};

static size_t place_among_finest(struct tile tile)
{
    return tile_number(tile) << 2 * (12 - tile.level);
}

static int compare_tiles(const void *a, const void *b)
{
    size_t one = place_among_finest(*(const struct tile *)a);
    size_t other = place_among_finest(*(const struct tile *)b);
    return (one > other) - (one < other);
}

// A tile that is empty is left with a cap of no radius.
static void lay_task(void *context, size_t index)
{
    const struct laying *work = context;
    const struct mosaic *old = work->old;
    const struct shells *shells = &old->shells;
    size_t length = mosaic_tile_length(&shells->plan);
    struct tile tile = work->laid->tiles.list[index];
    double *records = work->laid->records + index * length;
    const struct tile *same = old->tiles.count ? bsearch(&tile, old->tiles.list, old->tiles.count,
                                                         sizeof tile, compare_tiles)
                                               : NULL;
    bool holds_any = same && same->level == tile.level;
    if (holds_any) {
        memcpy(records, old->records + (size_t)(same - old->tiles.list) * length,
               length * sizeof *records);
    } else {
        double weights[MAX_SHELLS][MOSAIC_RAYS] = {{0}};
        holds_any = shells_measure(shells, tile, records) != 0;
        mosaic_visit(old, tile, spread_star, weights);
        for (ptrdiff_t ray = 0, count = shells->plan.shell_count; ray < MOSAIC_RAYS; ray++)
            for (int g = 0; g < shells->count; g++) {
                records[ray * RAY_LENGTH(count) + RAY_VOLUMES + count + g] = weights[g][ray];
                holds_any |= weights[g][ray] != 0;
            }
    }
    if (holds_any)
        work->laid->caps[index] = tile_cap(tile);
}

bool mosaic_lay(struct mosaic *mosaic, struct surveyor *surveyor, const struct details *details,
                struct starsift_error *error)
{
    size_t length = mosaic_tile_length(&mosaic->shells.plan), kept = 0;
    struct mosaic laid = {
        .shells = mosaic->shells, .stars = mosaic->stars, .firsts = mosaic->firsts};
    if (tiles_cover(&laid.tiles, surveyor->survey, mosaic->shells.population, details, 0, error)) {
        laid.caps = allocate(laid.tiles.count, sizeof *laid.caps, error);
        laid.records = allocate(laid.tiles.count, length * sizeof(double), error);
    }
    if (!laid.caps || !laid.records ||
        !surveyor_run(surveyor, lay_task, &(struct laying){mosaic, &laid}, laid.tiles.count,
                      error)) {
        free_tiles(&laid);
        return false;
    }
    for (size_t i = 0; i < laid.tiles.count; i++) {
        if (laid.caps[i].radius == 0)
            continue;
        laid.tiles.list[kept] = laid.tiles.list[i];
        laid.caps[kept] = laid.caps[i];
        memmove(laid.records + kept++ * length, laid.records + i * length, length * sizeof(double));
    }
    laid.tiles.count = kept;
    free_tiles(mosaic);
    *mosaic = laid;
    return true;
}

bool mosaic_is_adequate(const struct mosaic *mosaic, const struct details *details)
{
    for (size_t i = 0; i < mosaic->tiles.count; i++)
        if (!details_allow(details, mosaic->caps[i], TILE_ADEQUATE))
            return false;
    return true;
}
