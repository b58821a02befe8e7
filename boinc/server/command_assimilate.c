// assimilate: what script_assimilator calls once a job is over, and again if it was cut off.
//
// After a success BOINC deletes the upload, and after a failure its daemon quits with the job still
// pending. So only the server's own faults are failures.
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "boinc/server/commands.h"
#include "boinc/server/judge.h"
#include "cli/console.h"
#include "result/claim.h"

static const char keeping_folder[] = "starsift_results";

// Whether the failure was the upload's own, and has been told.
static bool only_warn_of_refusal(const struct starsift_error *error)
{
    if (error->status == STARSIFT_REFUSED)
        warn(&printed_warnings, "%s", error->message);
    return error->status == STARSIFT_REFUSED;
}

static bool write_copy(const struct project *project, const char *name,
                       const struct file_content *content, struct starsift_error *error)
{
    char relative[sizeof keeping_folder + NAME_MAX + 1];
    snprintf(relative, sizeof relative, "%s/%s", keeping_folder, name);
    return directory_make(project_path(project, keeping_folder).text, error) &&
           file_write(project_path(project, relative).text, content->bytes, content->size, error);
}

// For a job that the operator made with create_work, or that the database does not know.
static bool keep_upload(const struct request *request, struct upload upload,
                        struct starsift_error *error)
{
    struct project project;
    if (!project_find(&project, request->project_folder, error))
        return blame_server(error);
    struct file_content content;
    if (!file_read(upload.path, MAX_RESULT_BYTES, &content, error)) {
        (void)blame_upload_or_server(upload.path, error);
        return only_warn_of_refusal(error);
    }
    bool kept = write_copy(&project, upload.name, &content, error);
    free(content.bytes);
    if (kept)
        printf("Kept in %s/, as it belongs to no campaign.\n", keeping_folder);
    return kept;
}

static bool give_up(struct database *database, const struct task *task, int error_mask,
                    struct starsift_error *error)
{
    return EXECUTE(database, error,
                   "UPDATE task SET state = 'failed', error_mask = nullif(?, -1)"
                   " WHERE id = ? AND state IN ('unsent', 'out')",
                   integer(error_mask), integer(task->id));
}

// What counts is what the validator saw, whatever has become of the file since.
static bool count_result(const struct campaign *campaign, const struct task *task,
                         struct upload upload, struct starsift_error *error)
{
    struct database *database = campaign->database;
    if (!judge(campaign, task, upload, error) && !only_warn_of_refusal(error))
        return false;
    return database_begin(database, error) &&
           database_end(database,
                        EXECUTE(database, error,
                                "UPDATE task SET state = 'valid', result = name,"
                                " fitness = result.fitness FROM result WHERE name = ? AND"
                                " refusal IS NULL AND task.id = result.task AND state != 'valid'",
                                text(upload.name)) &&
                            give_up(database, task, -1, error),
                        error);
}

bool server_assimilate(const struct request *request, struct starsift_error *error)
{
    bool failed = request->error_mask >= 0;
    struct upload upload = upload_at(request->operands[failed ? 0 : 1]);
    struct database database;
    struct campaign campaign;
    struct task task;
    bool done =
        upload_find_task(upload, request->project_folder, &database, &campaign, &task, error);
    if (done && task.id)
        done = failed ? give_up(&database, &task, request->error_mask, error)
                      : count_result(&campaign, &task, upload, error);
    else if (done && !failed)
        done = keep_upload(request, upload, error);
    database_close(&database);
    return done;
}
