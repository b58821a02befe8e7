// What all work on a survey runs on: its processors, and a host that hears from it between steps.
#ifndef STARSIFT_SURVEY_SURVEYOR_H
#define STARSIFT_SURVEY_SURVEYOR_H

#include "engine/backends.h"
#include "run/archive.h"
#include "run/host.h"
#include "sky/survey.h"

// The work in hand, as far as a checkpoint holds it.
struct survey_checkpoint {
    struct checkpoint_place place;
    archive_writer *writer;
    archive_reader *reader;
    void *state;
};

struct surveyor {
    const struct survey *survey;
    const struct host *host;
    struct backends backends;
    double deadline; // by system_seconds, after which it stops; 0: none
    double fraction; // that is done, for the host
    double last_poll;
    const struct survey_checkpoint *checkpoint; // NULL while there is nothing to save
    struct fingerprint fingerprint;             // empty until a checkpoint needs it
    bool is_stopped, is_out_of_time, has_saved;
};

// `climbs` says whether the work is of many gradients, which a GPU may repay. The arguments must
// outlive it. Close it after a failure too.
bool surveyor_open(struct surveyor *surveyor, const struct survey *survey,
                   const struct settings *settings, const struct host *host, bool climbs,
                   struct starsift_error *error);
void surveyor_close(struct surveyor *surveyor);

// Tells the host of progress and offers it a checkpoint. Fails with STARSIFT_STOPPED, after saving,
// if the work is to stop.
bool surveyor_poll(struct surveyor *surveyor, struct starsift_error *error);

// Calls task(context, i) for each i below `count` on the CPU's threads, and polls meanwhile.
bool surveyor_run(struct surveyor *surveyor, void (*task)(void *context, size_t index),
                  void *context, size_t count, struct starsift_error *error);

// Names a checkpoint by the survey, a word and some numbers, and reads it if there is one.
// From now on it is the one that is saved.
bool surveyor_resume(struct surveyor *surveyor, struct survey_checkpoint *checkpoint,
                     const char *word, const double *numbers, size_t count);

// Removes it if the result was delivered, and saves it otherwise.
void surveyor_settle(struct surveyor *surveyor, const struct survey_checkpoint *checkpoint,
                     bool delivered);

static inline const struct cpu_kernels *surveyor_kernels(const struct surveyor *surveyor)
{
    return surveyor->backends.cpu->kernels;
}

#endif
