#include <math.h>

#include "tests/unit/test_input_support.h"

// With enough stars to fill the hash's buffers several times.
static void load_sample(struct loaded *loaded, struct scratch *scratch)
{
    char stars[16384] = "";
    for (size_t i = 1, used = 0; i <= 500; i++, used = strlen(stars))
        snprintf(stars + used, sizeof stars - used, "214.5 33.75 %zu\n", i);
    struct workunit_source source = parameters(scratch, LUA_WORKUNIT "modfit = true");
    source.star_path = scratch_write(scratch, "stars", stars);
    source.star_choice = STARS_ALL;
    load(loaded, source);
}

// Checkpoints and result files store fingerprints, so this value must never change.
static const char frozen[] = "74def3e9f5c9747dc7b6d178a8008f77";

static bool is_frozen(const struct workunit *workunit)
{
    struct fingerprint fingerprint = fingerprint_of(&workunit->problem, &workunit->bundle);
    return strcmp(fingerprint.hex, frozen) == 0;
}

static void the_encoding_is_frozen(void **state)
{
    struct loaded loaded;
    load_sample(&loaded, *state);
    struct fingerprint fingerprint =
        fingerprint_of(&loaded.workunit.problem, &loaded.workunit.bundle);
    assert_string_equal(fingerprint.hex, frozen);
    workunit_free(&loaded.workunit);
}

static void the_last_bit_of_any_value_counts(void **state)
{
    struct loaded loaded;
    load_sample(&loaded, *state);
    struct workunit *workunit = &loaded.workunit;
    struct area *area = workunit->problem.areas;
    double *values[] = {
        &workunit->bundle.start.background.epsilon,
        &workunit->bundle.start.streams[0].sigma,
        &area->magnitude.min,
        &area->mu.max,
        &area->nu.min,
        &workunit->bundle.sets[7],
        &workunit->problem.stars[0].l,
        &workunit->problem.stars[250].b,
        &workunit->problem.stars[499].r,
    };
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        double kept = *values[i];
        *values[i] = nextafter(kept, INFINITY);
        assert_false(is_frozen(workunit));
        *values[i] = kept;
    }
    assert_true(is_frozen(workunit));
    workunit_free(workunit);
}

static void every_switch_and_count_counts(void **state)
{
    struct loaded loaded;
    load_sample(&loaded, *state);
    enum { CHANGE_COUNT = 13 };
    struct workunit *changed = calloc(CHANGE_COUNT, sizeof *changed);
    assert_non_null(changed);
    for (int i = 0; i < CHANGE_COUNT; i++)
        changed[i] = loaded.workunit;
    changed[0].problem.model.variant = MODEL_CLASSIC;
    changed[1].problem.model.modfit = false;
    changed[2].problem.model.broken_power_law = true;
    changed[3].problem.model.aux_term = true;
    changed[4].problem.model.sgr_coordinates = true;
    changed[5].problem.model.wedge++;
    changed[6].problem.model.convolve++;
    changed[7].problem.model.stream_count++;
    changed[8].problem.areas[0].nu.steps++;
    changed[9].problem.area_count++;
    changed[10].bundle.free_index[1]++;
    changed[11].problem.star_count--;
    changed[12].problem.model.halo = 1;
    for (int i = 0; i < CHANGE_COUNT; i++)
        assert_false(is_frozen(&changed[i]));
    free(changed);
    workunit_free(&loaded.workunit);
}

static void bounds_labels_unused_slots_and_the_sign_of_zero_do_not(void **state)
{
    struct loaded loaded;
    load_sample(&loaded, *state);
    struct workunit other = loaded.workunit;
    char name[] = "search";
    other.bundle.min.background.q = 0.3;
    other.search.name = other.star_path = name;
    other.bundle.start.streams[1].mu = 1;
    other.problem.areas[1].mu.steps = 1;
    other.bundle.start.background.aux_a = -0.0;
    assert_true(is_frozen(&other));
    workunit_free(&loaded.workunit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_encoding_is_frozen),
        scratch_test(the_last_bit_of_any_value_counts),
        scratch_test(every_switch_and_count_counts),
        scratch_test(bounds_labels_unused_slots_and_the_sign_of_zero_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
