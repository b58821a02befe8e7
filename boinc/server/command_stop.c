// stop and resume: whether a campaign may submit.
#include <inttypes.h>
#include <string.h>

#include "boinc/server/commands.h"
#include "boinc/server/standing.h"
#include "boinc/server/task.h"
#include "report/describe.h"

static bool set_stopped(const struct campaign *campaign, bool stopped, struct starsift_error *error)
{
    return EXECUTE(campaign->database, error, "UPDATE campaign SET stopped = ? WHERE id = ?",
                   integer(stopped), integer(campaign->id));
}

// BOINC then reports it to the assimilator as failed.
static bool cancel_job(const struct project *project, const struct task *task,
                       struct starsift_error *error)
{
    struct job_name name = job_name(task);
    struct program_output output;
    return project_run(project, (const char *[]){"cancel_jobs", "--name", name.text, NULL}, &output,
                       error) ||
           strstr(output.text, "No workunit named");
}

// An unsent task may have become a job just before its submit was killed, so those are tried too.
static bool cancel_jobs(const struct campaign *campaign, struct starsift_error *error)
{
    const struct project *project = &campaign->database->project;
    if (!project_lock(project, error))
        return false;
    struct query tasks = QUERY(
        campaign->database, "SELECT id FROM task WHERE campaign = ? AND state IN ('unsent', 'out')",
        integer(campaign->id));
    bool cancelled = true;
    while (cancelled && query_next(&tasks)) {
        struct task task;
        cancelled =
            task_numbered(campaign->database, sqlite3_column_int64(tasks.row, 0), &task, error) &&
            cancel_job(project, &task, error);
    }
    return query_end(&tasks, error) && cancelled;
}

static bool stop(struct campaign *campaign, const struct request *request,
                 struct starsift_error *error)
{
    struct task_counts counts;
    if (!set_stopped(campaign, true, error) || !count_tasks(campaign, &counts, error) ||
        (request->cancel && !cancel_jobs(campaign, error)))
        return false;
    printf("Stopped %s, %s %" PRId64 " task%s out.\n", campaign->name,
           request->cancel ? "and cancelled the" : "with", counts.out, plural((size_t)counts.out));
    return true;
}

static bool resume(struct campaign *campaign, const struct request *request,
                   struct starsift_error *error)
{
    (void)request;
    if (!set_stopped(campaign, false, error))
        return false;
    printf("%s may submit again.\n", campaign->name);
    return true;
}

bool server_stop(const struct request *request, struct starsift_error *error)
{
    return with_campaign(request, stop, error);
}

bool server_resume(const struct request *request, struct starsift_error *error)
{
    return with_campaign(request, resume, error);
}
