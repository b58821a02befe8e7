// Finds a workunit's best parameters and their errors, with progress, checkpoints and stops.
// docs/fit.md describes the method.
#ifndef STARSIFT_FIT_FIT_H
#define STARSIFT_FIT_FIT_H

#include "fit/goodness.h"
#include "fit/uncertainty.h"
#include "run/run.h"

// Zero is the default of every field.
struct fit_request {
    bool random_start; // ignore the workunit's values of the free parameters
    uint64_t seed;
    size_t start_count; // 0: until the best is confirmed; but one, from values that are a start
    double time_limit;  // seconds; 0: none
    bool searches;      // do not take the workunit's values for a start, even if they seem one
    bool is_task;       // hand in a fit that the grid has barred, or none, for the server to judge
};

enum fit_ending {
    FIT_COMPLETE,
    FIT_OUT_OF_TIME,
    FIT_STOPPED, // by the host
};

struct fit_result {
    const struct problem *problem;
    const struct bundle *bundle;
    struct fit_request request; // with the starts that its default stood for
    enum fit_ending ending;

    union parameters parameters;
    struct set_result evaluation; // of those, exactly as a run gives it
    struct run_summary summary;   // of that run
    struct uncertainty uncertainty;
    struct rivals rivals;        // unknown for a task, or if the fit was cut short
    struct goodness goodness;    // without scales for a task, or if the fit was stopped
    enum backend_choice backend; // of the climbs and the errors

    double stars[MAX_COMPONENTS]; // expected in each component
    double log_likelihood;        // natural, over all stars
    double bic;                   // the Bayesian information criterion; lower is better

    const struct trail *trail; // NULL unless it has every start
    struct search_tally tally;
    bool is_empty;    // a task's search found no sound set, and gives its start with FAILED_FITNESS
    bool is_in_doubt; // a search that was to confirm its best reached its limit first
    double seconds, resumed_fraction;
    double coarse_seconds; // the part that grows with the starts
    bool resumable;        // a checkpoint holds the search
};

struct fit;

// Reads any checkpoint. The bundle's first set is the start. The arguments must outlive the fit.
struct fit *fit_create(const struct problem *problem, const struct bundle *bundle,
                       const struct fit_request *request, const struct settings *settings,
                       const struct host *host, struct starsift_error *error);
void fit_free(struct fit *fit);

// Call it once. A fit that the host or the time limit stops saves its state and gives the best so
// far, or fails with STARSIFT_STOPPED if it has none. A result's model is sound. NULL on failure;
// otherwise the result belongs to the fit.
const struct fit_result *fit_perform(struct fit *fit, struct starsift_error *error);

// The share of the work that is finished; at first, what was found in a checkpoint.
double fit_fraction_done(struct fit *fit);

// Removes the checkpoint if a complete result was delivered, and saves it otherwise.
void fit_settle_checkpoint(struct fit *fit, bool delivered);

#endif
