// The search: its independence of interruptions, its checkpoints, and its order.
#include "base/file.h"
#include "base/random.h"
#include "fit/search_checkpoint.h"
#include "result/retracing.h"
#include "tests/unit/test_input_support.h"

static const char workunit_text[] =
    "wedge = 10; convolve = 30; background = {epsilon = 0.997, q = 0.6}\n"
    "streams = {{epsilon = -1.5, mu = 170, r = 20, theta = 1, phi = 2, sigma = 3},\n"
    "           {epsilon = -2, mu = 160, r = 10, theta = 2, phi = 1, sigma = 3}}\n"
    "min = {streams = {{sigma = 1}, {sigma = 1}}}\n"
    "area = {{r_min = 16, r_max = 22.5, r_steps = 100, mu_min = 140, mu_max = 220, mu_steps = 80,\n"
    "         nu_min = -1.25, nu_max = 1.25, nu_steps = 8}}\n";

struct subject {
    struct loaded loaded;
    struct search search;
    struct search_checkpoint checkpoint;
    double stop_at; // evaluations
    bool is_resumed;
};

static struct subject *subject_open(struct scratch *scratch, struct workunit_source source,
                                    uint64_t seed, int starts)
{
    struct subject *subject = calloc(1, sizeof *subject);
    load(&subject->loaded, source);
    const struct workunit *workunit = &subject->loaded.workunit;
    struct search *search = &subject->search;
    struct starsift_error error;
    assert_true(space_init(&search->space, &workunit->problem, &workunit->bundle, NULL, &error));
    search->start = workunit->bundle.start;
    search->seed = seed;
    search->has_rounds = true;
    search->wanted_starts = starts;
    struct settings settings = {.checkpoint_directory = scratch_folder(scratch)};
    static const struct warnings discarded = {0};
    subject->is_resumed =
        search_checkpoint_open(&subject->checkpoint, search, &settings, &discarded);
    return subject;
}

static void subject_close(struct subject *subject)
{
    search_free(&subject->search);
    workunit_free(&subject->loaded.workunit);
    free(subject);
}

static struct subject *open_stripe(struct scratch *scratch, int starts)
{
    struct workunit_source source = parameters(scratch, workunit_text);
    source.star_path = "tests/samples/simulated/three-streams.txt";
    source.star_choice = STARS_INSIDE;
    return subject_open(scratch, source, 5, starts);
}

static bool may_go_on(void *context)
{
    struct subject *subject = context;
    return search_evaluations(&subject->search) < subject->stop_at;
}

// Whether it finished.
static bool perform(struct subject *subject, double stop_at, int threads)
{
    struct starsift_error error;
    struct settings settings = {.backend = BACKEND_CPU, .simd = SIMD_PORTABLE, .threads = threads};
    struct engine *engine = engine_create(&subject->loaded.workunit.problem, &settings,
                                          (struct workload){0}, NULL, &error);
    assert_non_null(engine);
    subject->stop_at = stop_at;
    struct objective objective = {engine, &subject->search.space, may_go_on, .context = subject};
    assert_true(search_perform(&subject->search, &objective, &error));
    objective_free(&objective);
    engine_free(engine);
    return !objective.is_stopped;
}

static void a_search_resumed_within_any_stage_ends_on_the_same_bits(void **state)
{
    struct subject *unbroken = open_stripe(*state, 6), *subject = NULL;
    assert_true(perform(unbroken, INFINITY, 1));
    bool stopped_in[STAGE_COUNT] = {false};
    for (bool finished = false; !finished;) {
        if (subject)
            subject_close(subject);
        subject = open_stripe(*state, 6);
        finished = perform(subject,
                           search_evaluations(&subject->search) + 3 +
                               100 * (search_evaluations(&subject->search) < 200),
                           3);
        stopped_in[subject->search.stage] |= !finished;
        search_checkpoint_save(&subject->checkpoint);
    }
    assert_true(stopped_in[STAGE_COARSE] && stopped_in[STAGE_FINE] && stopped_in[STAGE_EXACT]);
    assert_true(search_evaluations(&subject->search) == search_evaluations(&unbroken->search));
    const struct optimum *best = optima_best(&subject->search.optima);
    const struct optimum *expected = optima_best(&unbroken->search.optima);
    for (int i = 0; i < MAX_PARAMETERS; i++)
        assert_true(best->parameters.values[i] == expected->parameters.values[i]);
    assert_false(subject->search.trail.is_lost);
    assert_memory_equal(subject->search.trail.marks, unbroken->search.trail.marks,
                        6 * sizeof(struct marks));
    subject_close(subject);
    subject_close(unbroken);
}

