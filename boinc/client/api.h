// The BOINC API, loaded only when a client has started us. Linking to it instead would make every
// standalone run load it and the C++ library, and fail on a machine without them.
#ifndef STARSIFT_BOINC_CLIENT_API_H
#define STARSIFT_BOINC_CLIENT_API_H

#include <boinc/boinc_api.h>

#include "base/error.h"

// Each is BOINC's own symbol of that name, less "boinc_".
struct api {
    volatile BOINC_STATUS *status;
    __typeof__(boinc_init_options) *init_options;
    __typeof__(boinc_is_standalone) *is_standalone;
    __typeof__(boinc_resolve_filename) *resolve_filename;
    __typeof__(boinc_fraction_done) *fraction_done;
    __typeof__(boinc_time_to_checkpoint) *time_to_checkpoint;
    __typeof__(boinc_begin_critical_section) *begin_critical_section;
    __typeof__(boinc_checkpoint_completed) *checkpoint_completed;
    __typeof__(boinc_finish) *finish;
    int (*temporary_exit)(int delay_seconds, const char *reason, bool is_notice);
};

// Call before starting any thread. From here on standard error goes to stderr.txt, and the client's
// requests only set the flags in `status`.
bool api_start(struct api *api, struct starsift_error *error);

// Brings the CPU time that the API reports up to date.
void api_measure_cpu_time(void);

#endif
