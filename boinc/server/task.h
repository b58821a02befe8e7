// A campaign's task, and the BOINC job that carries it.
#ifndef STARSIFT_BOINC_SERVER_TASK_H
#define STARSIFT_BOINC_SERVER_TASK_H

#include "boinc/server/campaign.h"
#include "result/work.h"

enum { TOKEN_DIGITS = 12, MAX_APPLICATION_BYTES = 100 };

enum task_kind {
    TASK_BUNDLE,
    TASK_SEARCH,    // from random starts alone
    TASK_FOLLOW_UP, // a search whose first start is one of the best fits so far
};

// A row of the table `task`.
struct task {
    int64_t id; // from 1
    int64_t campaign;
    char token[TOKEN_DIGITS + 1];
    char application[MAX_APPLICATION_BYTES + 1];
    enum task_kind kind;
    int64_t set_file;
    int size; // sets or starts
    double flops;
};

// If there is none, the task's id is 0.
bool task_numbered(struct database *database, int64_t id, struct task *task,
                   struct starsift_error *error);

// Records a task that BOINC does not have yet, and gives it its id and token. A search has no
// `origin` and `first_set`.
bool task_add(struct database *database, const struct task *task, const char *origin,
              size_t first_set, struct starsift_error *error);

struct order task_order(const struct task *task);

// "sift_TOKEN_ID". It holds no text of the operator's, as BOINC puts names in SQL and commands.
// The token is random, so that a database from a backup repeats no name that BOINC remembers.
struct job_name {
    char text[48];
};

struct job_name job_name(const struct task *task);

// The task that a name stands for: a job's, or that of one of its uploads, which BOINC makes by
// adding to it. A host has no say in either.
struct task_reference {
    int64_t id; // 0 if the name is of another form
    char token[TOKEN_DIGITS + 1];
};

struct task_reference task_reference(const char *name);

#endif