static void more_starts_never_give_less(void **state)
{
    const int counts[] = {1, 2, 3, 9, 66};
    int gains = 0;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        double last = FAILED_FITNESS;
        for (size_t i = 0; i < COUNT_OF(counts) - (seed > 1); i++) {
            struct subject *subject = open_stripe(*state, counts[i]);
            subject->search.seed = seed;
            assert_true(perform(subject, INFINITY, 2));
            double fitness = optima_best(&subject->search.optima)->fitness[STAGE_EXACT];
            assert_true(fitness >= last);
            assert_int_equal(search_tally(&subject->search).starts, counts[i]);
            gains += i > 0 && fitness > last + 1e-4;
            last = fitness;
            subject_close(subject);
        }
    }
    assert_true(gains > 0);
}

// Three climbs are made to end at one height, and the last of them in another place.
static void equally_high_places_each_climb_on(void **state)
{
    struct subject *subject = open_stripe(*state, 3);
    struct search *search = &subject->search;
    assert_false(perform(subject, 1, 1));
    for (int i = 0; i < 3; i++) {
        struct climb *climb = &search->climbs[i];
        climb->parameters = search->start;
        climb->parameters.streams[0].mu += i == 2 ? 30 : 0.1 * i;
        climb->fitness = -3;
        climb->phase = CLIMB_FINISHED;
    }
    assert_false(perform(subject, search_evaluations(search) + 1, 1));
    assert_int_equal(search->stage, STAGE_FINE);
    assert_int_equal(search->climb_count, 2);
    assert_int_equal(search->optima.list[0].starts, 2);
    subject_close(subject);
}

// Two climbs claim far more than their places are worth, as a thin stream along the rays can.
static void a_false_height_on_the_coarse_lattice_shuts_nothing_out(void **state)
{
    struct subject *honest = open_stripe(*state, 9), *misled = open_stripe(*state, 9);
    assert_true(perform(honest, INFINITY, 1));
    assert_false(perform(misled, 1, 1));
    for (int i = 0; i < 2; i++) {
        misled->search.climbs[i].fitness = -1 - i;
        misled->search.climbs[i].phase = CLIMB_FINISHED;
    }
    assert_true(perform(misled, INFINITY, 1));
    const struct optima *optima = &misled->search.optima;
    assert_true(optima_best(optima)->fitness[STAGE_EXACT] >
                optima_best(&honest->search.optima)->fitness[STAGE_EXACT] - 1e-8);
    for (int i = 0; i < optima->count; i++)
        assert_true(optima->list[i].fitness[STAGE_COARSE] < -2.5);
    subject_close(honest);
    subject_close(misled);
}

static struct backend true_backend;

// Each sum is off by some ten times a float's rounding, and the sum of logarithms by about one.
static bool sum_roughly(struct backend *backend, const struct lattice_batch *batch,
                        struct starsift_error *error)
{
    static struct random random;
    size_t row = lattice_row(batch->width);
    assert_true(true_backend.sum_lattice(backend, batch, error));
    for (size_t i = 0; i < row * batch->set_count; i++)
        batch->sums[i] *= 1 + (i % row == LATTICE_LOG2 ? 1e-8 : 1e-6) * random_normal(&random);
    return true;
}

