#include "boinc/client/api.h"

#include <signal.h>

#include "base/library.h"

static bool load(struct api *api, struct starsift_error *error)
{
    const struct symbol symbols[] = {
        {"boinc_status", &api->status},
        {"boinc_init_options", &api->init_options},
        {"boinc_is_standalone", &api->is_standalone},
        {"boinc_resolve_filename", &api->resolve_filename},
        {"boinc_fraction_done", &api->fraction_done},
        {"boinc_time_to_checkpoint", &api->time_to_checkpoint},
        {"boinc_begin_critical_section", &api->begin_critical_section},
        {"boinc_checkpoint_completed", &api->checkpoint_completed},
        {"boinc_finish", &api->finish},
        {"_Z20boinc_temporary_exitiPKcb", &api->temporary_exit}, // declared for C++ alone
    };
    // The second needs the first, and would not look for it beside itself.
    // The usual search includes the slot, which the client puts on LD_LIBRARY_PATH.
    if (library_load("libboinc.so.7", NULL, 0) &&
        library_load("libboinc_api.so.7", symbols, COUNT_OF(symbols)))
        return true;
    return fail(error, STARSIFT_BAD_INPUT,
                "init_data.xml makes this a BOINC task, but BOINC's library does not load: %s",
                library_failure());
}

// The API raises SIGALRM ten times a second, to read the CPU time in its handler. We keep the
// signal blocked, and every later thread inherits that, the CUDA driver's included. So no system
// call is ever interrupted.
static void mask_alarm(int how)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(how, &alarm, NULL);
}

void api_measure_cpu_time(void)
{
    mask_alarm(SIG_UNBLOCK);
    mask_alarm(SIG_BLOCK);
}

bool api_start(struct api *api, struct starsift_error *error)
{
    // With direct_process_action, the API would stop threads one at a time, exit without a last
    // checkpoint, and ignore a quit while suspended.
    BOINC_OPTIONS options = {.main_program = 1,
                             .check_heartbeat = 1,
                             .handle_process_control = 1,
                             .send_status_msgs = 1,
                             .direct_process_action = 0};
    if (!load(api, error))
        return false;
    mask_alarm(SIG_BLOCK);
    int failure = api->init_options(&options);
    return !failure ||
           fail(error, STARSIFT_BAD_INPUT, "the BOINC API does not start: its error %d", failure);
}
