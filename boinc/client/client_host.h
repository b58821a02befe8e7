// The host of a run that a BOINC client started: it reports progress, and saves, pauses and stops
// when the client asks.
#ifndef STARSIFT_BOINC_CLIENT_CLIENT_HOST_H
#define STARSIFT_BOINC_CLIENT_CLIENT_HOST_H

#include "boinc/client/api.h"
#include "run/host.h"

struct client_host {
    struct host host; // points back here, so the whole must stay in place
    const struct api *api;
    bool throttled; // as in `struct grant`
    bool pausing;   // a suspension was seen in time for the run to save first
};

void client_host_begin(struct client_host *client, const struct api *api, bool throttled);

// By an earlier start of this task, which was then ended before the client heard of it.
bool results_were_delivered(void);

#endif
