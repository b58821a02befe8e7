#include "fit/search_checkpoint.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "model/fingerprint.h"

// Changes with the layout. Climbs that an older program began can always go on.
enum { SEARCH_VERSION = 2 };

// A fingerprint leaves out the bounds, so they and the start are given to it as sets.
static struct fingerprint fingerprint_with_bounds(const struct search *search)
{
    struct bundle described = *search->space.bundle;
    double rows[3 * MAX_PARAMETERS], *row = rows;
    for (int i = 0; i < described.free_count; i++) {
        int index = described.free_index[i];
        *row++ = search->start.values[index];
        *row++ = search->space.bounds[index].low;
        *row++ = search->space.bounds[index].high;
    }
    described.sets = rows;
    described.set_count = 3;
    return fingerprint_of(search->space.problem, &described);
}

static struct checkpoint_place place_of(const struct search *search,
                                        const struct settings *settings,
                                        const struct fingerprint *fingerprint, int version,
                                        int starts)
{
    double tolerance = settings->tolerance > 0 ? settings->tolerance : DEFAULT_TOLERANCE;
    uint64_t tolerance_bits;
    memcpy(&tolerance_bits, &tolerance, sizeof tolerance_bits);
    struct checkpoint_place place = {.directory = settings->checkpoint_directory};
    (void)snprintf(place.name.text, sizeof place.name.text,
                   "%s-fit%d-%s-%d-%" PRIu64 "-%016" PRIx64, fingerprint->hex, version,
                   start_names[!search->uses_start], starts, search->seed, tolerance_bits);
    return place;
}

static bool transfer_optimum(struct archive *archive, const struct space *space,
                             struct optimum *optimum)
{
    return archive_transfer_count(archive, &optimum->stage, STAGE_EXACT) &&
           archive_transfer_count(archive, &optimum->is_due, 1) &&
           archive_transfer_count(archive, &optimum->starts, INT_MAX) &&
           archive_transfer_count(archive, &optimum->fresh_starts, INT_MAX) &&
           flaw_transfer(&optimum->flaw, space, archive) &&
           archive_transfer_finite(archive, optimum->fitness, STAGE_COUNT) &&
           archive_transfer_finite(archive, optimum->shares, STAGE_EXACT) &&
           archive_transfer_finite(archive, &optimum->pressure, 1) &&
           space_transfer(space, archive, &optimum->parameters);
}

static bool transfer_search(struct archive *archive, struct search *search)
{
    enum { IS_CLOSING = 1, PAUSES = 2 };
    const int most_starts = INT_MAX / 2;
    int flags = IS_CLOSING * search->is_closing + PAUSES * search->pauses;
    bool fits = archive_transfer_count(archive, &search->starts, most_starts) &&
                archive_transfer_count(archive, &search->fresh_starts, most_starts) &&
                archive_transfer_count(archive, &search->last_gain, most_starts) &&
                archive_transfer_count(archive, &flags, IS_CLOSING + PAUSES) &&
                archive_transfer_count(archive, &search->stage, STAGE_EXACT) &&
                archive_transfer_finite(archive, search->evaluations, STAGE_COUNT);
    search->is_closing = flags & IS_CLOSING;
    search->pauses = flags & PAUSES;
    for (int i = 0; fits && i < search->optima.count; i++)
        fits = transfer_optimum(archive, &search->space, &search->optima.list[i]);
    for (int i = 0; fits && i < search->climb_count; i++)
        fits = climb_transfer(&search->climbs[i], &search->space, archive) &&
               (search->stage == STAGE_COARSE ||
                archive_transfer_count(archive, &search->owners[i], search->optima.count - 1));
    return fits;
}

static bool transfer_trail(struct archive *archive, struct search *search)
{
    return trail_transfer(&search->trail, &search->space, search->starts,
                          search->stage == STAGE_COARSE ? search->climb_count : 0, archive);
}

static void write_search(struct archive *archive, const void *state)
{
    struct search *search = ((const struct search_checkpoint *)state)->search;
    archive_write_field(archive, "parameters", search->space.bundle->free_count);
    archive_write_field(archive, "evaluations", (long)search_evaluations(search)); // for people
    archive_write_field(archive, "optima", search->optima.count);
    archive_write_field(archive, "climbs", search->climb_count);
    (void)transfer_search(archive, search);
    if (!search->trail.is_lost && transfer_trail(archive, search))
        (void)archive_transfer_count(archive, &(int){CLIMB_VERSION}, INT_MAX);
}

static const char *read_search(struct archive *archive, void *state)
{
    struct search *search = state;
    long parameters = archive_read_field(archive, "parameters");
    (void)archive_read_field(archive, "evaluations");
    long optima = archive_read_field(archive, "optima");
    long climbs = archive_read_field(archive, "climbs");
    struct starsift_error error;
    if (parameters == search->space.bundle->free_count && optima >= 0 && optima <= MAX_OPTIMA &&
        climbs >= 0 && climbs <= MAX_CLIMBS && search_reserve_climbs(search, (int)climbs, &error)) {
        search->optima.count = (int)optima;
        search->climb_count = (int)climbs;
        int version = 0; // of the trail's climbs. Nobody could retrace a mixture.
        bool fits =
            transfer_search(archive, search) &&
            (archive_is_at_end(archive) || transfer_trail(archive, search)) &&
            (archive_is_at_end(archive) || archive_transfer_count(archive, &version, INT_MAX));
        search->trail.is_lost = version != CLIMB_VERSION;
        if (fits && archive_is_at_end(archive))
            return NULL;
    }
    search_clear(search);
    return "it does not fit the search";
}

