// An open workunit, as the calls of starsift.h share it.
#ifndef STARSIFT_LIBRARY_HANDLE_H
#define STARSIFT_LIBRARY_HANDLE_H

#include "base/file.h"
#include "engine/soundness.h"
#include "input/workunit.h"
#include "library/watch.h"

enum { WINDOW_SETS = 1024 }; // put to the engine at a time
enum { JSON, TEXT, LUA, DRAWS, STREAMS, TEXT_COUNT };

struct starsift {
    struct warning_log log;
    int file_warning_count; // the first in the log, which hold whichever stars are left out
    struct warnings warnings;
    struct workunit given;    // with every star
    struct workunit workunit; // derived from it
    struct settings settings;
    struct parameter_name names[MAX_PARAMETERS]; // in the order of a set
    struct watch watch;
    struct memory_file texts[TEXT_COUNT];

    union parameters window[WINDOW_SETS], gradients[WINDOW_SETS];
    struct set_result results[WINDOW_SETS];
    struct engine *engine;
    struct engine *reduced;      // for the gradients, if that is on the grid
    struct engine *bulk;         // on a GPU, for calls that repay its start, if those have none
    bool lacks_gpu;              // none could be had for that
    struct soundness *soundness; // made for the first judgement
    bool is_covered;             // the stars are known to fill the area
};

static inline enum starsift_status status_of(bool succeeded, const struct starsift_error *error)
{
    return succeeded ? STARSIFT_OK : error->status;
}

bool handle_check_stars(const struct starsift *starsift, struct starsift_error *error);

// NULL on failure.
struct engine *handle_engine(struct starsift *starsift, bool gradients,
                             struct starsift_error *error);

// The same, but on a GPU where the command would take one for so many sets.
struct engine *handle_engine_for(struct starsift *starsift, size_t set_count, bool gradients,
                                 struct starsift_error *error);

// Begins one of the texts anew. NULL on failure.
FILE *handle_text(struct starsift *starsift, int which, struct starsift_error *error);

bool check_sets(const double *sets, size_t set_count, size_t set_size,
                struct starsift_error *error);

// The given workunit with stars of its own, chosen so, and with this set if it is not NULL. It
// borrows the names. Free it after a failure too.
bool derive_workunit(struct workunit *derived, const struct workunit *given,
                     enum star_choice choice, const double *set, const struct warnings *warnings,
                     struct starsift_error *error);
void derived_free(struct workunit *derived);

// The open workunit with another set. It owns nothing.
struct view {
    struct workunit workunit;
    double set[MAX_PARAMETERS];
    union parameters parameters;
};

bool view_init(struct view *view, const struct starsift *starsift, const double *set,
               struct starsift_error *error);

#endif
