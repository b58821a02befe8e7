#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"
#include "run/checkpoint.h"
#include "tests/support/scratch.h"

#define FINGERPRINT "0123456789abcdef0123456789abcdef"
#define NAME FINGERPRINT "-grid-double-0000000000000000"
#define NEWEST NAME ".checkpoint"
#define PREVIOUS NAME ".previous"
#define SET_ASIDE NAME ".damaged"

enum { COMPONENTS = 2, SETS = 100000, CHECKSUM_BYTES = 8, NOT_FOUND = -1 };

static const char sample_path[] = "tests/samples/version-1.checkpoint";

static const struct problem problem = {
    .model.stream_count = COMPONENTS - 1,
    .area_count = 2,
    .areas = {{.magnitude.steps = 70, .mu.steps = 80, .nu.steps = 32},
              {.magnitude.steps = 7, .mu.steps = 8, .nu.steps = 4}},
};

static struct checkpoint_key key_in(const struct scratch *scratch)
{
    return (struct checkpoint_key){
        scratch_folder(scratch), {FINGERPRINT}, METHOD_GRID, PRECISION_DOUBLE, 0};
}

static struct run_state fresh_state(void)
{
    struct run_state state = {0};
    struct starsift_error error;
    assert_true(results_init(&state.finished, COMPONENTS, SETS, &error));
    return state;
}

// With two sets, this is what the frozen sample holds.
static struct run_state state_after(int sets)
{
    struct run_state state = fresh_state();
    state.position = (struct grid_position){1, 3, 17, {{0.1, -0x1p-60}, {0x1p-1074, -0.0}}};
    for (int set = 0; set < sets; set++)
        results_append(
            &state.finished,
            &(struct set_result){
                -2.5 - set, 1e-11, 2e10, {1.0 / 3, INFINITY}, .likelihoods = {NAN, -INFINITY}});
    return state;
}

static void save_and_free(const struct checkpoint_key *key, struct run_state state)
{
    struct starsift_error error;
    if (!checkpoint_save(key, &state, &error))
        fail_msg("%s", error.message);
    results_free(&state.finished);
}

static void keep_warning(void *kept, const char *message)
{
    error_set(kept, STARSIFT_OK, "%s", message);
}

// Checks that a load gives state_after(sets) bit for bit, and that it ends with this warning.
static void assert_loads(const struct checkpoint_key *key, int sets, const char *warning)
{
    struct starsift_error kept = {.message = "no warning"};
    struct run_state loaded = fresh_state();
    bool found = checkpoint_load(key, &problem, &loaded, &(struct warnings){keep_warning, &kept});
    assert_contains(kept.message, warning);
    assert_int_equal(found, sets != NOT_FOUND);

    struct run_state wanted = found ? state_after(sets) : fresh_state();
    assert_int_equal(loaded.position.area, wanted.position.area);
    assert_int_equal(loaded.position.r_step, wanted.position.r_step);
    assert_int_equal(loaded.position.ray, wanted.position.ray);
    assert_memory_equal(loaded.position.sums, wanted.position.sums, sizeof wanted.position.sums);
    assert_int_equal(loaded.finished.count, wanted.finished.count);
    for (size_t set = 0; set < wanted.finished.count; set++) {
        struct set_result ours = results_at(&loaded.finished, set);
        struct set_result theirs = results_at(&wanted.finished, set);
        assert_memory_equal(&ours, &theirs, sizeof ours);
    }
    results_free(&loaded.finished);
    results_free(&wanted.finished);
}

static struct file_content read_sample(void)
{
    struct file_content sample;
    struct starsift_error error;
    if (!file_read(sample_path, SIZE_MAX, &sample, &error))
        fail_msg("%s", error.message);
    return sample;
}

// Writes the sample with a piece of its header replaced, under a checksum that holds.
static void write_edited_sample(struct scratch *scratch, const char *name, const char *old_text,
                                const char *new_text)
{
    struct file_content sample = read_sample();
    const char *found = strstr(sample.bytes, old_text);
    assert_non_null(found);
    char bytes[1024];
    size_t size = (size_t)snprintf(bytes, sizeof bytes, "%.*s%s", (int)(found - sample.bytes),
                                   sample.bytes, new_text);
    const char *rest = found + strlen(old_text);
    while (rest < sample.bytes + sample.size - CHECKSUM_BYTES)
        bytes[size++] = *rest++;
    uint64_t checksum = XXH64(bytes, size, 0);
    for (int i = 0; i < CHECKSUM_BYTES; i++)
        bytes[size++] = (char)(checksum >> 8 * i);
    scratch_write_bytes(scratch, name, bytes, size);
    free(sample.bytes);
}

