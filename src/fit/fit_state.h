// What the steps of a fit share.
#ifndef STARSIFT_FIT_FIT_STATE_H
#define STARSIFT_FIT_FIT_STATE_H

#include "base/system.h"
#include "fit/fit.h"
#include "fit/search_checkpoint.h"

struct fit {
    const struct problem *problem;
    const struct bundle *bundle;
    const struct host *host;
    struct settings settings;
    double start_time, deadline; // seconds since; the deadline is infinite if there is none
    double fraction_done;
    bool is_resumed;
    bool has_ended_round; // or most of one, when the time limit came
    struct search search;
    struct objective objective;
    struct search_checkpoint checkpoint;
    struct fit_result result;
};

static inline double fit_seconds_spent(const struct fit *fit)
{
    return system_seconds() - fit->start_time;
}

// Searches, and finds the best's rivals, as far as the host and the time limit allow.
bool fit_search(struct fit *fit, struct starsift_error *error);

// Then chooses the result's parameters, and measures their errors.
bool fit_settle(struct fit *fit, struct starsift_error *error);

// The exact fitness, or FAILED_FITNESS if the model is unsound. Nothing stops this.
bool fit_sound_fitness(struct fit *fit, const union parameters *parameters, double *fitness,
                       struct starsift_error *error);

#endif
