// Decides whether an upload is a true result of a campaign's task, and records the verdict.
#ifndef STARSIFT_BOINC_SERVER_JUDGE_H
#define STARSIFT_BOINC_SERVER_JUDGE_H

#include "boinc/server/task.h"
#include "result/claim.h"

// A file whose name is that of a task's upload.
struct upload {
    const char *path, *name;
    struct task_reference reference; // its id is 0 for any other file
};

struct upload upload_at(const char *path);

// After a failure to read one: whose fault it is. The status becomes STARSIFT_REFUSED for the
// file's own, and otherwise SERVER_FAULT.
bool upload_is_at_fault(const char *path, struct starsift_error *error);

// Fails with one of those two.
bool upload_read(const char *path, size_t max_size, struct claim *claim,
                 struct starsift_error *error);

enum review {
    REVIEW_AFRESH, // unless the result has been counted
    REVIEW_IF_NEW, // only if no verdict is on record
};

// Fails as upload_read does. If it succeeds or refuses, the database has the verdict, and all that
// is wanted of a valid result.
bool judge(const struct campaign *campaign, const struct task *task, struct upload upload,
           enum review review, struct starsift_error *error);

#endif
