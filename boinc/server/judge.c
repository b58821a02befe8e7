#include "boinc/server/judge.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "boinc/server/audit.h"
#include "boinc/server/draft.h"
#include "boinc/server/stored_file.h"
#include "result/result_file.h"
#include "result/verification.h"

struct upload upload_at(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return (struct upload){path, name, task_reference(name)};
}

// A volunteer must not lose credit because the server lacks memory, a permission or its disk. But
// a missing file was never uploaded, and no wait will bring it.
bool blame_upload_or_server(const char *path, struct starsift_error *error)
{
    bool is_servers_fault = error->status == STARSIFT_OUT_OF_MEMORY ||
                            (access(path, R_OK) != 0 && errno != ENOENT && errno != ENOTDIR);
    error->status = is_servers_fault ? SERVER_FAULT : STARSIFT_REFUSED;
    return false;
}

bool upload_find_task(struct upload upload, const char *project_folder, struct database *database,
                      struct campaign *campaign, struct task *task, struct starsift_error *error)
{
    *database = (struct database){0};
    *task = (struct task){0};
    if (!upload.reference.id)
        return true;
    if (!database_open(database, project_folder, OPEN_EXISTING, error) ||
        !task_numbered(database, upload.reference.id, task, error))
        return blame_server(error);
    if (strcmp(task->token, upload.reference.token) != 0)
        *task = (struct task){0};
    return !task->id || campaign_from(database, task->campaign, campaign, error);
}

struct trial {
    const struct campaign *campaign;
    const struct task *task;
    struct upload upload;
    struct workunit workunit; // as it was sent
    struct claim claim;
    struct proven_fit best;
};

static bool load_workunit(struct trial *trial, struct starsift_error *error)
{
    struct file_view sets;
    bool loaded =
        stored_file_view(trial->campaign->database, trial->task->set_file, &sets, error) &&
        campaign_load(trial->campaign, (struct workunit_source){.sets_path = sets.path},
                      &(struct warnings){0}, &trial->workunit, error);
    file_view_close(&sets);
    return loaded;
}

static bool examine(struct trial *trial, struct starsift_error *error)
{
    const char *path = trial->upload.path;
    const struct workunit *workunit = &trial->workunit;
    struct claim *claim = &trial->claim;
    struct order order = task_order(trial->task);
    if (!claim_read_for_audit(claim, path, result_file_max_bytes(workunit, workunit->set_count),
                              error))
        return blame_upload_or_server(path, error);
    if (claim->is_log)
        return fail(error, STARSIFT_REFUSED, "%s: is a log, not a result file", path);
    if (!order_matches(&claim->order, &order, error))
        return fail(error, STARSIFT_REFUSED, "%s: is for another job: %s", path, error->message);
    return claim_is_for(claim, workunit, error) &&
           audit_claim(claim, workunit, &trial->best, error);
}

static bool record(const struct trial *trial, const char *refusal, struct span parameters,
                   struct span fitnesses, struct starsift_error *error)
{
    return EXECUTE(
        trial->campaign->database, error,
        "INSERT INTO result (name, task, campaign, refusal, fitness, parameters, fitnesses)"
        " VALUES (?1, ?2, ?3, ?4, iif(?4 IS NULL, ?5, NULL), ?6, ?7) ON CONFLICT (name)"
        " DO UPDATE SET refusal = ?4, fitness = excluded.fitness, parameters = ?6,"
        " fitnesses = ?7 WHERE refusal IS NOT NULL",
        text(trial->upload.name), integer(trial->task->id), integer(trial->campaign->id),
        text(refusal), real(trial->best.fitness), text_of_span(parameters),
        text_of_span(fitnesses));
}

// Only numbers are kept, written anew, so no text of the host's reaches an export.
static bool record_acceptance(const struct trial *trial, struct starsift_error *error)
{
    const struct claim *claim = &trial->claim;
    struct draft parameters = {0}, fitnesses = {0};
    bool recorded =
        draft_rows(&parameters, trial->best.set, 1, trial->workunit.free_count, error) &&
        (trial->task->kind != TASK_BUNDLE ||
         draft_rows(&fitnesses, claim->fitnesses, claim->set_count, 1, error)) &&
        record(trial, NULL, draft_text(&parameters), draft_text(&fitnesses), error);
    draft_free(&parameters);
    draft_free(&fitnesses);
    return recorded;
}

static bool try_upload(struct trial *trial, struct starsift_error *error)
{
    if (load_workunit(trial, error) && examine(trial, error) && record_acceptance(trial, error))
        return true;
    if (error->status != STARSIFT_REFUSED)
        return blame_server(error);
    struct starsift_error refusal = *error;
    if (record(trial, refusal.message, (struct span){0}, (struct span){0}, error))
        *error = refusal;
    return false;
}

// BOINC asks about a valid result again when a late replica arrives, and would blame that one.
bool judge(const struct campaign *campaign, const struct task *task, struct upload upload,
           struct starsift_error *error)
{
    int64_t is_accepted = 0;
    if (!query_run(QUERY(campaign->database, "SELECT refusal IS NULL FROM result WHERE name = ?",
                         text(upload.name)),
                   &is_accepted, error))
        return false;
    struct trial trial = {.campaign = campaign, .task = task, .upload = upload};
    bool valid = is_accepted || try_upload(&trial, error);
    claim_free(&trial.claim);
    workunit_free(&trial.workunit);
    return valid;
}
