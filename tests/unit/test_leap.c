// Climbs that a GPU steps by itself: against the host's steps, and under the CPU's checks.
#include "fit/leap.h"
#include "fit/leap_layout.h"
#include "fit/search_checkpoint.h"
#include "result/retracing.h"
#include "tests/support/evaluate.h"
#include "tests/unit/test_input_support.h"

#define STRIPE                                                                                     \
    "wedge = 10; convolve = 30\n"                                                                  \
    "area = {{r_min = 16, r_max = 22.5, r_steps = 100, mu_min = 140, mu_max = 220,\n"              \
    "         mu_steps = 80, nu_min = -1.25, nu_max = 1.25, nu_steps = 8}}\n"
#define STREAMS                                                                                    \
    "streams = {{epsilon = -1.5, mu = 170, r = 20, theta = 1, phi = 2, sigma = 3},\n"              \
    "           {epsilon = -2, mu = 160, r = 10, theta = 2, phi = 1, sigma = 3}}\n"

static const char thick_disk[] = STRIPE STREAMS "background = {epsilon = 0.997, q = 0.6}\n";
static const char classic[] =
    STRIPE STREAMS "model = 'classic'; background = {q = 0.6, r0 = 12, c = 1e-7}\n"
                   "local all = {epsilon = 1, mu = 1, r = 1, theta = 1, phi = 1, sigma = 1}\n"
                   "optimize = {background = {q = 1, r0 = 1, innerPower = 1, c = 1},\n"
                   "            streams = {all, {epsilon = 1, mu = 1, sigma = 1}}}\n";
// It has more coordinates than a crew has threads.
static const char crowded[] = STRIPE
    "background = {epsilon = 0.997, q = 0.6}; streams = {}\n"
    "for k = 1, 6 do\n"
    "    streams[k] = {epsilon = -3, mu = 140 + 10 * k, r = 20, theta = 1, phi = 2, sigma = 3}\n"
    "end\n";
static const char jumping[] =
    STRIPE STREAMS "broken_power_law = true; background = {epsilon = 0.997, q = 0.6}\n";

enum { CLIMBS = 20 };

struct subject {
    struct loaded loaded;
    struct warnings warnings;
    struct search search;
    struct objective objective;
    struct climb_rules rules;
    struct heights heights[CLIMBS];
    double stop_at; // evaluations
};

static struct starsift_error error;

static void need(bool succeeded)
{
    if (!succeeded)
        fail_msg("%s", error.message);
}

static bool may_go_on(void *context)
{
    struct subject *subject = context;
    return search_evaluations(&subject->search) < subject->stop_at;
}

static struct subject *subject_open(const char *text, struct settings settings)
{
    struct subject *subject = calloc(1, sizeof *subject);
    void *scratch = NULL;
    assert_int_equal(scratch_setup(&scratch), 0);
    struct workunit_source source = parameters(scratch, text);
    source.star_path = "tests/samples/simulated/three-streams.txt";
    source.star_choice = STARS_INSIDE;
    load(&subject->loaded, source);
    assert_int_equal(scratch_teardown(&scratch), 0);
    subject->loaded.warnings[0] = '\0';
    subject->warnings = (struct warnings){note_warning, &subject->loaded};
    subject->stop_at = INFINITY;

    const struct workunit *workunit = &subject->loaded.workunit;
    struct search *search = &subject->search;
    need(space_init(&search->space, &workunit->problem, &workunit->bundle, NULL, &error));
    search->start = workunit->bundle.start;
    search->has_rounds = true;
    settings.threads = 1;
    struct engine *engine = engine_create(&workunit->problem, &settings, (struct workload){0},
                                          &subject->warnings, &error);
    need(engine);
    subject->objective = (struct objective){engine, &search->space, may_go_on, .context = subject};
    need(objective_prepare(&subject->objective, STAGE_COARSE, CLIMBS, &error) &&
         search_reserve_climbs(search, CLIMBS, &error));
    subject->rules = search_rules(search, &subject->objective, STAGE_COARSE, FAILED_FITNESS);
    for (int i = 0; i < CLIMBS; i++) {
        union parameters start = search_draw_start(search, i, NULL, 0);
        climb_start(&search->climbs[i], &start);
    }
    return subject;
}

static void subject_close(struct subject *subject)
{
    objective_free(&subject->objective);
    engine_free(subject->objective.engine);
    search_free(&subject->search);
    workunit_free(&subject->loaded.workunit);
    free(subject);
}

static size_t leap(struct subject *subject, int first, int count)
{
    size_t evaluations = 0;
    need(climbs_leap(subject->search.climbs + first, subject->heights + first, count,
                     &subject->rules, &subject->objective, STAGE_COARSE, &evaluations, &error));
    return evaluations;
}

static void step_on_host(struct subject *subject)
{
    for (size_t stepped = 1; stepped > 0;) {
        need(climbs_step(subject->search.climbs, CLIMBS, &subject->rules, &subject->objective,
                         STAGE_COARSE, &stepped, &error));
        for (int i = 0; i < CLIMBS; i++)
            heights_note(&subject->heights[i], &subject->search.climbs[i]);
    }
}

