// check, compare and assimilate: what BOINC's script_validator and script_assimilator call.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "boinc/server/campaign.h"
#include "cli/console.h"
#include "report/report.h"
#include "result/survey_result.h"

// A file that a host sent, under the name that BOINC gave it.
struct upload {
    const char *path, *name;
    struct task_reference reference; // its id is 0 if the name is not of a task's form
};

static struct upload upload_at(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return (struct upload){path, name, task_reference(name)};
}

// For a failure to read one. The status becomes STARSIFT_REFUSED or SERVER_FAULT. Always false.
// A volunteer must not lose credit because the server lacks memory, a permission or its disk. But
// a missing file was never uploaded, and no wait will bring it.
static bool blame_upload_or_server(const char *path, struct starsift_error *error)
{
    bool is_hosts_fault = error->status == STARSIFT_REFUSED || file_is_missing(path);
    error->status = is_hosts_fault ? STARSIFT_REFUSED : SERVER_FAULT;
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
    struct result result;
    struct checked_set best;
};

static bool refuse_copy(const struct validation *validation, int64_t original,
                        struct starsift_error *error)
{
    return fail(error, STARSIFT_REFUSED, "%s: is a copy of the result of task %" PRId64,
                validation->upload.path, original);
}

// Searches that reach one optimum by different paths differ in their last digits, unless nearly all
// their values lie on bounds. So values that are another task's to the last bit were copied. But a
// follow-up may honestly return its start, or the same as another from that start.
static bool check_is_own(const struct validation *validation, const char *parameters,
                         struct starsift_error *error)
{
    const int fewest_telling_values = 4;
    const struct checked_set *best = &validation->best;
    const struct task *task = validation->task;
    if (best->is_at_start || best->inner_count < fewest_telling_values)
        return true;
    struct query first =
        QUERY(validation->campaign->database,
              "SELECT iif(kind = 'search' OR (kind = 'follow-up' AND NOT ?3), task.id, 0)"
              " FROM result CROSS JOIN task ON task.id = result.task"
              " WHERE result.fitness BETWEEN ?1 - 1e-9 AND ?1 + 1e-9 AND parameters = ?2"
              " ORDER BY result.rowid LIMIT 1",
              real(best->fitness), text(parameters), integer(task->kind == TASK_FOLLOW_UP));
    int64_t original = 0;
    return query_run(first, &original, error) &&
           (!original || original == task->id || refuse_copy(validation, original, error));
}

static bool examine(struct validation *validation, struct starsift_error *error)
{
    const char *path = validation->upload.path;
    const struct workunit *workunit = &validation->workunit;
    struct result *result = &validation->result;
    struct order order = task_order(validation->campaign, validation->task);
    if (!result_read(result, path,
                     result_file_max_bytes(workunit, &order, workunit->bundle.set_count), true,
                     error))
        return blame_upload_or_server(path, error);
    if (result->is_log)
        return fail(error, STARSIFT_REFUSED, "%s: is a log, not a result file", path);
    if (!order_matches(&result->order, &order, error))
        return fail(error, STARSIFT_REFUSED, "%s: is for another job: %s", path, error->message);
    // A job that an earlier release sent asks for no trail that we could retrace.
    if (order.climb_version == CLIMB_VERSION && order.start_count > 1 &&
        result->order.climb_version != CLIMB_VERSION)
        return fail(error, STARSIFT_REFUSED, "%s: has no trail of version %d", path, CLIMB_VERSION);
    return result_audit(result, workunit, &validation->best, error);
}

static bool record(const struct validation *validation, const char *refusal, const char *parameters,
                   const char *fitnesses, struct starsift_error *error)
{
    return EXECUTE(
        validation->campaign->database, error,
        "INSERT INTO result (name, task, campaign, refusal, fitness, parameters, fitnesses)"
        " VALUES (?1, ?2, ?3, ?4, iif(?4 IS NULL, ?5, NULL), ?6, ?7) ON CONFLICT (name)"
        " DO UPDATE SET refusal = ?4, fitness = excluded.fitness, parameters = ?6,"
        " fitnesses = ?7 WHERE refusal IS NOT NULL",
        text(validation->upload.name), integer(validation->task->id),
        integer(validation->campaign->id), text(refusal), real(validation->best.fitness),
        text(parameters), text(fitnesses));
}

// A copy would count the same draws twice.
static bool keep_draws(const struct validation *validation, struct starsift_error *error)
{
    struct database *database = validation->campaign->database;
    const struct sample_part *part = &validation->result.part;
    int64_t file = 0, original = 0;
    if (!stored_file_add_rows(database, part->draws, part->chain_count * PART_CHAIN_LENGTH,
                              validation->workunit.bundle.free_count + 1, &file, error) ||
        !query_run(QUERY(database, "SELECT task FROM sample WHERE draws = ? AND task != ?",
                         integer(file), integer(validation->task->id)),
                   &original, error))
        return false;
    if (original)
        return refuse_copy(validation, original, error);
    return EXECUTE(database, error, "INSERT OR REPLACE INTO sample VALUES (?, ?, ?, ?, ?, ?, ?)",
                   text(validation->upload.name), integer(validation->task->id), integer(file),
                   real(validation->result.fitnesses[0]), real(part->log_evidence),
                   real(part->log_evidence_error), real(part->evaluations));
}

