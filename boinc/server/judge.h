// Decides whether an upload is a true result of a campaign's task, and records the verdict.
#ifndef STARSIFT_BOINC_SERVER_JUDGE_H
#define STARSIFT_BOINC_SERVER_JUDGE_H

#include "boinc/server/task.h"

// A file that a host sent, under the name that BOINC gave it.
struct upload {
    const char *path, *name;
    struct task_reference reference; // its id is 0 if the name is not of a task's form
};

struct upload upload_at(const char *path);

// For a failure to read one. The status becomes STARSIFT_REFUSED if the file is at fault, and
// otherwise SERVER_FAULT. Always false.
bool blame_upload_or_server(const char *path, struct starsift_error *error);

// The task that it is for. Its id is 0 if there is none; only a name of a task's form needs the
// database, which is then left open.
bool upload_find_task(struct upload upload, const char *project_folder, struct database *database,
                      struct campaign *campaign, struct task *task, struct starsift_error *error);

// Fails with one of those two statuses. If it succeeds or refuses, the database has the verdict,
// and all that is wanted of a valid result. That stands, whatever becomes of the file.
bool judge(const struct campaign *campaign, const struct task *task, struct upload upload,
           struct starsift_error *error);

#endif
