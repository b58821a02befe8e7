// A campaign: one workunit and its stars, the tasks that work on it, and its best fits.
#ifndef STARSIFT_BOINC_SERVER_CAMPAIGN_H
#define STARSIFT_BOINC_SERVER_CAMPAIGN_H

#include "boinc/server/costs.h"
#include "boinc/server/project.h"
#include "boinc/server/request.h"
#include "result/verification.h"

enum { MAX_CAMPAIGN_NAME_BYTES = 100 };

// A row of the table `campaign`, and the database that it is from.
struct campaign {
    struct database *database;
    int64_t id; // from 1
    char name[MAX_CAMPAIGN_NAME_BYTES + 1];
    char star_path[PATH_MAX];          // empty if it is not known
    char priors[MAX_PRIORS_BYTES + 1]; // of its samples
    int64_t workunit_file, star_file;
    int64_t budget;
    bool stopped, best_is_judged;
    double task_seconds, core_flops;
    struct search_cost search_cost;
};

// The first whose id is at least `id`. If there is none, the campaign's id is 0.
bool campaign_from(struct database *database, int64_t id, struct campaign *campaign,
                   struct starsift_error *error);

bool campaign_named(struct database *database, const char *name, struct campaign *campaign,
                    struct starsift_error *error);

// Opens the project's database, and acts on the campaign that the request's first operand names.
bool with_campaign(const struct request *request,
                   bool (*act)(struct campaign *campaign, const struct request *request,
                               struct starsift_error *error),
                   struct starsift_error *error);

// The workunit as hosts see it. The source gives any sets, but no paths.
bool campaign_load(const struct campaign *campaign, struct workunit_source source,
                   const struct warnings *warnings, struct workunit *workunit,
                   struct starsift_error *error);

// Refuses a path that would replace the database or the stars.
bool campaign_open_output(const struct campaign *campaign, const char *path, struct output *output,
                          struct starsift_error *error);

// Brings a campaign of version 1 up to date, repeats its warnings, and gives the workunit without
// its stars: even one that is now refused, so that its results stay readable.
bool campaign_open_results(const struct campaign *campaign, struct workunit *workunit,
                           struct starsift_error *error);

// These keep a warning for whoever reads the campaign's results, or all that this process has
// given.
bool campaign_warn(const struct campaign *campaign, const char *message,
                   struct starsift_error *error);
bool campaign_keep_warnings(const struct campaign *campaign, struct starsift_error *error);

// Keeps one more, if this flaw has kept a set from being the best.
bool campaign_warn_of_flaw(const struct campaign *campaign, struct flaw flaw,
                           struct starsift_error *error);

enum { TOKEN_DIGITS = 12, MAX_APPLICATION_BYTES = 100 };

enum task_kind {
    TASK_BUNDLE,
    TASK_SEARCH,    // from random starts alone
    TASK_FOLLOW_UP, // a search whose first start is one of the best fits so far
    TASK_SAMPLE,
};

// A row of the table `task`.
struct task {
    int64_t id; // from 1
    int64_t campaign;
    char token[TOKEN_DIGITS + 1];
    char application[MAX_APPLICATION_BYTES + 1];
    enum task_kind kind;
    int64_t set_file;
    int size; // sets, starts or effective draws
    double flops;
    bool is_for_gpus;  // only task_add reads this
    int climb_version; // that its job asks of a search; 0 if none
};

// If there is none, the task's id is 0.
bool task_numbered(struct database *database, int64_t id, struct task *task,
                   struct starsift_error *error);

// Records a task that BOINC does not have yet, and gives it its id and token. Only a bundle
// has `origin` and `first_set`.
bool task_add(struct database *database, const struct task *task, const char *origin,
              size_t first_set, struct starsift_error *error);

struct order task_order(const struct campaign *campaign, const struct task *task);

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

struct task_counts {
    int64_t all, unsent, out, valid, failed;
    int64_t searches, follow_ups, samples; // among the valid
};

bool count_tasks(const struct campaign *campaign, struct task_counts *counts,
                 struct starsift_error *error);

// The best set of a valid task.
struct best_set {
    int64_t task; // 0 if there is none
    double fitness;
    double set[MAX_PARAMETERS];
};

// The best with a finite fitness under `ceiling`. A set has `width` values.
bool campaign_best(const struct campaign *campaign, double ceiling, int width,
                   struct best_set *best, struct starsift_error *error);

// A database of version 1 let unsound sets win. This rules them out, once.
bool campaign_judge_best(const struct campaign *campaign, struct starsift_error *error);

// These decide a campaign's next tasks, and record them as unsent: all or none. The caller has the
// project's lock, and the workunit has its stars.

// As many as the request asks for and the budget allows.
bool plan_searches(struct campaign *campaign, const struct request *request,
                   const struct workunit *workunit, struct starsift_error *error);

bool plan_samples(struct campaign *campaign, const struct request *request,
                  const struct workunit *workunit, struct starsift_error *error);

// Bundles of the workunit's sets. If these very sets were submitted before, only the bundles that
// failed are planned again.
bool plan_bundles(const struct campaign *campaign, const struct request *request,
                  const struct workunit *workunit, struct starsift_error *error);

#endif
