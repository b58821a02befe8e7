
#include "base/file.h"
#include "fit/search_checkpoint.h"
#include "tests/unit/test_input_support.h"

enum { SCOUTS = 3 };

static const char sample_path[] = "tests/samples/version-1.fit-checkpoint";

struct subject {
    struct loaded loaded;
    struct climb scouts[SCOUTS];
    struct search search;
    struct search_checkpoint checkpoint;
};

static void subject_open(struct subject *subject, struct scratch *scratch, uint64_t seed)
{
    *subject = (struct subject){.search = {.seed = seed, .scout_count = SCOUTS}};
    struct workunit_source source = parameters(scratch, LUA_WORKUNIT);
    source.star_path = scratch_write(scratch, "stars", "214.5 33.75 10\n");
    load(&subject->loaded, source);
    const struct workunit *workunit = &subject->loaded.workunit;
    struct starsift_error error;
    assert_true(
        space_init(&subject->search.space, &workunit->problem, &workunit->bundle, NULL, &error));
    subject->search.start = workunit->bundle.start;
    subject->search.scouts = subject->scouts;
    struct settings settings = {.checkpoint_directory = scratch_folder(scratch)};
    static const struct warnings discarded = {0};
    search_checkpoint_open(&subject->checkpoint, &subject->search, &settings, &discarded);
}

static void finish(struct climb *climb, const struct search *search, int number)
{
    *climb = (struct climb){search->start, -3 + number / 65536.0, 100 + number, .finished = true};
    climb->parameters.streams[0].mu = 150.125 + number;
}

// Every scout, and the second of the finalists.
static void finish_some(struct search *search)
{
    for (int i = 0; i < SCOUTS; i++)
        finish(&search->scouts[i], search, i);
    search_choose_finalists(search);
    finish(&search->finalists[1], search, 7);
}

static const char *checkpoint_file(const struct subject *subject, char name[FILENAME_MAX])
{
    snprintf(name, FILENAME_MAX, "%s.checkpoint", subject->checkpoint.place.name.text);
    return name;
}

static void the_frozen_sample_is_written_and_read(void **state)
{
    struct subject first, second;
    subject_open(&first, *state, 5);
    finish_some(&first.search);
    search_checkpoint_save(&first.checkpoint);

    char name[FILENAME_MAX];
    struct file_content written, frozen;
    struct starsift_error error;
    assert_true(
        file_read(scratch_path(*state, checkpoint_file(&first, name)), 4096, &written, &error));
    assert_true(file_read(sample_path, 4096, &frozen, &error));
    assert_int_equal(written.size, frozen.size);
    assert_memory_equal(written.bytes, frozen.bytes, frozen.size);

    subject_open(&second, *state, 5);
    assert_int_equal(climbs_finished(second.scouts, SCOUTS), SCOUTS);
    assert_int_equal(second.search.finalist_count, SCOUTS);
    assert_false(second.search.finalists[0].finished);
    const struct climb *best = search_best(&second.search);
    assert_ptr_equal(best, &second.search.finalists[1]);
    assert_int_equal(best->evaluations, 107);
    assert_true(best->fitness == -3 + 7 / 65536.0 && best->parameters.streams[0].mu == 157.125);
    free(written.bytes);
    free(frozen.bytes);
    workunit_free(&first.loaded.workunit);
    workunit_free(&second.loaded.workunit);
}

// After a time limit, they were chosen from too few scouts.
static void finalists_are_not_kept_before_every_scout_is_back(void **state)
{
    struct subject first, second, other_seed;
    subject_open(&first, *state, 5);
    finish_some(&first.search);
    first.scouts[1].finished = false;
    search_checkpoint_save(&first.checkpoint);

    subject_open(&second, *state, 5);
    assert_int_equal(climbs_finished(second.scouts, SCOUTS), SCOUTS - 1);
    assert_int_equal(climbs_finished(second.search.finalists, MAX_FINALISTS), 0);
    subject_open(&other_seed, *state, 6);
    assert_int_equal(climbs_finished(other_seed.scouts, SCOUTS), 0);
    workunit_free(&first.loaded.workunit);
    workunit_free(&second.loaded.workunit);
    workunit_free(&other_seed.loaded.workunit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_frozen_sample_is_written_and_read),
        scratch_test(finalists_are_not_kept_before_every_scout_is_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