// Keeps the climbs in order of fitness.
static void keep_if_high(struct search_checkpoint *checkpoint, const struct old_climb *climb)
{
    int room = (int)COUNT_OF(checkpoint->old_climbs), place = checkpoint->old_count;
    checkpoint->old_count += checkpoint->old_count < room;
    for (; place > 0 && checkpoint->old_climbs[place - 1].fitness < climb->fitness; place--)
        if (place < room)
            checkpoint->old_climbs[place] = checkpoint->old_climbs[place - 1];
    if (place < room)
        checkpoint->old_climbs[place] = *climb;
}

struct old_reading {
    struct search_checkpoint *checkpoint;
    int scouts;
};

// Its scouts saw a sample of the stars, so their fitnesses cannot be held against the finalists'.
static const char *read_version_1(struct archive *archive, void *state)
{
    enum { NUMBER, EVALUATIONS, FITNESS, FIELDS };
    const struct old_reading *reading = state;
    struct search_checkpoint *checkpoint = reading->checkpoint;
    const struct space *space = &checkpoint->search->space;
    bool fits = archive_read_field(archive, "parameters") == space->bundle->free_count;
    long count = archive_read_field(archive, "climbs");
    fits &= count >= 0 && count <= reading->scouts + (long)COUNT_OF(checkpoint->old_climbs);
    for (long i = 0; fits && i < count; i++) {
        double fields[FIELDS];
        struct old_climb climb = {0};
        fits = archive_transfer_finite(archive, fields, FIELDS) &&
               space_transfer(space, archive, &climb.parameters);
        bool is_scout = fields[NUMBER] < reading->scouts;
        climb.fitness = fields[FITNESS] + (is_scout ? FAILED_FITNESS : 0);
        checkpoint->old_starts += is_scout;
        if (fields[FITNESS] != FAILED_FITNESS)
            keep_if_high(checkpoint, &climb);
    }
    if (fits && archive_is_at_end(archive))
        return NULL;
    checkpoint->old_count = checkpoint->old_starts = 0;
    return "it does not fit the search";
}

bool search_checkpoint_open(struct search_checkpoint *checkpoint, struct search *search,
                            const struct settings *settings, const struct warnings *warnings)
{
    *checkpoint = (struct search_checkpoint){.search = search, .warnings = warnings};
    if (!settings->checkpoint_directory)
        return false;
    struct fingerprint fingerprint = fingerprint_with_bounds(search);
    checkpoint->place = place_of(search, settings, &fingerprint, SEARCH_VERSION,
                                 search->has_rounds ? search->wanted_starts : -1);
    checkpoint->may_save = true;
    int streams = search->space.problem->model.stream_count, wanted = search->wanted_starts;
    int old_starts[VERSION_1_NAMES] = {wanted ? wanted : streams ? 20 * streams : 8, 0};
    checkpoint->old_place_count = search->uses_start && wanted <= 1 ? 2 : 1;
    for (int i = 0; i < checkpoint->old_place_count; i++)
        checkpoint->old_places[i] = place_of(search, settings, &fingerprint, 1, old_starts[i]);
    if (settings->ignore_checkpoint)
        return false;
    if (archive_load(&checkpoint->place, read_search, search, warnings)) {
        checkpoint->saved_evaluations = search_evaluations(search);
        return true;
    }
    for (int i = 0; i < checkpoint->old_place_count && !checkpoint->has_old; i++)
        checkpoint->has_old =
            archive_load(&checkpoint->old_places[i], read_version_1,
                         &(struct old_reading){checkpoint, old_starts[i]}, warnings);
    return false;
}

bool search_checkpoint_is_behind(const struct search_checkpoint *checkpoint)
{
    return checkpoint->may_save &&
           search_evaluations(checkpoint->search) > checkpoint->saved_evaluations;
}

void search_checkpoint_save(struct search_checkpoint *checkpoint)
{
    if (!search_checkpoint_is_behind(checkpoint))
        return;
    struct starsift_error error;
    bool saved = archive_save(&checkpoint->place, write_search, checkpoint, &error);
    if (saved)
        checkpoint->saved_evaluations = search_evaluations(checkpoint->search);
    else if (!checkpoint->save_failed)
        warn(checkpoint->warnings, "no checkpoint was written: %s", error.message);
    checkpoint->save_failed = !saved;
}

void search_checkpoint_remove(const struct search_checkpoint *checkpoint)
{
    if (!checkpoint->place.directory)
        return;
    archive_remove(&checkpoint->place, checkpoint->warnings);
    for (int i = 0; i < checkpoint->old_place_count; i++)
        archive_remove(&checkpoint->old_places[i], checkpoint->warnings);
}
