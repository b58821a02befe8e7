// starsift: the likelihood of a model of the Milky Way's halo, given one stripe of stars.
//
// Open a workunit, evaluate parameter sets or get their gradients, and close it. The library keeps
// no globals, prints nothing and never exits. A call that fails says why in its `error`. No pointer
// may be NULL unless a comment allows it.
#ifndef STARSIFT_H
#define STARSIFT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STARSIFT_VERSION "0.1.0"

// Also the programs' exit statuses. A number is never reassigned.
enum starsift_status {
    STARSIFT_OK = 0,
    STARSIFT_REFUSED = 1,       // a result does not hold
    STARSIFT_BAD_CALL = 2,      // wrong flags or arguments
    STARSIFT_BAD_INPUT = 3,     // an input file is missing, malformed or past a limit
    STARSIFT_CANNOT_WRITE = 4,  // an output could not be written
    STARSIFT_OUT_OF_MEMORY = 5, // or out of threads
    STARSIFT_GPU_FAILED = 6,    // no GPU where one is required, or it does not work
    STARSIFT_GPU_BUSY = 7,      // the GPU is taken or full; a later try may succeed
    STARSIFT_STOPPED = 8,       // stopped on request; the same call resumes the work
};

struct starsift_error {
    enum starsift_status status;
    char message[1024]; // one line: "FILE:LINE: cause" where there is a file and a line
};

// Stars in memory. Columns are found by their names and units, as in a star file.
struct starsift_column {
    const char *name;
    const char *unit;     // may be NULL
    const double *values; // one a row; NULL if the column holds anything else
};

struct starsift_table {
    const struct starsift_column *columns;
    size_t column_count, row_count;
    const char *heading; // may be NULL; lines such as "EQUINOX = 1950" that tell the frame
};

// A workunit, prepared once for any number of evaluations. One thread at a time may use it.
struct starsift;

// Flags for starsift_open, to be combined with |.
enum {
    STARSIFT_MODFIT = 1,           // the modified fit, even if the file does not ask for it
    STARSIFT_BROKEN_POWER_LAW = 2, // likewise
    STARSIFT_GRID = 4,             // sum every cell of the grid
    STARSIFT_ONE_THREAD = 8,       // otherwise, every core that the process may use
    STARSIFT_INSIDE_ONLY = 16,     // as --inside-only: leave out stars outside the area, as fits do
    STARSIFT_ALL_STARS = 32,       // as --all-stars: count them, even if they are most
};

// `star_path` may be NULL if the workunit names its stars. NULL on failure.
struct starsift *starsift_open(const char *workunit_path, const char *star_path, unsigned flags,
                               struct starsift_error *error);

// The same, with the star file's columns named as --columns does it: "l,b,g". They may be NULL.
struct starsift *starsift_open_columns(const char *workunit_path, const char *star_path,
                                       const char *columns, unsigned flags,
                                       struct starsift_error *error);

void starsift_close(struct starsift *starsift); // may be NULL

// The number of values in a parameter set, and the file's own values for them.
size_t starsift_set_size(const struct starsift *starsift);
void starsift_file_set(const struct starsift *starsift, double *set);

// The name of a set's value, counting from 0: "background.q", "streams[2].sigma". It lasts until
// starsift_close. NULL past the end of the set.
const char *starsift_parameter_name(const struct starsift *starsift, size_t index);

// Fills three sets for an optimiser. The bounds are the file's, and where it has none, those that
// `starsift fit` assumes. `start` is the file's set within them: the same Galaxy if turning an
// angle brings it there, and otherwise clipped.
enum starsift_status starsift_bounds(const struct starsift *starsift, double *lower, double *upper,
                                     double *start, struct starsift_error *error);

// Evaluates `set_count` sets, stored one after another, on the CPU. A set that has no finite
// fitness gets -999, which is no failure.
enum starsift_status starsift_evaluate(struct starsift *starsift, const double *sets,
                                       size_t set_count, double *fitnesses,
                                       struct starsift_error *error);

// One set's fitness, and its exact derivative by each of the set's values. Always by the reduced
// method: a set that only the whole grid could settle gets -999 too. With -999 the gradient is 0.
enum starsift_status starsift_gradient(struct starsift *starsift, const double *set,
                                       double *fitness, double *gradient,
                                       struct starsift_error *error);

// Whether a set's fitness is a likelihood. STARSIFT_REFUSED, with the cause, if its density is
// negative, the grid is too coarse to normalise it, or it rests on stars outside the area. An
// optimiser may be lured by such a set, so check its answer. STARSIFT_BAD_INPUT if the stars leave
// much of the area empty, for which `starsift fit` refuses a workunit too.
enum starsift_status starsift_check(struct starsift *starsift, const double *set,
                                    struct starsift_error *error);

// What starsift_open had to say of the files, counting from 0. It lasts until starsift_close. NULL
// past the last.
const char *starsift_warning(const struct starsift *starsift, size_t index);

#ifdef __cplusplus
}
#endif

#endif
