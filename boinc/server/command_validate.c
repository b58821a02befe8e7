// check and compare: the two questions that BOINC's script_validator asks.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "boinc/server/commands.h"
#include "boinc/server/judge.h"
#include "cli/console.h"
#include "report/describe.h"
#include "result/claim.h"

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
        valid = judge(&campaign, &task, upload_at(request->operands[i]), error);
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
