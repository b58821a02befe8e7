#include "boinc/server/judge.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "boinc/server/draft.h"
#include "boinc/server/stored_file.h"
#include "result/result_file.h"
#include "result/verification.h"

// The best that is claimed, and 19 more: a host that skips a fifth of its sets passes once in 70.
enum { SAMPLED_SETS = 20 };

struct upload upload_at(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return (struct upload){path, name, task_reference(name)};
}

// A volunteer must not lose credit because the server lacks memory, a permission or its disk. But
// a missing file was never uploaded, and no wait will bring it.
bool upload_is_at_fault(const char *path, struct starsift_error *error)
{
    bool is_servers_fault = error->status == STARSIFT_OUT_OF_MEMORY ||
                            (access(path, R_OK) != 0 && errno != ENOENT && errno != ENOTDIR);
    error->status = is_servers_fault ? SERVER_FAULT : STARSIFT_REFUSED;
    return !is_servers_fault;
}

bool upload_read(const char *path, size_t max_size, struct claim *claim,
                 struct starsift_error *error)
{
    if (claim_read_at_most(claim, path, max_size, error))
        return true;
    (void)upload_is_at_fault(path, error);
    return false;
}

struct trial {
    const struct campaign *campaign;
    const struct task *task;
    struct upload upload;
    struct workunit workunit; // as it was sent
    struct claim claim;
    struct verification verification;
};

static bool prepare(struct trial *trial, struct starsift_error *error)
{
    trial->verification = (struct verification){.tolerance = DEFAULT_FITNESS_TOLERANCE,
                                                .sample_size = SAMPLED_SETS,
                                                .includes_best = true,
                                                .settings = {.backend = BACKEND_CPU, .threads = 1}};
    if (getentropy(&trial->verification.seed, sizeof trial->verification.seed) != 0)
        return fail(error, SERVER_FAULT, "the system gives no random seed: %s", strerror(errno));
    struct file_view sets;
    bool loaded =
        stored_file_view(trial->campaign->database, trial->task->set_file, &sets, error) &&
        campaign_load(trial->campaign, (struct workunit_source){.sets_path = sets.path},
                      &(struct warnings){0}, &trial->workunit, error);
    file_view_close(&sets);
    return loaded || blame_server(error);
}

static bool examine(struct trial *trial, struct starsift_error *error)
{
    const char *path = trial->upload.path;
    const struct workunit *workunit = &trial->workunit;
    struct order order = task_order(trial->task);
    if (!upload_read(path, result_file_max_bytes(workunit, workunit->set_count), &trial->claim,
                     error))
        return false;
    if (trial->claim.is_log)
        return fail(error, STARSIFT_REFUSED, "%s: is a log, not a result file", path);
    if (!order_matches(&trial->claim.order, &order, error))
        return fail(error, STARSIFT_REFUSED, "%s: is for another job: %s", path, error->message);
    return claim_verify(&trial->claim, workunit, &(struct host){0}, &trial->verification, error);
}

// A result that has been counted stays as it is.
static bool record(const struct trial *trial, const char *refusal, struct span parameters,
                   struct span fitnesses, struct starsift_error *error)
{
    return EXECUTE(trial->campaign->database, error,
                   "INSERT OR REPLACE INTO result"
                   " (name, task, campaign, refusal, fitness, parameters, fitnesses)"
                   " SELECT ?1, id, campaign, ?3, iif(?3 IS NULL, ?4, NULL), ?5, ?6 FROM task"
                   " WHERE id = ?2 AND result IS NOT ?1",
                   text(trial->upload.name), integer(trial->task->id), text(refusal),
                   real(trial->verification.best_fitness), text_of_span(parameters),
                   text_of_span(fitnesses));
}

// Only numbers are kept, written anew, so no text of the host's reaches an export.
static bool record_acceptance(const struct trial *trial, struct starsift_error *error)
{
    const struct claim *claim = &trial->claim;
    struct draft parameters = {0}, fitnesses = {0};
    bool recorded = draft_rows(&parameters, trial->verification.best_set, 1,
                               trial->workunit.free_count, error) &&
                    (trial->task->kind != TASK_BUNDLE ||
                     draft_rows(&fitnesses, claim->fitnesses, claim->set_count, 1, error)) &&
                    record(trial, NULL, draft_text(&parameters), draft_text(&fitnesses), error);
    draft_free(&parameters);
    draft_free(&fitnesses);
    return recorded || blame_server(error);
}

static bool try_upload(struct trial *trial, struct starsift_error *error)
{
    if (!prepare(trial, error))
        return false;
    if (examine(trial, error))
        return record_acceptance(trial, error);
    if (error->status != STARSIFT_REFUSED)
        return blame_server(error);
    struct starsift_error refusal = *error;
    if (record(trial, refusal.message, (struct span){0}, (struct span){0}, error))
        *error = refusal;
    return false;
}

// BOINC asks about a counted result again when a late replica arrives, and would blame that one.
bool judge(const struct campaign *campaign, const struct task *task, struct upload upload,
           enum review review, struct starsift_error *error)
{
    struct query verdict = QUERY(campaign->database,
                                 "SELECT refusal FROM result JOIN task ON task.id = result.task"
                                 " WHERE name = ? AND (? OR task.result = name)",
                                 text(upload.name), integer(review == REVIEW_IF_NEW));
    bool stands = query_next(&verdict), accepted = false;
    if (stands) {
        struct span refusal = query_text(&verdict, 0);
        accepted = span_is_empty(refusal) || fail(error, STARSIFT_REFUSED, "%s", refusal.start);
    }
    if (!query_end(&verdict, error))
        return false;
    if (stands)
        return accepted;

    struct trial trial = {.campaign = campaign, .task = task, .upload = upload};
    accepted = try_upload(&trial, error);
    free(trial.verification.checked_sets);
    claim_free(&trial.claim);
    workunit_free(&trial.workunit);
    return accepted;
}