// Before rounding can part them.
static void a_leap_with_many_streams_begins_as_the_hosts_steps_do(void **state)
{
    struct settings settings = {.backend = gpu_under_test(state)};
    struct subject *leaping = subject_open(crowded, settings);
    struct subject *stepping = subject_open(crowded, settings);
    const int few = 3;
    assert_true(leap(leaping, 0, few) > 0);
    size_t stepped = 0;
    for (int step = 0; step < MARK_EVALUATIONS; step++)
        need(climbs_step(stepping->search.climbs, few, &stepping->rules, &stepping->objective,
                         STAGE_COARSE, &stepped, &error));
    for (int i = 0; i < few; i++) {
        const double *heights = leaping->heights[i].values;
        assert_true(heights[1] > heights[0] + 1e-3);
        assert_true(fabs(heights[1] - stepping->search.climbs[i].fitness) < 1e-5);
    }
    subject_close(leaping);
    subject_close(stepping);
}

// The two differ in the last digits of their sines, which now and then tips a float, and a climb.
static void leaps_go_where_the_hosts_steps_go(void **state)
{
    struct settings settings = {.backend = gpu_under_test(state)};
    const double rounding = 1e-6; // of a fitness; some ten times a float lattice's
    const char *texts[] = {thick_disk, classic};
    for (size_t t = 0; t < COUNT_OF(texts); t++) {
        struct subject *leaping = subject_open(texts[t], settings);
        struct subject *stepping = subject_open(texts[t], settings);
        size_t evaluations = 0;
        int turns = 0;
        for (size_t made = 1; made > 0; evaluations += made, turns++)
            made = leap(leaping, 0, CLIMBS);
        assert_true(turns > 2);
        step_on_host(stepping);
        int alike = 0;
        for (int i = 0; i < CLIMBS; i++) {
            const struct climb *climb = &leaping->search.climbs[i],
                               *due = &stepping->search.climbs[i];
            assert_int_equal(climb->phase, CLIMB_FINISHED);
            evaluations -= (size_t)climb->evaluations;
            bool is_alike = climb->evaluations == due->evaluations &&
                            fabs(climb->fitness - due->fitness) < rounding;
            for (int mark = 0; mark <= MARKS; mark++)
                is_alike &= fabs(leaping->heights[i].values[mark] -
                                 stepping->heights[i].values[mark]) < rounding;
            alike += is_alike;
        }
        assert_int_equal(evaluations, 0);
        assert_in_range(alike, CLIMBS / 2, CLIMBS);
        assert_string_equal(leaping->loaded.warnings, "");
        subject_close(leaping);
        subject_close(stepping);
    }
}

static void cards_launches_and_batches_change_no_bit(void **state)
{
    struct settings settings = {.backend = gpu_under_test(state)};
    struct subject *whole = subject_open(thick_disk, settings);
    settings.devices.count = 2;
    settings.launch_frequency = 1e5;
    struct subject *split = subject_open(thick_disk, settings);
    const int few = 7;
    assert_int_equal(leap(whole, 0, few), leap(split, 0, 3) + leap(split, 3, few - 3));
    assert_memory_equal(whole->heights, split->heights, sizeof whole->heights);
    for (int i = 0; i < few; i++) {
        const struct climb *climb = &split->search.climbs[i], *due = &whole->search.climbs[i];
        assert_true(climb->evaluations > 0 && climb->fitness == due->fitness);
        assert_memory_equal(&climb->parameters, &due->parameters, sizeof due->parameters);
        assert_memory_equal(climb->gradient, due->gradient,
                            block_length(&whole->search.space) * sizeof(double));
    }
    subject_close(whole);
    subject_close(split);
}

static enum fault { WRONG_FITNESS, LOST_STEP, WILD_COUNT, FAULT_COUNT } fault;
static struct gpu true_gpu;

static bool climb_wrongly(struct gpu *gpu, const struct climb_batch *batch,
                          struct starsift_error *failure)
{
    assert_true(true_gpu.climb(gpu, batch, failure));
    for (size_t i = 1; i <= batch->count; i++) {
        struct climb *climb =
            &((struct leaper *)(batch->records + i * batch->record_length))[-1].climb;
        climb->fitness += fault == WRONG_FITNESS ? 1e-3 : 0;
        if (i == batch->count) {
            climb->evaluations -= fault == LOST_STEP ? LEAP_STEPS : 0;
            climb->narrowings += fault == WILD_COUNT ? 1 << 20 : 0;
        }
    }
    return true;
}

