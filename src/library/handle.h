// An open workunit, as the calls of starsift.h share it. They check their arguments, and leave the
// work to its kind: a stripe or a survey.
#ifndef STARSIFT_LIBRARY_HANDLE_H
#define STARSIFT_LIBRARY_HANDLE_H

#include "base/file.h"
#include "library/options.h"
#include "library/watch.h"

enum { JSON, TEXT, LUA, DRAWS, STREAMS, TEXT_COUNT };

// A call that answers with texts.
struct inquiry {
    const double *set;
    FILE *texts[TEXT_COUNT];
    struct warning_log log; // of a fit or a sample; it begins with the files' warnings
    struct host host;       // which fills that
};

struct starsift {
    const struct workunit_kind *kind;
    struct warning_log log;
    int file_warning_count; // the first in the log, which hold whichever stars are left out
    struct host host;       // which fills that log, and asks the watch
    struct workunit given;  // with every star
    struct settings settings;
    bool has_stars;
    size_t set_size;
    const double *file_set;
    struct slot_name names[MAX_SURVEY_PARAMETERS]; // in the order of a set
    struct watch watch;
    struct inquiry inquiry; // the latest
    struct memory_file texts[TEXT_COUNT];

    // Its kind fills in the rest.
    struct stripe *stripe;
    struct surveyor *surveyor;
    size_t component_count, tracer_count;
    struct star_list sources[MAX_FIELDS + 1]; // as they were given; then empty ones
};

// Where the results of some sets go. Any but the fitnesses may be NULL.
struct answers {
    double *fitnesses, *gradients;
    int *soundness;
    struct starsift_error *flaw; // if `soundness` is given; gets the first cause
};

_Static_assert(sizeof(struct star) == 3 * sizeof(double), "a star is a row of l, b and r");

struct drawing {
    size_t tracer, count;
    uint64_t seed;
    struct star *stars;
    int *components;
};

// No set that these get is NULL, and all values are finite.
struct workunit_kind {
    int most_streams;
    bool (*open)(struct starsift *starsift, const struct open_options *options,
                 struct starsift_error *error);
    void (*close)(struct starsift *starsift); // after a failure to open too
    bool (*bounds)(const struct starsift *starsift, double *lower, double *upper, double *start,
                   struct starsift_error *error); // NULL if it has none
    void (*describe)(struct starsift *starsift, struct inquiry *inquiry);
    bool (*simulate)(struct starsift *starsift, const double *set, struct drawing drawing,
                     struct starsift_error *error);

    // These are called only if it has stars.
    bool (*evaluate)(struct starsift *starsift, const double *sets, size_t count,
                     struct answers answers, struct starsift_error *error);
    bool (*check_coverage)(struct starsift *starsift, const double *set,
                           struct starsift_error *error); // may be NULL
    bool (*memberships)(struct starsift *starsift, const double *set, double *rows,
                        struct starsift_error *error);
    bool (*map)(struct starsift *starsift, struct inquiry *inquiry, double cell_size,
                struct starsift_error *error);
    bool (*fit)(struct starsift *starsift, struct inquiry *inquiry, struct fit_options options,
                struct starsift_error *error);
    bool (*sample)(struct starsift *starsift, struct inquiry *inquiry,
                   struct sample_options options, struct starsift_error *error);
};

extern const struct workunit_kind stripe_kind, survey_kind;

#endif
