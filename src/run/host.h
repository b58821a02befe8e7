// Whoever a run works for: a terminal, a BOINC client or a library's caller.
//
// The run calls these from its caller's thread, about ten times a second or more, and only while
// its other threads and the GPU are idle. Each time it reports progress, then offers a checkpoint
// if it has one to write, then asks whether to stop. Any of them may be NULL.
#ifndef STARSIFT_RUN_HOST_H
#define STARSIFT_RUN_HOST_H

#include "base/error.h"

struct host {
    void *context;
    struct warnings warnings;

    // From 0 to 1 over the whole workunit. The first call tells where a resumed run starts.
    void (*progress)(void *context, double fraction);

    // True makes the run save and stop. To pause the run, block here.
    bool (*should_stop)(void *context);

    // Whether should_stop is about to block. Then a checkpoint is offered, whatever r_increment is.
    bool (*is_pausing)(void *context);

    // Every true answer is followed by checkpoint_done, whether or not the write succeeded.
    bool (*checkpoint_due)(void *context);
    void (*checkpoint_done)(void *context);

    // Once, when the results have arrived whole and the checkpoint is about to be removed.
    void (*delivered)(void *context);
};

#endif
