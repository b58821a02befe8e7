// The checkpoints of a run and of a fit.
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "fit/search_checkpoint.h"
#include "run/checkpoint.h"
#include "tests/fuzz/fuzz.h"

#define FINGERPRINT "0123456789abcdef0123456789abcdef" // the frozen sample's

enum { CHECKSUM_BYTES = 8, SETS = 4, SCOUTS = 3 };

typedef bool checkpoint_loader(const struct warnings *warnings);

// A file that is no use earns a warning, and is kept.
static bool offer(struct span content, const char *key, checkpoint_loader *load)
{
    char path[FILENAME_MAX], set_aside[FILENAME_MAX];
    snprintf(path, sizeof path, "%s.checkpoint", key);
    snprintf(set_aside, sizeof set_aside, "%s.damaged", key);
    put_file(path, content);
    int warning_count = 0;
    struct warnings warnings = checked_warnings(&warning_count);
    bool loaded = load(&warnings);
    require(warning_count == (loaded ? 0 : 1));
    require(unlink(path) == 0 || (!loaded && unlink(set_aside) == 0));
    return loaded;
}

// With our key on its second line, and a checksum that holds.
static bool offer_mended(struct span input, const char *key, checkpoint_loader *load)
{
    const char *first_end = span_find(input, '\n');
    struct span rest = {first_end + (first_end < input.end), input.end};
    rest.start = span_find(rest, '\n');
    if (span_length(rest) < CHECKSUM_BYTES)
        return false;

    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    require(stream);
    fwrite(input.start, 1, (size_t)(first_end - input.start), stream);
    fprintf(stream, "\nkey %s", key);
    fwrite(rest.start, 1, span_length(rest), stream);
    require(fclose(stream) == 0);
    char *end = bytes + size - CHECKSUM_BYTES;
    uint64_t checksum = checksum_of((struct span){bytes, end});
    for (int i = 0; i < CHECKSUM_BYTES; i++)
        end[i] = (char)(checksum >> 8 * i);
    bool loaded = offer((struct span){bytes, bytes + size}, key, load);
    free(bytes);
    return loaded;
}

static bool offer_both(struct span input, const char *key, checkpoint_loader *load)
{
    bool loaded = offer(input, key, load);
    return offer_mended(input, key, load) || loaded;
}

static void require_position(const struct grid_position *position, const struct workunit *workunit)
{
    require(position->area >= 0 && position->area <= workunit->problem.area_count);
    require(position->r_step >= 0 && position->ray >= 0);
    const struct area *area = &workunit->problem.areas[position->area];
    require(position->r_step == 0 || position->r_step < area->magnitude.steps);
    require(position->ray == 0 || position->ray < area->mu.steps * area->nu.steps);
}

static bool load_run(const struct warnings *warnings)
{
    static const struct workunit workunit = {
        .problem.model.stream_count = 1,
        .bundle.set_count = SETS,
        .problem.area_count = 2,
        .problem.areas = {{.magnitude.steps = 70, .mu.steps = 80, .nu.steps = 32},
                          {.magnitude.steps = 7, .mu.steps = 8, .nu.steps = 4}},
    };
    const struct checkpoint_key key = {".", {FINGERPRINT}, METHOD_GRID, PRECISION_DOUBLE, 0};
    struct run_state state = {0};
    struct starsift_error error;
    require(results_init(&state.finished, model_component_count(&workunit.problem.model), SETS,
                         &error));
    bool loaded = checkpoint_load(&key, &workunit.problem, &state, warnings);

    const struct grid_position *position = &state.position;
    require_position(position, &workunit);
    require(state.finished.count <= (loaded ? SETS : 0));
    if (!loaded || state.finished.count == SETS)
        require(position->area == 0 && position->r_step == 0 && position->ray == 0);
    for (size_t set = 0; set < state.finished.count; set++)
        require(isfinite(results_at(&state.finished, set).fitness));
    results_free(&state.finished);
    return loaded;
}

bool fuzz_run_checkpoint(struct span input)
{
    return offer_both(input, FINGERPRINT "-grid-double-0000000000000000", load_run);
}

struct resumed_fit {
    struct search search;
    struct search_checkpoint checkpoint;
};

static bool resume_fit(struct resumed_fit *fit, const struct warnings *warnings)
{
    const struct workunit *workunit = plain_workunit();
    *fit = (struct resumed_fit){.search = {.uses_start = true,
                                           .start = workunit->bundle.start,
                                           .has_rounds = true,
                                           .wanted_starts = SCOUTS}};
    struct starsift_error error;
    require(space_init(&fit->search.space, &workunit->problem, &workunit->bundle, NULL, &error));
    return search_checkpoint_open(&fit->checkpoint, &fit->search,
                                  &(struct settings){.checkpoint_directory = "."}, warnings);
}

static bool load_fit(const struct warnings *warnings)
{
    static struct resumed_fit fit;
    bool loaded = resume_fit(&fit, warnings);
    const struct search *search = &fit.search;
    require(loaded || search->optima.count + search->climb_count + search->starts == 0);
    for (int i = 0; i < search->optima.count; i++)
        require_finite(search->optima.list[i].parameters.values, MAX_PARAMETERS);
    for (int i = 0; i < search->climb_count; i++) {
        require_finite(search->climbs[i].parameters.values, MAX_PARAMETERS);
        require(search->stage == STAGE_COARSE || search->owners[i] < search->optima.count);
    }
    for (int i = 0; i < fit.checkpoint.old_count; i++)
        require_finite(fit.checkpoint.old_climbs[i].parameters.values, MAX_PARAMETERS);
    require(!search_checkpoint_is_behind(&fit.checkpoint));
    search_free(&fit.search);
    return loaded || fit.checkpoint.has_old;
}

bool fuzz_fit_checkpoint(struct span input)
{
    static struct resumed_fit fresh;
    (void)resume_fit(&fresh, &(struct warnings){0});
    bool is_current = offer_both(input, fresh.checkpoint.place.name.text, load_fit);
    return offer_both(input, fresh.checkpoint.old_places[0].name.text, load_fit) || is_current;
}
