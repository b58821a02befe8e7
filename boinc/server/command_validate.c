// check, compare and assimilate: what BOINC's script_validator and script_assimilator call.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "boinc/server/campaign.h"
#include "boinc/server/database.h"
#include "boinc/server/project.h"
#include "boinc/server/request.h"
#include "cli/console.h"
#include "fit/space.h"
#include "report/describe.h"
#include "report/number.h"
#include "result/claim.h"
#include "result/result_file.h"
#include "result/verification.h"
#include "run/objective.h"

// A file that a host sent, under the name that BOINC gave it.
struct upload {
    const char *path, *name;
    struct task_reference reference; // its id is 0 if the name is not of a task's form
};

// A set within the workunit's bounds, and the server's own figure for it.
struct proven_fit {
    double fitness; // FAILED_FITNESS if the claim has no such set
    double set[MAX_PARAMETERS];
};

enum {
    SAMPLED_SETS = 20,    // a host that skips a fifth of its sets passes once in 87 tries
    MOST_CANDIDATES = 20, // for a bundle's best
};

struct audit {
    const struct claim *claim;
    const struct workunit *workunit;
    struct objective *objective;
    struct starsift_error *error;
};

// The truth is FAILED_FITNESS where the server has no figure to hold against the claim.
static bool check_set(const struct audit *audit, size_t index, const double *set, double *truth)
{
    double claimed = audit->claim->fitnesses[index], difference = 0;
    return objective_evaluate(audit->objective, set, truth, NULL, audit->error) &&
           (*truth == FAILED_FITNESS ||
            fitnesses_agree(claimed, *truth, DEFAULT_FITNESS_TOLERANCE, &difference) ||
            fail(audit->error, STARSIFT_REFUSED,
                 "%s: the fitness of set %zu is given as %s, but is %s", audit->claim->path,
                 index + 1, number_short(claimed).text, number_short(*truth).text));
}

static bool check_search(const struct audit *audit, struct proven_fit *best)
{
    return admit_found_set(audit->claim, audit->workunit, best->set, audit->error) &&
           check_set(audit, 0, best->set, &best->fitness) &&
           (best->fitness != FAILED_FITNESS ||
            fail(audit->error, STARSIFT_REFUSED,
                 "%s: no search ends there, as the reduced method gives that set no fitness",
                 audit->claim->path));
}

static bool check_sample(const struct audit *audit)
{
    uint64_t seed = 0;
    if (getentropy(&seed, sizeof seed) != 0)
        return fail(audit->error, SERVER_FAULT, "the system gives no random seed: %s",
                    strerror(errno));
    size_t sample[SAMPLED_SETS], set_count = audit->workunit->set_count;
    size_t count = set_count < SAMPLED_SETS ? set_count : SAMPLED_SETS;
    draw_sample(sample, count, set_count, seed);
    double truth = 0;
    for (size_t i = 0; i < count; i++)
        if (!check_set(audit, sample[i], workunit_set(audit->workunit, sample[i]), &truth))
            return false;
    return true;
}

// The set with the highest claim among those that are within bounds and not `tried`, or SIZE_MAX.
static size_t next_candidate(const struct audit *audit, const struct space *space,
                             const bool *tried)
{
    size_t candidate = SIZE_MAX;
    double highest = FAILED_FITNESS;
    for (size_t i = 0; i < audit->workunit->set_count; i++) {
        if (tried[i] || audit->claim->fitnesses[i] <= highest)
            continue;
        union parameters parameters =
            workunit_parameters(audit->workunit, workunit_set(audit->workunit, i));
        if (space_admit(space, &parameters) < 0) {
            candidate = i;
            highest = audit->claim->fitnesses[i];
        }
    }
    return candidate;
}

static bool check_best_set(const struct audit *audit, struct proven_fit *best)
{
    const struct workunit *workunit = audit->workunit;
    struct space space;
    bool *tried = allocate(workunit->set_count, sizeof *tried, audit->error);
    bool holds = tried && space_init(&space, workunit, NULL, audit->error);
    for (int i = 0; holds && i < MOST_CANDIDATES && best->fitness == FAILED_FITNESS; i++) {
        size_t candidate = next_candidate(audit, &space, tried);
        if (candidate == SIZE_MAX)
            break;
        tried[candidate] = true;
        memcpy(best->set, workunit_set(workunit, candidate),
               (size_t)workunit->free_count * sizeof *best->set);
        holds = check_set(audit, candidate, best->set, &best->fitness);
    }
    free(tried);
    return holds;
}

