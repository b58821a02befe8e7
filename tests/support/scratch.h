// A temporary folder for one test, and files in it. Any failure here fails the test.
//
// List the test as scratch_test(test_name); its folder is then `struct scratch *scratch = *state`.
#ifndef STARSIFT_TESTS_SCRATCH_H
#define STARSIFT_TESTS_SCRATCH_H

#include "tests/support/testing.h"

struct scratch;

int scratch_setup(void **state);
int scratch_teardown(void **state); // removes the folder and all that is in it

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_setup, scratch_teardown)

// The strings that these return last until the teardown.
const char *scratch_folder(const struct scratch *scratch);
const char *scratch_path(struct scratch *scratch, const char *name);
const char *scratch_read(struct scratch *scratch, const char *name);

// Both return the file's path.
const char *scratch_write(struct scratch *scratch, const char *name, const char *text);
const char *scratch_write_bytes(struct scratch *scratch, const char *name, const void *bytes,
                                size_t size);

// What the folder holds, hidden files included.
int scratch_entry_count(const struct scratch *scratch);

void assert_contains(const char *text, const char *part);

#endif