static void the_frozen_sample_is_read_and_written(void **state)
{
    struct checkpoint_key key = key_in(*state);
    struct file_content sample = read_sample();
    scratch_write_bytes(*state, PREVIOUS, sample.bytes, sample.size);
    assert_loads(&key, 2, "no warning");
    save_and_free(&key, state_after(2));
    assert_memory_equal(scratch_read(*state, NEWEST), sample.bytes, sample.size + 1);
    free(sample.bytes);
}

static void a_long_bundle_comes_back_exactly(void **state)
{
    struct checkpoint_key key = key_in(*state);
    key.directory = scratch_path(*state, "not/yet/made");
    assert_loads(&key, NOT_FOUND, "no warning");
    save_and_free(&key, state_after(0));
    assert_loads(&key, 0, "no warning");
    save_and_free(&key, state_after(SETS - 1));
    assert_loads(&key, SETS - 1, "no warning");
}

static void any_damage_falls_back_on_the_previous(void **state)
{
    struct checkpoint_key key = key_in(*state);
    save_and_free(&key, state_after(1));
    save_and_free(&key, state_after(2));
    struct file_content sample = read_sample();
    for (size_t at = 0; at < sample.size; at++) {
        scratch_write_bytes(*state, NEWEST, sample.bytes, at);
        assert_loads(&key, 1, NEWEST ": the checkpoint is damaged");
        sample.bytes[at] ^= 1;
        scratch_write_bytes(*state, NEWEST, sample.bytes, sample.size);
        assert_loads(&key, 1, NEWEST ": the checkpoint is damaged");
        sample.bytes[at] ^= 1;
    }
    free(sample.bytes);
    assert_true(file_exists(scratch_path(*state, SET_ASIDE)));
    assert_loads(&key, 1, "no warning");
}

static void a_damaged_one_never_becomes_the_fallback(void **state)
{
    struct checkpoint_key key = key_in(*state);
    save_and_free(&key, state_after(1));
    save_and_free(&key, state_after(2));
    scratch_write(*state, NEWEST, "spoilt while the run goes on");
    save_and_free(&key, state_after(3));
    scratch_write(*state, NEWEST, "spoilt again");
    assert_loads(&key, 1, "damaged");
}

static void counts_that_do_not_fit_are_damage(void **state)
{
    static const char *const edits[][3] = {
        {"components 2", "components 3", "fit the workunit"},
        {"finished_sets 2", "finished_sets 100001", "fit the workunit"},
        {"finished_sets 2", "finished_sets 100000", "fit the workunit"}, // yet within a set
        {"finished_sets 2", "finished_sets 3", "length"},
        {"finished_sets 2", "finished_sets 1", "length"},
        {"area 1", "area 2", "fit the workunit"},
        {"area 1\nr_step 3\nray 17", "area 3\nr_step 0\nray 0", "fit the workunit"},
        {"r_step 3", "r_step 7", "fit the workunit"},
        {"ray 17", "ray 32", "fit the workunit"},
        {"ray 17", "ray 4294967313", "fit the workunit"},
        {"ray 17", "ray -1", "malformed"},
    };
    struct checkpoint_key key = key_in(*state);
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
        write_edited_sample(*state, NEWEST, edits[i][0], edits[i][1]);
        assert_loads(&key, NOT_FOUND, edits[i][2]);
        assert_false(file_exists(scratch_path(*state, NEWEST)));
    }
}

static void the_last_positions_fit(void **state)
{
    static const struct grid_position positions[] = {
        {.area = 1, .r_step = 6, .ray = 31}, {.area = 2}, {.area = 0}};
    struct checkpoint_key key = key_in(*state);
    for (size_t i = 0; i < sizeof positions / sizeof *positions; i++) {
        struct run_state saved = state_after(positions[i].area ? 1 : SETS), loaded = fresh_state();
        saved.position = positions[i];
        save_and_free(&key, saved);
        assert_true(checkpoint_load(&key, &problem, &loaded, &(struct warnings){0}));
        assert_int_equal(loaded.position.area, positions[i].area);
        results_free(&loaded.finished);
    }
}