// The claim is a result file of this very workunit. Fails with STARSIFT_REFUSED if it is false.
static bool audit_claim(const struct claim *claim, const struct workunit *workunit,
                        struct proven_fit *best, struct starsift_error *error)
{
    const struct settings one_core = {.backend = BACKEND_CPU, .threads = 1};
    const struct warnings unheard = {0};
    struct audit audit = {claim, workunit, objective_create(workunit, &one_core, &unheard, error),
                          error};
    *best = (struct proven_fit){.fitness = FAILED_FITNESS};
    bool holds = audit.objective && (claim->order.kind == KIND_SEARCH
                                         ? check_search(&audit, best)
                                         : check_best_set(&audit, best) && check_sample(&audit));
    objective_free(audit.objective);
    return holds;
}

static struct upload upload_at(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return (struct upload){path, name, task_reference(name)};
}

// For a failure to read one. The status becomes STARSIFT_REFUSED if the file is at fault, and
// otherwise SERVER_FAULT. Always false.
// A volunteer must not lose credit because the server lacks memory, a permission or its disk. But
// a missing file was never uploaded, and no wait will bring it.
static bool blame_upload_or_server(const char *path, struct starsift_error *error)
{
    bool is_servers_fault = error->status == STARSIFT_OUT_OF_MEMORY ||
                            (access(path, R_OK) != 0 && errno != ENOENT && errno != ENOTDIR);
    error->status = is_servers_fault ? SERVER_FAULT : STARSIFT_REFUSED;
    return false;
}

// The task that it is for. Its id is 0 if there is none; only a name of a task's form needs the
// database, which is then left open.
static bool upload_find_task(struct upload upload, const char *project_folder,
                             struct database *database, struct campaign *campaign,
                             struct task *task, struct starsift_error *error)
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

struct validation {
    const struct campaign *campaign;
    const struct task *task;
    struct upload upload;
    struct workunit workunit; // as it was sent
    struct claim claim;
    struct proven_fit best;
};

static bool load_workunit(struct validation *validation, struct starsift_error *error)
{
    struct file_view sets;
    bool loaded =
        stored_file_view(validation->campaign->database, validation->task->set_file, &sets,
                         error) &&
        campaign_load(validation->campaign, (struct workunit_source){.sets_path = sets.path},
                      &(struct warnings){0}, &validation->workunit, error);
    file_view_close(&sets);
    return loaded;
}

static bool examine(struct validation *validation, struct starsift_error *error)
{
    const char *path = validation->upload.path;
    const struct workunit *workunit = &validation->workunit;
    struct claim *claim = &validation->claim;
    struct order order = task_order(validation->task);
    if (!claim_read_for_audit(claim, path, result_file_max_bytes(workunit, workunit->set_count),
                              error))
        return blame_upload_or_server(path, error);
    if (claim->is_log)
        return fail(error, STARSIFT_REFUSED, "%s: is a log, not a result file", path);
    if (!order_matches(&claim->order, &order, error))
        return fail(error, STARSIFT_REFUSED, "%s: is for another job: %s", path, error->message);
    return claim_is_for(claim, workunit, error) &&
           audit_claim(claim, workunit, &validation->best, error);
}

static bool record(const struct validation *validation, const char *refusal, struct span parameters,
                   struct span fitnesses, struct starsift_error *error)
{
    return EXECUTE(
        validation->campaign->database, error,
        "INSERT INTO result (name, task, campaign, refusal, fitness, parameters, fitnesses)"
        " VALUES (?1, ?2, ?3, ?4, iif(?4 IS NULL, ?5, NULL), ?6, ?7) ON CONFLICT (name)"
        " DO UPDATE SET refusal = ?4, fitness = excluded.fitness, parameters = ?6,"
        " fitnesses = ?7 WHERE refusal IS NOT NULL",
        text(validation->upload.name), integer(validation->task->id),
        integer(validation->campaign->id), text(refusal), real(validation->best.fitness),
        text_of_span(parameters), text_of_span(fitnesses));
}

// Only numbers are kept, written anew, so no text of the host's reaches an export.
static bool record_acceptance(const struct validation *validation, struct starsift_error *error)
{
    const struct claim *claim = &validation->claim;
    struct memory_file parameters = {0}, fitnesses = {0};
    bool recorded = memory_file_rows(&parameters, validation->best.set, 1,
                                     validation->workunit.free_count, error) &&
                    (validation->task->kind != TASK_BUNDLE ||
                     memory_file_rows(&fitnesses, claim->fitnesses, claim->set_count, 1, error)) &&
                    record(validation, NULL, memory_file_text(&parameters),
                           memory_file_text(&fitnesses), error);
    memory_file_free(&parameters);
    memory_file_free(&fitnesses);
    return recorded;
}

