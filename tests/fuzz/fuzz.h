// What the fuzz targets share. Each feeds one reader, and aborts if a promise is broken.
#ifndef STARSIFT_TESTS_FUZZ_H
#define STARSIFT_TESTS_FUZZ_H

#include <stdint.h>

#include "input/text.h"
#include "input/workunit.h"

// Whether the reader accepted the input. The same function serves libFuzzer and the replay.
typedef bool fuzz_target(struct span input);

fuzz_target fuzz_parameters, fuzz_stars, fuzz_sets, fuzz_search_file, fuzz_result,
    fuzz_run_checkpoint, fuzz_fit_checkpoint, fuzz_init_data, fuzz_command_line,
    fuzz_server_command_line, fuzz_sweep_request, fuzz_survey, fuzz_sky_map;

// Finds the target that $FUZZ_TARGET names, and moves to the scratch folder $FUZZ_FOLDER.
fuzz_target *fuzz_begin(void);

#define require(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))
_Noreturn void broken(const char *file, int line, const char *promise);

// Readers take paths. Returns `path`.
const char *put_file(const char *path, struct span content);

// A copy with a NUL after it, for the caller to free.
char *copy_of(struct span input);

uint64_t checksum_of(struct span content);

void require_one_line(const char *message);
void require_finite(const double *numbers, size_t count);

// Bad input, in one line that starts with the file's name.
void require_refusal(const struct starsift_error *error, const char *path);

// Requires one line of each warning, and counts them.
struct warnings checked_warnings(int *count);

// A sound workunit of one stream, with eight free parameters.
const char *plain_parameter_path(void);
const struct workunit *plain_workunit(void);

#endif
