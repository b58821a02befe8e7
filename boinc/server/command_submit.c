// submit: plans more tasks, and hands them to BOINC.
#include <inttypes.h>

#include "boinc/server/commands.h"
#include "boinc/server/planning.h"
#include "boinc/server/sending.h"
#include "cli/console.h"
#include "report/describe.h"

static bool check_call(const struct request *request, struct starsift_error *error)
{
    bool has_sets = request->sets_path != NULL;
    if (has_sets + (request->search_count > 0) + (request->queue_length > 0) > 1)
        return fail(error, STARSIFT_BAD_CALL, "give only one of --queue, --searches and --sets");
    if (has_sets ? request->start_count : request->bundle_size)
        return fail(error, STARSIFT_BAD_CALL, "%s",
                    has_sets ? "--starts is for searches, not for --sets"
                             : "--bundle-size needs --sets");
    // create_work puts it in SQL as it is.
    for (const char *c = request->application; *c; c++)
        if (!is_alphanumeric(*c) && !span_has(span_of("_.-"), *c))
            return fail(error, STARSIFT_BAD_CALL,
                        "--app takes letters, digits, '_', '.' and '-', not '%s'",
                        request->application);
    return true;
}

// Another submit may have run while this one waited for the lock.
static bool take_turn(struct campaign *campaign, const struct request *request,
                      struct starsift_error *error)
{
    struct database *database = campaign->database;
    if (!project_lock(&database->project, error) ||
        (request->budget && !EXECUTE(database, error, "UPDATE campaign SET budget = ? WHERE id = ?",
                                     integer(request->budget), integer(campaign->id))) ||
        !campaign_from(database, campaign->id, campaign, error))
        return false;
    return !campaign->stopped || fail(error, STARSIFT_REFUSED,
                                      "%s is stopped; resume lets it submit again", campaign->name);
}

// The stars were reviewed when the campaign began, so only new sets can deserve a warning.
static bool submit(struct campaign *campaign, const struct request *request,
                   struct starsift_error *error)
{
    struct workunit workunit;
    if (!take_turn(campaign, request, error) ||
        !campaign_load(campaign, (struct workunit_source){.sets_path = request->sets_path},
                       request->sets_path ? &printed_warnings : &(struct warnings){0}, &workunit,
                       error))
        return false;
    int64_t sent_count = 0;
    bool planned = request->sets_path ? plan_bundles(campaign, request, &workunit, error)
                                      : plan_searches(campaign, request, &workunit, error);
    bool sent =
        planned && send_tasks(campaign, request->application, &workunit, &sent_count, error);
    if (sent)
        printf("Sent %" PRId64 " task%s to BOINC.\n", sent_count, plural((size_t)sent_count));
    workunit_free(&workunit);
    return sent;
}

bool server_submit(const struct request *request, struct starsift_error *error)
{
    return check_call(request, error) && with_campaign(request, submit, error);
}