static void a_wrong_leap_is_dropped_and_is_the_last(void **state)
{
    for (fault = 0; fault < FAULT_COUNT; fault++) {
        struct subject *subject =
            subject_open(thick_disk, (struct settings){.backend = gpu_under_test(state)});
        struct gpu *gpu = engine_backends(subject->objective.engine)->opened;
        true_gpu = *gpu;
        gpu->climb = climb_wrongly;
        assert_int_equal(leap(subject, 0, 3), 0);
        assert_contains(subject->loaded.warnings, "failed a check");
        gpu->climb = true_gpu.climb;
        assert_int_equal(leap(subject, 0, 3), 0);
        for (int i = 0; i < 3; i++)
            assert_true(subject->search.climbs[i].evaluations == 0 &&
                        subject->heights[i].values[0] == 0);
        subject_close(subject);
    }
}

static bool reject_kernel(struct gpu *gpu, const struct climb_batch *batch,
                          struct starsift_error *why)
{
    (void)batch;
    gpu->climb = NULL;
    return fail(why, STARSIFT_GPU_FAILED, "no such kernel");
}

static void a_rejected_kernel_leaves_the_climbs_to_the_host(void **state)
{
    struct subject *subject =
        subject_open(thick_disk, (struct settings){.backend = gpu_under_test(state)});
    engine_backends(subject->objective.engine)->opened->climb = reject_kernel;
    assert_int_equal(leap(subject, 0, 3), 0);
    assert_contains(subject->loaded.warnings, "no such kernel; the host steps");
    subject_close(subject);
}

static void a_halo_with_jumps_stays_with_the_host(void **state)
{
    struct subject *subject =
        subject_open(jumping, (struct settings){.backend = gpu_under_test(state)});
    assert_int_equal(leap(subject, 0, CLIMBS), 0);
    assert_string_equal(subject->loaded.warnings, "");
    subject_close(subject);
}

static struct subject *open_saved(struct settings settings, struct search_checkpoint *checkpoint)
{
    struct subject *subject = subject_open(thick_disk, settings);
    subject->search.wanted_starts = 8;
    (void)search_checkpoint_open(checkpoint, &subject->search, &settings, &subject->warnings);
    return subject;
}

static void a_search_resumed_between_leaps_ends_on_the_same_bits(void **state)
{
    struct settings settings = {.backend = gpu_under_test(state)};
    void *scratch = NULL;
    assert_int_equal(scratch_setup(&scratch), 0);
    settings.checkpoint_directory = scratch_folder(scratch);
    static struct search_checkpoint checkpoint;
    struct subject *unbroken = open_saved(settings, &checkpoint),
                   *first = open_saved(settings, &checkpoint);
    first->stop_at = 1;
    need(search_perform(&first->search, &first->objective, &error));
    assert_true(first->objective.is_stopped && first->search.stage == STAGE_COARSE &&
                first->search.climbs->evaluations > 1);
    search_checkpoint_save(&checkpoint);
    struct subject *second = open_saved(settings, &checkpoint);
    assert_int_equal(second->search.climbs->evaluations, first->search.climbs->evaluations);
    need(search_perform(&second->search, &second->objective, &error) &&
         search_perform(&unbroken->search, &unbroken->objective, &error));
    assert_true(search_evaluations(&second->search) == search_evaluations(&unbroken->search));
    assert_memory_equal(&optima_best(&second->search.optima)->parameters,
                        &optima_best(&unbroken->search.optima)->parameters,
                        sizeof(union parameters));
    subject_close(unbroken);
    subject_close(first);
    subject_close(second);
    assert_int_equal(scratch_teardown(&scratch), 0);
}

static void the_cpu_retraces_a_search_that_leapt(void **state)
{
    enum backend_choice backend = gpu_under_test(state);
    if (backend == BACKEND_OPENCL && !gpu_is_present(GPU_OPENCL))
        skip(); // PoCL would take minutes
    struct subject *subject = subject_open(thick_disk, (struct settings){.backend = backend});
    struct subject *validator = subject_open(thick_disk, (struct settings){.backend = BACKEND_CPU});
    struct search *search = &subject->search;
    search->wanted_starts = 8192;
    need(search_perform(search, &subject->objective, &error));
    assert_non_null(subject->objective.records);
    assert_string_equal(subject->loaded.warnings, "");
    struct result result = {"result", .order = {KIND_SEARCH, true, .seed = search->seed},
                            .trail = search->trail};
    for (uint64_t seed = 0; seed < 5; seed++)
        need(retrace_search(&result, &validator->search.space, validator->objective.engine, seed,
                            &error));
    subject_close(subject);
    subject_close(validator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        gpu_tests(a_leap_with_many_streams_begins_as_the_hosts_steps_do),
        gpu_tests(leaps_go_where_the_hosts_steps_go),
        gpu_tests(cards_launches_and_batches_change_no_bit),
        gpu_tests(a_wrong_leap_is_dropped_and_is_the_last),
        gpu_tests(a_rejected_kernel_leaves_the_climbs_to_the_host),
        gpu_tests(a_halo_with_jumps_stays_with_the_host),
        gpu_tests(a_search_resumed_between_leaps_ends_on_the_same_bits),
        gpu_tests(the_cpu_retraces_a_search_that_leapt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