static bool try_upload(struct validation *validation, struct starsift_error *error)
{
    if (load_workunit(validation, error) && examine(validation, error) &&
        record_acceptance(validation, error))
        return true;
    if (error->status != STARSIFT_REFUSED)
        return blame_server(error);
    struct starsift_error refusal = *error;
    if (record(validation, refusal.message, (struct span){0}, (struct span){0}, error))
        *error = refusal;
    return false;
}

// Fails with one of those two statuses. If it succeeds or refuses, the database has the verdict,
// and all that is wanted of a valid result. That stands, whatever becomes of the file.
// BOINC asks about a valid result again when a late replica arrives, and would blame that one.
static bool validate_upload(const struct campaign *campaign, const struct task *task,
                            struct upload upload, struct starsift_error *error)
{
    int64_t is_accepted = 0;
    if (!query_run(QUERY(campaign->database, "SELECT refusal IS NULL FROM result WHERE name = ?",
                         text(upload.name)),
                   &is_accepted, error))
        return false;
    struct validation validation = {.campaign = campaign, .task = task, .upload = upload};
    bool valid = is_accepted || try_upload(&validation, error);
    claim_free(&validation.claim);
    workunit_free(&validation.workunit);
    return valid;
}

static bool read_upload(struct claim *claim, const char *path, struct starsift_error *error)
{
    return claim_read(claim, path, error) || blame_upload_or_server(path, error);
}

static bool check_form(const struct request *request, struct starsift_error *error)
{
    struct claim claim;
    if (!read_upload(&claim, request->operands[0], error))
        return false;
    printf("Well formed: a %s of %zu set%s.\n", claim.is_log ? "log" : "result file",
           claim.set_count, plural(claim.set_count));
    claim_free(&claim);
    return true;
}

static bool compare_figures(const struct request *request, struct starsift_error *error)
{
    struct claim first = {0}, second = {0};
    double difference = 0;
    bool match = read_upload(&first, request->operands[0], error) &&
                 read_upload(&second, request->operands[1], error) &&
                 claims_match(&first, &second, request->tolerance, &difference, error);
    if (match)
        printf("They match: %zu set%s, largest difference %.2g, allowed %g.\n", first.set_count,
               plural(first.set_count), difference, request->tolerance);
    claim_free(&first);
    claim_free(&second);
    return match;
}

// Judges each file, if they are for a task that the database knows. One that it has lost, as to an
// older backup, can count in no campaign, so it is taken as any other job is.
static bool validate(const struct request *request,
                     bool (*otherwise)(const struct request *request, struct starsift_error *error),
                     struct starsift_error *error)
{
    struct upload first = upload_at(request->operands[0]);
    struct database database;
    struct campaign campaign;
    struct task task;
    bool valid =
        upload_find_task(first, request->project_folder, &database, &campaign, &task, error);
    for (int i = 0; valid && task.id && i < request->operand_count; i++)
        valid = validate_upload(&campaign, &task, upload_at(request->operands[i]), error);
    database_close(&database);
    if (!valid)
        return false;
    if (task.id)
        printf("Valid for task %" PRId64 ".\n", task.id);
    else if (first.reference.id)
        warn(&printed_warnings, "%s: the database has no such task, so nothing is recomputed",
             first.path);
    return task.id || otherwise(request, error);
}

bool server_check(const struct request *request, struct starsift_error *error)
{
    return validate(request, check_form, error);
}

// Two honest searches on different processors may end at different optima, so for one task it is
// enough that each is true.
bool server_compare(const struct request *request, struct starsift_error *error)
{
    struct task_reference first = upload_at(request->operands[0]).reference;
    struct task_reference second = upload_at(request->operands[1]).reference;
    bool are_of_one_task = first.id == second.id && strcmp(first.token, second.token) == 0;
    return are_of_one_task ? validate(request, compare_figures, error)
                           : compare_figures(request, error);
}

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
    if (!validate_upload(campaign, task, upload, error) && !only_warn_of_refusal(error))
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

// After a success BOINC deletes the upload, and after a failure its daemon quits with the job still
// pending. So only the server's own faults are failures.
bool server_assimilate(const struct request *request, struct starsift_error *error)
{
    bool failed = request->error_mask >= 0;
    if (request->operand_count == 1)
        warn(&printed_warnings,
             "job %s failed, but BOINC before release 1.6 does not say which task that is, so it "
             "stays out",
             request->operands[0]);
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
