// starsift: the likelihood of a model of the Milky Way's halo, given a stripe or a survey.
//
// Open a workunit, evaluate parameter sets or fit it, and close it. A survey opens as a workunit
// does. The library keeps no globals, prints nothing and never exits. A call that fails says why in
// its `error`. No pointer may be NULL unless a comment allows it.
#ifndef STARSIFT_H
#define STARSIFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STARSIFT_VERSION "0.2.0"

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
    STARSIFT_STOPPED = 8,       // stopped on request; the same command resumes the work
};

struct starsift_error {
    enum starsift_status status;
    char message[1024]; // one line: "FILE:LINE: cause" where there is a file and a line
};

// Stars in memory. Columns are found by their names and units, as in a star file.
struct starsift_column {
    const char *name;     // if all are empty, the table has no header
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

// A workunit and its stars, each as a file or in memory. The library keeps none of these pointers.
struct starsift_input {
    const char *workunit_path;
    const char *workunit_text;               // may be NULL; otherwise the path is only a name
    const char *star_path;                   // may be NULL if the workunit names its stars
    const struct starsift_table *star_table; // may be NULL; otherwise the path is only a name
};

// Opens those, on any backend. `options` may be NULL, or has texts such as "backend=cuda" and
// "modfit=true", then NULL. docs/library.md lists them. NULL on failure.
struct starsift *starsift_create(const struct starsift_input *input, const char *const *options,
                                 struct starsift_error *error);

// Stars as a file or in memory.
struct starsift_source {
    const char *path;                   // may be NULL if there is a table
    const struct starsift_table *table; // may be NULL; otherwise the path is only a name
};

// The same for a survey with a source of stars for each field, or for each tracer: the input's,
// then `more_count` more.
struct starsift *starsift_create_from(const struct starsift_input *input,
                                      const struct starsift_source *more, size_t more_count,
                                      const char *const *options, struct starsift_error *error);

void starsift_close(struct starsift *starsift); // may be NULL

// The kinds of star in a survey; 0 for the workunit of one stripe.
size_t starsift_tracer_count(const struct starsift *starsift);

// The number of values in a parameter set, and the file's own values for them.
size_t starsift_set_size(const struct starsift *starsift);
void starsift_file_set(const struct starsift *starsift, double *set);

// The name of a set's value, counting from 0: "background.q", "streams[2].sigma". It lasts until
// starsift_close. NULL past the end of the set.
const char *starsift_parameter_name(const struct starsift *starsift, size_t index);

// Fills three sets for an optimiser. The bounds are the file's, and where it has none, those that
// `starsift fit` assumes. `start` is the file's set within them: the same Galaxy if turning an
// angle brings it there, and otherwise clipped. A survey has no bounds, and is refused.
enum starsift_status starsift_bounds(const struct starsift *starsift, double *lower, double *upper,
                                     double *start, struct starsift_error *error);

// Evaluates `set_count` sets, stored one after another. A set that has no finite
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

enum starsift_soundness {
    STARSIFT_SOUND,
    STARSIFT_ON_STRAYS,     // the model is one, but its fitness rests on stars outside the area
    STARSIFT_NO_LIKELIHOOD, // not finite, negative somewhere, or not normalised by the grid
};

// Evaluates and judges many sets, as `starsift run` does. `gradients` may be NULL, or gets a row
// for each set, as from starsift_gradient. `soundness` gets an enum starsift_soundness for each. If
// one is unsound, all is filled just the same, and STARSIFT_REFUSED gives the first cause.
enum starsift_status starsift_run(struct starsift *starsift, const double *sets, size_t set_count,
                                  double *fitnesses, double *gradients, int *soundness,
                                  struct starsift_error *error);

// Texts that last until the workunit's next report or map, or until starsift_close.
struct starsift_report {
    const char *json;     // what the command prints with --json
    const char *text;     // and without
    const char *workunit; // as Lua, naming no stars
};

// As `starsift info`. In the calls from here on, a NULL `set` is the file's.
enum starsift_status starsift_describe(struct starsift *starsift, const double *set,
                                       struct starsift_report *report,
                                       struct starsift_error *error);

// As `starsift fit` from that set, with options such as "starts=8" and no checkpoints. The report's
// workunit has the best values, and its JSON has the warnings. A fit that is stopped gives its best
// so far, with that `ending`; STARSIFT_STOPPED means that it had none.
enum starsift_status starsift_fit(struct starsift *starsift, const double *set,
                                  const char *const *options, struct starsift_report *report,
                                  struct starsift_error *error);

// Texts that last as long as a report's. The last two are empty unless the draws have converged.
struct starsift_posterior {
    const char *json;    // what the command prints with --json
    const char *text;    // and without
    const char *draws;   // as CSV
    const char *streams; // as ECSV; of a survey, their tracks
};

// As `starsift sample` from that set, with options such as "seed=1" and no checkpoints. One that is
// stopped or does not converge succeeds too, but has no intervals, and its JSON says why. A
// survey's begins with a fit, and gives STARSIFT_STOPPED if that is cut short.
enum starsift_status starsift_sample(struct starsift *starsift, const double *set,
                                     const char *const *options,
                                     struct starsift_posterior *posterior,
                                     struct starsift_error *error);

// The tracks of a survey's streams as ECSV, as the last description, fit or converged sample has
// them. They last as long as its texts. NULL if there are none.
const char *starsift_tracks(const struct starsift *starsift);

// The stars as they were given, with those that are left out. A row has l and b in degrees, and the
// distance in kpc.
size_t starsift_star_count(const struct starsift *starsift);
void starsift_stars(const struct starsift *starsift, double *rows);

// How many of those came from a source, counting from 0; they are in that order. 0 past the last.
size_t starsift_source_size(const struct starsift *starsift, size_t index);

// The background, the streams and any clouds.
size_t starsift_component_count(const struct starsift *starsift);

// For each of those stars, a row with the probability that it belongs to each component, or with
// NaN if it is left out.
enum starsift_status starsift_memberships(struct starsift *starsift, const double *set,
                                          double *rows, struct starsift_error *error);

// Draws `count` such stars from the model, and notes the component that each came from.
enum starsift_status starsift_simulate(struct starsift *starsift, const double *set, uint64_t seed,
                                       size_t count, double *rows, int *components,
                                       struct starsift_error *error);

// The same for one tracer, counting from 0. A survey of several needs this.
enum starsift_status starsift_simulate_tracer(struct starsift *starsift, const double *set,
                                              size_t tracer, uint64_t seed, size_t count,
                                              double *rows, int *components,
                                              struct starsift_error *error);

// The stars found and expected in each cell of the wedge or the sky, as `starsift plot --csv`
// writes them. A `cell_size`, in kpc, of 0 is chosen to suit the stars; a survey takes no other,
// and its cells have their corners too.
enum starsift_status starsift_map(struct starsift *starsift, const double *set, double cell_size,
                                  const char **csv, struct starsift_error *error);

// From now on, long evaluations, fits and simulations call `watcher` about ten times a second, on
// their caller's thread, with the share that is done. It may not use the workunit. If it returns
// other than 0, they end with STARSIFT_STOPPED. Both pointers may be NULL.
void starsift_watch(struct starsift *starsift, int (*watcher)(double fraction, void *context),
                    void *context);

// The warnings of the files and of the evaluations so far, each once, counting from 0. They last
// until starsift_close. NULL past the last.
const char *starsift_warning(const struct starsift *starsift, size_t index);

#ifdef __cplusplus
}
#endif

#endif
