// The BOINC client that started us, as the host of a run: it hears of progress, and asks us to
// save, pause and stop.
#ifndef STARSIFT_BOINC_CLIENT_CLIENT_H
#define STARSIFT_BOINC_CLIENT_CLIENT_H

#include <stdio.h>

#include "boinc/client/init_data.h"
#include "run/host.h"

// Whether the current folder is a slot that a client has prepared.
bool client_is_present(void);

// Call before starting any thread. From here on standard error goes to stderr.txt.
bool client_connect(struct starsift_error *error);

// In a slot, each of a job's files is a small text file that says where the real one is. This
// points `name`, unless it is NULL, at the real path, which is kept in `path`.
bool client_resolve(const char **name, char path[FILENAME_MAX], struct starsift_error *error);

// Whether an earlier start of this very task delivered that file, and was ended before the client
// heard of it.
bool client_has_result(const struct init_data *data, const char *result_path);

// `data` must outlive the run. From here on SIGINT and SIGTERM stop the run, not the process.
struct host client_host(struct init_data *data, struct warnings warnings);

// Tells the client how the task ended. Returns the exit status, unless BOINC has ended the process.
int client_finish(const struct starsift_error *outcome);

#endif
