#include "fit/search_checkpoint.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "model/fingerprint.h"

// Changes whenever the same seed would give other climbs.
enum { SEARCH_VERSION = 1 };

// A fingerprint leaves out the bounds, so they and the start are given to it as sets.
static struct checkpoint_name name_of(const struct search *search, const struct settings *settings)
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

    double tolerance = settings->tolerance > 0 ? settings->tolerance : DEFAULT_TOLERANCE;
    uint64_t tolerance_bits;
    memcpy(&tolerance_bits, &tolerance, sizeof tolerance_bits);
    struct checkpoint_name name;
    (void)snprintf(name.text, sizeof name.text, "%s-fit%d-%s-%zu-%" PRIu64 "-%016" PRIx64,
                   fingerprint_of(search->space.problem, &described).hex, SEARCH_VERSION,
                   start_names[!search->uses_start], search->scout_count, search->seed,
                   tolerance_bits);
    return name;
}

// Finalists are worth keeping only if they were chosen from all the scouts.
static size_t lasting_finalists(const struct search *search)
{
    bool scouted = climbs_finished(search->scouts, search->scout_count) == search->scout_count;
    return scouted ? search->finalist_count : 0;
}

static size_t lasting_count(const struct search *search)
{
    return climbs_finished(search->scouts, search->scout_count) +
           climbs_finished(search->finalists, lasting_finalists(search));
}

// Scouts come first, then finalists.
static struct climb *climb_numbered(struct search *search, size_t number)
{
    size_t scouts = search->scout_count;
    return number < scouts ? &search->scouts[number] : &search->finalists[number - scouts];
}

enum { NUMBER, EVALUATIONS, FITNESS, SET };

static void write_climbs(struct archive *archive, const void *state)
{
    const struct search_checkpoint *checkpoint = state;
    struct search *search = checkpoint->search;
    const struct bundle *bundle = search->space.bundle;
    archive_write_field(archive, "parameters", bundle->free_count);
    archive_write_field(archive, "climbs", (long)lasting_count(search));
    size_t end = search->scout_count + lasting_finalists(search);
    for (size_t number = 0; number < end; number++) {
        const struct climb *climb = climb_numbered(search, number);
        double row[SET + MAX_PARAMETERS] = {(double)number, climb->evaluations, climb->fitness};
        extract_set(bundle, &climb->parameters, row + SET);
        if (climb->finished)
            archive_transfer(archive, row, SET + bundle->free_count);
    }
}

static bool read_climb(struct archive *archive, struct search *search)
{
    const struct bundle *bundle = search->space.bundle;
    double row[SET + MAX_PARAMETERS];
    archive_transfer(archive, row, SET + bundle->free_count);
    for (int i = 0; i < SET + bundle->free_count; i++)
        if (!isfinite(row[i]))
            return false;
    if (row[NUMBER] < 0 || row[NUMBER] >= (double)(search->scout_count + MAX_FINALISTS) ||
        row[EVALUATIONS] < 1 || row[EVALUATIONS] > INT_MAX)
        return false;
    *climb_numbered(search, (size_t)row[NUMBER]) =
        (struct climb){.parameters = parameters_of_set(bundle, row + SET),
                       .fitness = row[FITNESS],
                       .evaluations = (int)row[EVALUATIONS],
                       .finished = true};
    return true;
}

static const char *read_climbs(struct archive *archive, void *state)
{
    struct search *search = state;
    long parameters = archive_read_field(archive, "parameters");
    long count = archive_read_field(archive, "climbs");
    bool fits = parameters == search->space.bundle->free_count && count >= 0 &&
                (size_t)count <= search->scout_count + MAX_FINALISTS;
    for (long i = 0; fits && i < count; i++)
        fits = read_climb(archive, search);
    if (fits && archive_is_at_end(archive))
        return NULL;
    memset(search->scouts, 0, search->scout_count * sizeof *search->scouts);
    memset(search->finalists, 0, sizeof search->finalists);
    return "it does not fit the search";
}

void search_checkpoint_open(struct search_checkpoint *checkpoint, struct search *search,
                            const struct settings *settings, const struct warnings *warnings)
{
    *checkpoint = (struct search_checkpoint){.search = search, .warnings = warnings};
    if (!settings->checkpoint_directory)
        return;
    checkpoint->place =
        (struct checkpoint_place){settings->checkpoint_directory, name_of(search, settings)};
    checkpoint->may_save = true;
    if (settings->ignore_checkpoint ||
        !archive_load(&checkpoint->place, read_climbs, search, warnings))
        return;
    search_choose_finalists(search);
    checkpoint->saved_count = lasting_count(search);
}

bool search_checkpoint_is_behind(const struct search_checkpoint *checkpoint)
{
    return checkpoint->may_save && lasting_count(checkpoint->search) > checkpoint->saved_count;
}

void search_checkpoint_save(struct search_checkpoint *checkpoint)
{
    if (!search_checkpoint_is_behind(checkpoint))
        return;
    struct starsift_error error;
    bool saved = archive_save(&checkpoint->place, write_climbs, checkpoint, &error);
    if (saved)
        checkpoint->saved_count = lasting_count(checkpoint->search);
    else if (!checkpoint->save_failed)
        warn(checkpoint->warnings, "no checkpoint was written: %s", error.message);
    checkpoint->save_failed = !saved;
}

void search_checkpoint_remove(const struct search_checkpoint *checkpoint)
{
    if (checkpoint->place.directory)
        archive_remove(&checkpoint->place, checkpoint->warnings);
}
