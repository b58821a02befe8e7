// The BOINC client that started us, as the host of a run: it hears of progress, and asks us to
// save, pause and stop.
#ifndef STARSIFT_BOINC_CLIENT_CLIENT_H
#define STARSIFT_BOINC_CLIENT_CLIENT_H

#include "base/file.h"
#include "engine/settings.h"
#include "run/host.h"

#define INIT_DATA_PATH "init_data.xml"
#define JOB_PREFIX "sift_" // of the names of a campaign's jobs, and so of their tasks

// What the client assigns to a task, and what the volunteer prefers.
struct init_data {
    char result_name[256]; // BOINC's name for this task; empty if the file has none
    bool has_gpu;
    char gpu_type[128]; // NVIDIA, ATI, intel_gpu, apple_gpu, or another maker's own name
    int device;         // among that maker's; negative if the client names none
    int opencl_index;   // within its OpenCL platform; likewise
    bool is_for_opencl; // by the plan class's name
    int threads;
    bool throttled; // the client holds down CPU use, by suspending us every few seconds

    // Project preferences, as in `struct settings`.
    double launch_frequency;
    bool long_launches, no_gpu_checkpoints;
};

bool init_data_read(struct init_data *data, struct starsift_error *error);

// The client's choice of processor wins over flags. Flags win over all the rest.
bool init_data_apply(const struct init_data *data, struct settings *settings,
                     struct starsift_error *error);

// Our number for the OpenCL device that the client means. No other ever stands in for it.
bool find_assigned_device(const struct init_data *data, int *number, struct starsift_error *error);

// Whether the current folder is a slot that a client has prepared.
bool client_is_present(void);

// Call before starting any thread. From here on standard error goes to stderr.txt.
bool client_connect(struct starsift_error *error);

// In a slot, each of a job's files is a small text file that says where the real one is. This
// points `name`, unless it is NULL, at the real path, which is kept in `path`.
bool client_resolve(const char **name, char path[PATH_SIZE], struct starsift_error *error);

// Whether an earlier start of this very task delivered that file, and was ended before the client
// heard of it.
bool client_has_result(const struct init_data *data, const char *result_path);

// `data` must outlive the run. From here on SIGINT and SIGTERM stop the run, not the process.
struct host client_host(struct init_data *data, struct warnings warnings);

// Tells the client how the task ended. Returns the exit status, unless BOINC has ended the process.
int client_finish(const struct starsift_error *outcome);

#endif