// Only numbers are kept, written anew, so no text of the host's reaches an export.
static bool accept_result(const struct validation *validation, struct starsift_error *error)
{
    const struct result *result = &validation->result;
    struct memory_file parameters = {0}, fitnesses = {0};
    bool is_empty = result->order.kind == KIND_SEARCH && result->fitnesses[0] == FAILED_FITNESS;
    bool recorded =
        memory_file_rows(&parameters, validation->best.values, 1,
                         validation->workunit.bundle.free_count, error) &&
        (result->order.kind == KIND_SAMPLE ? keep_draws(validation, error)
         : result->found
             ? check_is_own(validation, parameters.bytes, error)
             : memory_file_rows(&fitnesses, result->fitnesses, result->set_count, 1, error)) &&
        campaign_warn_of_flaw(validation->campaign, validation->best.flaw, error) &&
        (!is_empty ||
         campaign_warn(validation->campaign,
                       "some searches found no sound set; the grid may need more steps", error)) &&
        record(validation, NULL, parameters.bytes, fitnesses.bytes, error);
    free(parameters.bytes);
    free(fitnesses.bytes);
    return recorded;
}

static bool accept_survey_result(struct validation *validation, struct starsift_error *error)
{
    const char *path = validation->upload.path;
    struct order order = task_order(validation->campaign, validation->task);
    if (!survey_result_audit(path, validation->workunit.survey, &order, &validation->best, error))
        return blame_upload_or_server(path, error);
    struct memory_file parameters = {0};
    bool recorded = memory_file_rows(&parameters, validation->best.values, 1,
                                     workunit_set_size(&validation->workunit), error) &&
                    check_is_own(validation, parameters.bytes, error) &&
                    record(validation, NULL, parameters.bytes, NULL, error);
    free(parameters.bytes);
    return recorded;
}

static bool try_upload(struct validation *validation, struct starsift_error *error)
{
    struct stored_file sets;
    bool loaded =
        stored_file_open(validation->campaign->database, validation->task->set_file, &sets,
                         error) &&
        campaign_load(validation->campaign,
                      (struct workunit_source){.sets_path = "sets", .sets_bytes = sets.content},
                      NULL, &validation->workunit, error);
    stored_file_close(&sets);
    if (loaded && (validation->workunit.survey
                       ? accept_survey_result(validation, error)
                       : examine(validation, error) && accept_result(validation, error)))
        return true;
    if (error->status != STARSIFT_REFUSED)
        return blame_server(error);
    struct starsift_error refusal = *error;
    if (record(validation, refusal.message, NULL, NULL, error))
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
    result_free(&validation.result);
    workunit_free(&validation.workunit);
    return valid;
}

static bool read_upload(struct result *result, const char *path, struct starsift_error *error)
{
    return result_read(result, path, MAX_RESULT_BYTES, false, error) ||
           blame_upload_or_server(path, error);
}

static bool check_form(const struct request *request, struct starsift_error *error)
{
    struct result result;
    if (!read_upload(&result, request->operands[0], error))
        return false;
    printf("Well formed: a %s of %zu set%s.\n", result.is_log ? "log" : "result file",
           result.set_count, plural(result.set_count));
    result_free(&result);
    return true;
}

static bool compare_figures(const struct request *request, struct starsift_error *error)
{
    struct result first = {0}, second = {0};
    double difference = 0;
    bool match = read_upload(&first, request->operands[0], error) &&
                 read_upload(&second, request->operands[1], error) &&
                 result_matches(&first, &second, request->tolerance, &difference, error);
    if (match)
        printf("They match: %zu set%s, largest difference %.2g, allowed %g.\n", first.set_count,
               plural(first.set_count), difference, request->tolerance);
    result_free(&first);
    result_free(&second);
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

// For a job that the operator made with create_work, or that the database does not know.
static bool keep_upload(const struct request *request, struct upload upload,
                        struct starsift_error *error)
{
    struct project project;
    if (!project_find(&project, request->project_folder, error))
        return blame_server(error);
    struct file_content content;
    if (!result_bytes_read(upload.path, MAX_RESULT_BYTES, &content, error)) {
        (void)blame_upload_or_server(upload.path, error);
        return only_warn_of_refusal(error);
    }
    char name[sizeof keeping_folder + NAME_MAX + 1];
    snprintf(name, sizeof name, "%s/%s", keeping_folder, upload.name);
    bool kept = directory_make(project_path(&project, keeping_folder).text, error) &&
                file_write(project_path(&project, name).text, content.bytes, content.size, error);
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