static void assert_left_alone(struct scratch *scratch, const char *name, const char *reason)
{
    struct checkpoint_key key = key_in(scratch);
    const char *before = scratch_read(scratch, name);
    assert_loads(&key, NOT_FOUND, reason);
    save_and_free(&key, state_after(4));
    save_and_free(&key, state_after(5));
    assert_loads(&key, 5, strcmp(name, NEWEST) == 0 ? reason : "no warning");
    checkpoint_remove(&key, &(struct warnings){0});
    assert_string_equal(scratch_read(scratch, name), before);
    assert_int_equal(scratch_entry_count(scratch), 1);
    assert_int_equal(remove(scratch_path(scratch, name)), 0);
}

static void newer_formats_and_other_work_are_left_alone(void **state)
{
    static const char newer[] = "starsift checkpoint 2\nwho knows what";
    scratch_write(*state, NEWEST, newer);
    assert_left_alone(*state, NEWEST, "newer format");
    scratch_write(*state, PREVIOUS, newer);
    assert_left_alone(*state, PREVIOUS, "newer format");
    write_edited_sample(*state, NEWEST, "key 0", "key f");
    assert_left_alone(*state, NEWEST, "other work");

    scratch_write(*state, NEWEST, newer);
    scratch_write(*state, PREVIOUS, newer);
    struct checkpoint_key key = key_in(*state);
    struct starsift_error error;
    assert_false(checkpoint_save(&key, &(struct run_state){0}, &error));
    assert_contains(error.message, "in the way");
}

static void each_key_has_its_own_files(void **state)
{
    enum { KEYS = 5 };
    struct checkpoint_key keys[KEYS];
    for (int i = 0; i < KEYS; i++)
        keys[i] = key_in(*state);
    keys[1].fingerprint.hex[31] = '0';
    keys[2].method = METHOD_REDUCED;
    keys[3].precision = PRECISION_SINGLE;
    keys[4].tolerance = 1e-10;
    scratch_write(*state, SET_ASIDE, "");
    for (int i = 0; i < 2 * KEYS; i++)
        save_and_free(&keys[i % KEYS], state_after(i));
    for (int i = 0; i < KEYS; i++) {
        assert_loads(&keys[i], KEYS + i, "no warning");
        checkpoint_remove(&keys[i], &(struct warnings){0});
        assert_int_equal(scratch_entry_count(*state), 2 * (KEYS - 1 - i));
    }
}

static void a_writer_killed_mid_file_loses_nothing(void **state)
{
    struct checkpoint_key key = key_in(*state);
    save_and_free(&key, state_after(1));
    // The system kills the writer at this size: before the rename to PREVIOUS, and after it.
    for (rlim_t size = 100; size < 11500; size += 1000) {
        pid_t writer = fork();
        assert_true(writer >= 0);
        if (writer == 0) {
            setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, size});
            signal(SIGXFSZ, SIG_DFL);
            save_and_free(&key, state_after(200));
            _exit(0);
        }
        int status = 0;
        assert_int_equal(waitpid(writer, &status, 0), writer);
        assert_true(WIFSIGNALED(status));
        assert_loads(&key, 1, "no warning");
    }
    checkpoint_remove(&key, &(struct warnings){0});
    assert_int_equal(scratch_entry_count(*state), 0);
}

static void a_directory_that_cannot_be_made_is_an_error(void **state)
{
    struct checkpoint_key key = key_in(*state);
    key.directory = scratch_write(*state, "file", "");
    struct starsift_error error;
    assert_false(checkpoint_save(&key, &(struct run_state){0}, &error));
    assert_int_equal(error.status, STARSIFT_CANNOT_WRITE);
    assert_contains(error.message, key.directory);
    assert_loads(&key, NOT_FOUND, "no warning");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_frozen_sample_is_read_and_written),
        scratch_test(a_long_bundle_comes_back_exactly),
        scratch_test(any_damage_falls_back_on_the_previous),
        scratch_test(a_damaged_one_never_becomes_the_fallback),
        scratch_test(counts_that_do_not_fit_are_damage),
        scratch_test(the_last_positions_fit),
        scratch_test(newer_formats_and_other_work_are_left_alone),
        scratch_test(each_key_has_its_own_files),
        scratch_test(a_writer_killed_mid_file_loses_nothing),
        scratch_test(a_directory_that_cannot_be_made_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
