// assimilate: what BOINC's script_assimilator calls once a job is over, and again if it was cut
// off.
//
// After a success BOINC deletes the upload, and after a failure its daemon quits with the job still
// pending. So only the server's own faults are failures.
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "boinc/server/commands.h"
#include "boinc/server/judge.h"
#include "cli/console.h"

static const char keeping_folder[] = "starsift_results";

static bool write_copy(const struct project *project, const char *name,
                       const struct file_content *content, struct starsift_error *error)
{
    char relative[sizeof keeping_folder + NAME_MAX + 1];
    snprintf(relative, sizeof relative, "%s/%s", keeping_folder, name);
    struct output output;
    if (!directory_make(project_path(project, keeping_folder).text, error) ||
        !output_open(&output, project_path(project, relative).text, error))
        return false;
    (void)fwrite(content->bytes, 1, content->size, output.stream);
    return output_commit(&output, error);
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
        if (upload_is_at_fault(upload.path, error))
            warn(&printed_warnings, "%s", error->message);
        return error->status == STARSIFT_REFUSED;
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
    if (!judge(campaign, task, upload, REVIEW_IF_NEW, error)) {
        if (error->status != STARSIFT_REFUSED)
            return false;
        warn(&printed_warnings, "%s", error->message);
    }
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
    struct database database = {0};
    struct campaign campaign;
    struct task task = {0};
    bool done = !upload.reference.id ||
                (database_open(&database, request->project_folder, OPEN_EXISTING, error) &&
                 task_find(&database, upload.reference, &task, &campaign, error)) ||
                blame_server(error);
    if (done && task.id)
        done = failed ? give_up(&database, &task, request->error_mask, error)
                      : count_result(&campaign, &task, upload, error);
    else if (done && !failed)
        done = keep_upload(request, upload, error);
    database_close(&database);
    return done;
}
