// Which of CUDA's errors let a BOINC task try again. It needs the toolkit, but no GPU.
#include "tests/support/testing.h"

#ifdef WITH_CUDA
#include "gpu/driver.h"
#endif

static void only_errors_that_pass_are_tried_again(void **state)
{
    (void)state;
#ifdef WITH_CUDA
    const int passing[] = {2, 46, 702, 802, 803}, lasting[] = {35, 100, 209, 700, 719};
    for (size_t i = 0; i < COUNT_OF(passing); i++) {
        assert_int_equal(cuda_driver.status(passing[i]), STARSIFT_GPU_BUSY);
        assert_int_equal(cuda_driver.status(lasting[i]), STARSIFT_GPU_FAILED);
    }
#else
    skip();
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_errors_that_pass_are_tried_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
