// cmocka, made to live beside our headers. Include this in place of <cmocka.h>.
#ifndef STARSIFT_TESTS_TESTING_H
#define STARSIFT_TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/error.h"

// cmocka has a `fail` too. Ours stays, and a test fails with fail_msg.
#pragma push_macro("fail")
#undef fail
#include <cmocka.h>
#pragma pop_macro("fail")

#undef fail_msg
#define fail_msg(...)                                                                              \
    (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__), abort())

// The analyser cannot see that a failed assertion leaves the test.
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_false
#undef assert_non_null
#define assert_true(condition) ((condition) ? (void)0 : abort())
#define assert_false(condition) assert_true(!(condition))
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#endif

#endif