static void a_host_that_rounds_badly_passes_unless_it_cuts_its_climbs_short(void **state)
{
    struct subject *subject = open_stripe(*state, 256);
    struct search *search = &subject->search;
    struct starsift_error error;
    struct engine *engine = engine_create(search->space.problem,
                                          &(struct settings){.backend = BACKEND_CPU, .threads = 1},
                                          (struct workload){0}, NULL, &error);
    assert_non_null(engine);
    struct backend *backend = engine_backends(engine)->chosen;
    true_backend = *backend;
    backend->sum_lattice = sum_roughly;
    subject->stop_at = INFINITY;
    struct objective objective = {engine, &search->space, may_go_on, .context = subject};
    assert_true(search_perform(search, &objective, &error));
    *backend = true_backend;

    struct result result = {"result", .order = {KIND_SEARCH, true, .seed = search->seed},
                            .trail = search->trail};
    for (uint64_t seed = 0; seed < 5; seed++)
        assert_true(retrace_search(&result, &search->space, engine, seed, &error));
    for (int i = 0; i < search->starts; i++)
        memset(search->trail.marks[i].values + 1, 0, MARKS - 1);
    for (uint64_t seed = 0; seed < 5; seed++)
        assert_false(retrace_search(&result, &search->space, engine, seed, &error));
    assert_int_equal(error.status, STARSIFT_REFUSED);
    objective_free(&objective);
    engine_free(engine);
    subject_close(subject);
}

static struct subject *open_frozen(struct scratch *scratch, const char *sample, uint64_t seed)
{
    struct workunit_source source = parameters(scratch, LUA_WORKUNIT);
    source.star_path = scratch_write(scratch, "stars", "214.5 33.75 10\n");
    struct file_content frozen;
    struct starsift_error error;
    assert_true(file_read(sample, 1 << 20, &frozen, &error));
    char name[FILENAME_MAX] = "";
    assert_int_equal(sscanf(frozen.bytes, "%*[^\n] key %100s", name), 1);
    snprintf(name + strlen(name), sizeof ".checkpoint", ".checkpoint");
    assert_true(file_write(scratch_path(scratch, name), frozen.bytes, frozen.size, &error));
    free(frozen.bytes);
    return subject_open(scratch, source, seed, 3);
}

// It has three scouts, and one finalist.
static void the_climbs_of_version_1_are_offered(void **state)
{
    const char sample[] = "tests/samples/version-1.fit-checkpoint";
    struct subject *subject = open_frozen(*state, sample, 5),
                   *other = open_frozen(*state, sample, 6);
    assert_int_equal(subject->checkpoint.old_starts, 3);
    assert_int_equal(subject->checkpoint.old_count, 4);
    const double mus[] = {157.125, 152.125, 151.125, 150.125};
    for (size_t i = 0; i < COUNT_OF(mus); i++)
        assert_true(subject->checkpoint.old_climbs[i].parameters.streams[0].mu == mus[i]);
    assert_false(other->checkpoint.has_old);
    subject_close(subject);
    subject_close(other);
}

// It has one optimum, whose fine climb is in hand.
static void version_2_is_resumed(void **state)
{
    struct subject *subject = open_frozen(*state, "tests/samples/version-2.fit-checkpoint", 5);
    const struct search *search = &subject->search;
    assert_true(subject->is_resumed && search->stage == STAGE_FINE && search->starts == 3);
    assert_true(search->optima.count == 1 && search->optima.list->fitness[STAGE_COARSE] == -3.25);
    assert_true(search->climb_count == 1 && search->climbs->evaluations == 17);
    assert_true(search->climbs->parameters.streams[0].mu == 150.125);
    assert_true(search->climbs->inverse[1] == 0.375 && search->trail.is_lost);
    subject_close(subject);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_search_resumed_within_any_stage_ends_on_the_same_bits),
        scratch_test(more_starts_never_give_less),
        scratch_test(equally_high_places_each_climb_on),
        scratch_test(a_false_height_on_the_coarse_lattice_shuts_nothing_out),
        scratch_test(a_host_that_rounds_badly_passes_unless_it_cuts_its_climbs_short),
        scratch_test(the_climbs_of_version_1_are_offered),
        scratch_test(version_2_is_resumed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
