// The reader of results, on every cut and every changed byte of a good file and a good log.
#include <string.h>

#include "base/file.h"
#include "result/result.h"
#include "tests/support/scratch.h"

static const char sample_path[] = "tests/samples/version-1.result";

static const char log_text[] = "<![CDATA[\n<stderr_txt>\n"
                               "<number_WUs> 2 </number_WUs>\n"
                               "<background_integral> 0.000117940965516 </background_integral>\n"
                               "<search_likelihood> -3.006287924501377 </search_likelihood>\n"
                               "Integral 0 took 0.002 s\n"
                               "<stream_only_likelihood1>  -nan </stream_only_likelihood1>\n"
                               "<search_likelihood1> -999.000000000000000 </search_likelihood1>";

static struct file_content read_sample(void)
{
    struct file_content sample;
    struct starsift_error error;
    assert_true(file_read(sample_path, MAX_RESULT_BYTES, &sample, &error));
    return sample;
}

static bool is_accepted(const char *path)
{
    struct result result;
    struct starsift_error error;
    if (result_read(&result, path, MAX_RESULT_BYTES, false, &error)) {
        result_free(&result);
        return true;
    }
    assert_int_equal(error.status, STARSIFT_REFUSED);
    assert_contains(error.message, path);
    return false;
}

static void assert_only_the_whole_is_accepted(struct scratch *scratch, const char *text)
{
    for (size_t size = 0; size <= strlen(text); size++)
        if (is_accepted(scratch_write_bytes(scratch, "cut", text, size)) != (size == strlen(text)))
            fail_msg("the first %zu of %zu bytes were misjudged", size, strlen(text));
}

static void the_frozen_sample_is_read(void **state)
{
    (void)state;
    struct result result;
    struct starsift_error error;
    assert_true(result_read(&result, sample_path, MAX_RESULT_BYTES, false, &error));
    assert_false(result.is_log);
    assert_string_equal(result.work.fingerprint.hex, "3983601ac9710049562e1163055691d1");
    const int facts[FACT_COUNT] = {
        MODEL_THICK_DISK, true, false, false, false, 19, 120, 3, 0, 200, 20, 2};
    assert_memory_equal(result.work.facts, facts, sizeof facts);
    assert_int_equal(result.set_count, 2);
    assert_true(result.fitnesses[0] == -3.2259643525778956 && result.fitnesses[1] == -999);
    assert_true(result.work.sets[0] == 0.9969 && result.work.sets[39] == 1e-5);
    result_free(&result);
}

static void every_cut_of_a_file_is_refused(void **state)
{
    struct file_content sample = read_sample();
    assert_only_the_whole_is_accepted(*state, sample.bytes);
    for (size_t lost = 1; lost < sample.size; lost++)
        assert_false(is_accepted(scratch_write(*state, "cut", sample.bytes + lost)));
    free(sample.bytes);
}

static void every_changed_byte_of_a_file_is_refused(void **state)
{
    struct file_content sample = read_sample();
    for (size_t at = 0; at < sample.size; at++) {
        sample.bytes[at] ^= 1;
        assert_false(is_accepted(scratch_write_bytes(*state, "bent", sample.bytes, sample.size)));
        sample.bytes[at] ^= 1;
    }
    free(sample.bytes);
}

static void every_cut_of_a_log_is_refused(void **state)
{
    assert_only_the_whole_is_accepted(*state, log_text);
}

static void a_restart_mends_every_cut_of_a_log(void **state)
{
    for (int size = 0; size < (int)sizeof log_text; size++) {
        char text[2 * sizeof log_text];
        snprintf(text, sizeof text, "%.*s%s", size, log_text, log_text);
        struct result result;
        struct starsift_error error;
        assert_true(result_read(&result, scratch_write(*state, "log", text), MAX_RESULT_BYTES,
                                false, &error));
        assert_true(result.is_log && result.set_count == 2);
        assert_true(result.fitnesses[0] == -3.006287924501377 && result.fitnesses[1] == -999);
        result_free(&result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_frozen_sample_is_read),
        scratch_test(every_cut_of_a_file_is_refused),
        scratch_test(every_changed_byte_of_a_file_is_refused),
        scratch_test(every_cut_of_a_log_is_refused),
        scratch_test(a_restart_mends_every_cut_of_a_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
