// What a run's checkpoint holds, and what it is called.
#include "run/checkpoint.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "run/archive.h"

enum { COMPONENTS, FINISHED_SETS, AREA, R_STEP, RAY, FIELD_COUNT };

static const char *const field_labels[FIELD_COUNT] = {"components", "finished_sets", "area",
                                                      "r_step", "ray"};

static struct checkpoint_place place_of(const struct checkpoint_key *key)
{
    uint64_t tolerance_bits = 0;
    memcpy(&tolerance_bits, &key->tolerance, sizeof tolerance_bits);
    struct checkpoint_place place = {.directory = key->directory};
    snprintf(place.name.text, sizeof place.name.text, "%s-%s-%s-%016" PRIx64, key->fingerprint.hex,
             method_names[key->method], precision_names[key->precision], tolerance_bits);
    return place;
}

static void transfer_sums(struct archive *archive, struct grid_position *position, int components)
{
    for (int k = 0; k < components; k++) {
        archive_transfer(archive, &position->sums[k].sum, 1);
        archive_transfer(archive, &position->sums[k].lost, 1);
    }
}

static void transfer_result(struct archive *archive, struct set_result *result, int components)
{
    archive_transfer(archive, &result->fitness, 1);
    archive_transfer(archive, &result->estimated_error, 1);
    archive_transfer(archive, &result->points, 1);
    archive_transfer(archive, result->integrals, components);
    archive_transfer(archive, result->likelihoods, components);
}

static void write_state(struct archive *archive, const void *context)
{
    const struct run_state *state = context;
    const struct results *finished = &state->finished;
    struct grid_position position = state->position;
    const long fields[FIELD_COUNT] = {[COMPONENTS] = finished->component_count,
                                      [FINISHED_SETS] = (long)finished->count,
                                      [AREA] = position.area,
                                      [R_STEP] = position.r_step,
                                      [RAY] = position.ray};
    for (int i = 0; i < FIELD_COUNT; i++)
        archive_write_field(archive, field_labels[i], fields[i]);

    transfer_sums(archive, &position, finished->component_count);
    for (size_t set = 0; set < finished->count; set++) {
        struct set_result result = results_at(finished, set);
        transfer_result(archive, &result, finished->component_count);
    }
}

struct reading {
    const struct problem *problem;
    struct run_state *state;
};

static bool fields_fit(const long fields[FIELD_COUNT], const struct reading *reading)
{
    const struct problem *problem = reading->problem;
    long sets_left = (long)reading->state->finished.capacity - fields[FINISHED_SETS];
    if (fields[COMPONENTS] != model_component_count(&problem->model) || sets_left < 0)
        return false;
    bool at_area_start = fields[R_STEP] == 0 && fields[RAY] == 0;
    if (sets_left == 0)
        return fields[AREA] == 0 && at_area_start;
    if (fields[AREA] >= problem->area_count)
        return fields[AREA] == problem->area_count && at_area_start;
    const struct area *area = &problem->areas[fields[AREA]];
    return fields[R_STEP] < area->magnitude.steps &&
           fields[RAY] < (long)area->mu.steps * area->nu.steps;
}

static const char *read_state(struct archive *archive, void *context)
{
    const struct reading *reading = context;
    struct run_state *state = reading->state;
    long fields[FIELD_COUNT];
    for (int i = 0; i < FIELD_COUNT; i++) {
        fields[i] = archive_read_field(archive, field_labels[i]);
        if (fields[i] < 0)
            return "its header is malformed";
    }
    if (!fields_fit(fields, reading))
        return "it does not fit the workunit";

    struct results finished = state->finished;
    struct grid_position position = {
        .area = (int)fields[AREA], .r_step = (int)fields[R_STEP], .ray = (int)fields[RAY]};
    transfer_sums(archive, &position, finished.component_count);
    for (long set = 0; set < fields[FINISHED_SETS]; set++) {
        struct set_result result = {0};
        transfer_result(archive, &result, finished.component_count);
        if (!isfinite(result.fitness))
            return "it holds a fitness that is not finite";
        results_append(&finished, &result);
    }
    if (!archive_is_at_end(archive))
        return "its length does not fit its header";
    *state = (struct run_state){finished, position};
    return NULL;
}

bool checkpoint_load(const struct checkpoint_key *key, const struct problem *problem,
                     struct run_state *state, const struct warnings *warnings)
{
    struct checkpoint_place place = place_of(key);
    return archive_load(&place, read_state, &(struct reading){problem, state}, warnings);
}

bool checkpoint_save(const struct checkpoint_key *key, const struct run_state *state,
                     struct starsift_error *error)
{
    struct checkpoint_place place = place_of(key);
    return archive_save(&place, write_state, state, error);
}

void checkpoint_remove(const struct checkpoint_key *key, const struct warnings *warnings)
{
    struct checkpoint_place place = place_of(key);
    archive_remove(&place, warnings);
}
