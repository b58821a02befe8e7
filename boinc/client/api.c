#include "boinc/client/api.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool cannot_load(struct starsift_error *error)
{
    return fail(error, STARSIFT_BAD_INPUT,
                "init_data.xml makes this a BOINC task, but BOINC's library does not load: %s",
                dlerror());
}

// A copy beside the program comes first. The usual search then includes the slot, which the client
// puts on LD_LIBRARY_PATH.
static void *open_library(const char *name)
{
    char program[PATH_MAX], beside[2 * PATH_MAX];
    void *library = NULL;
    if (realpath("/proc/self/exe", program)) {
        snprintf(beside, sizeof beside, "%s/%s", dirname(program), name);
        library = dlopen(beside, RTLD_NOW);
    }
    return library ? library : dlopen(name, RTLD_NOW);
}

static bool load(struct api *api, struct starsift_error *error)
{
    const struct {
        const char *name;
        void *destination;
    } symbols[] = {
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
    void *library = open_library("libboinc.so.7") ? open_library("libboinc_api.so.7") : NULL;
    if (!library)
        return cannot_load(error);
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return cannot_load(error);
        memcpy(symbols[i].destination, &address, sizeof address);
    }
    return true;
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
