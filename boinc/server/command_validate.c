// check and compare: the two questions that BOINC's script_validator asks.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "boinc/server/commands.h"
#include "boinc/server/judge.h"
#include "report/describe.h"

// A campaign's job has a quorum of one. Without its record, a result must wait rather than pass
// for being well formed.
static bool judge_uploads(const struct request *request, enum review review,
                          struct starsift_error *error)
{
    struct upload first = upload_at(request->operands[0]);
    struct database database;
    struct campaign campaign;
    struct task task;
    bool valid =
        (database_open(&database, request->project_folder, OPEN_EXISTING, error) &&
         task_find(&database, first.reference, &task, &campaign, error) &&
         (task.id || fail(error, SERVER_FAULT, "%s: the database has no such task", first.path))) ||
        blame_server(error);
    for (int i = 0; valid && i < request->operand_count; i++)
        valid = judge(&campaign, &task, upload_at(request->operands[i]), review, error);
    if (valid)
        printf("Valid for task %" PRId64 ".\n", task.id);
    database_close(&database);
    return valid;
}

bool server_check(const struct request *request, struct starsift_error *error)
{
    if (upload_at(request->operands[0]).reference.id)
        return judge_uploads(request, REVIEW_AFRESH, error);
    struct claim claim;
    if (!upload_read(request->operands[0], MAX_RESULT_BYTES, &claim, error))
        return false;
    printf("Well formed: a %s of %zu set%s.\n", claim.is_log ? "log" : "result file",
           claim.set_count, plural(claim.set_count));
    claim_free(&claim);
    return true;
}

static bool are_of_one_task(const char *first_path, const char *second_path)
{
    struct task_reference first = upload_at(first_path).reference;
    struct task_reference second = upload_at(second_path).reference;
    return first.id && first.id == second.id && strcmp(first.token, second.token) == 0;
}

// Two honest searches on different processors may end at different optima, so in a campaign it is
// enough that each is true.
bool server_compare(const struct request *request, struct starsift_error *error)
{
    if (are_of_one_task(request->operands[0], request->operands[1]))
        return judge_uploads(request, REVIEW_IF_NEW, error);
    struct claim first = {0}, second = {0};
    double difference = 0;
    bool match = upload_read(request->operands[0], MAX_RESULT_BYTES, &first, error) &&
                 upload_read(request->operands[1], MAX_RESULT_BYTES, &second, error) &&
                 claims_match(&first, &second, request->tolerance, &difference, error);
    if (match)
        printf("They match: %zu set%s, largest difference %.2g, allowed %g.\n", first.set_count,
               plural(first.set_count), difference, request->tolerance);
    claim_free(&first);
    claim_free(&second);
    return match;
}
