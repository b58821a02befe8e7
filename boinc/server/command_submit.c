// submit: plans more tasks, and hands them to BOINC.
#include <inttypes.h>
#include <string.h>

#include "boinc/server/commands.h"
#include "boinc/server/planning.h"
#include "boinc/server/sending.h"
#include "boinc/server/task.h"
#include "cli/console.h"
#include "report/describe.h"

static bool check_call(const struct request *request, struct starsift_error *error)
{
    bool has_sets = request->sets_path != NULL;
    if (has_sets + (request->search_count >= 0) + (request->queue_length > 0) > 1)
        return fail(error, STARSIFT_BAD_CALL, "give only one of --queue, --searches and --sets");
    if (has_sets ? request->start_count : request->bundle_size)
        return fail(error, STARSIFT_BAD_CALL, "%s",
                    has_sets ? "--starts is for searches, not for --sets"
                             : "--bundle-size needs --sets");
    const char *name = request->application; // create_work puts it in SQL as it is
    bool is_plain = strlen(name) <= MAX_APPLICATION_BYTES;
    for (const char *c = name; *c; c++)
        is_plain &= is_alphanumeric(*c) || strchr("_.-", *c);
    return is_plain || fail(error, STARSIFT_BAD_CALL,
                            "--app takes up to %d letters, digits, '_', '.' and '-', not '%s'",
                            MAX_APPLICATION_BYTES, name);
}

// Another submit may have run while this one waited for the lock.
static bool take_turn(struct campaign *campaign, struct starsift_error *error)
{
    return project_lock(&campaign->database->project, error) &&
           campaign_from(campaign->database, campaign->id, campaign, error) &&
           (!campaign->stopped ||
            fail(error, STARSIFT_REFUSED, "%s is stopped; resume lets it submit again",
                 campaign->name));
}

// A new budget is kept only if the rest of the call was good.
static bool plan(struct campaign *campaign, const struct request *request,
                 const struct workunit *workunit, struct starsift_error *error)
{
    if (request->budget)
        campaign->budget = request->budget;
    bool planned = request->sets_path ? plan_bundles(campaign, request, workunit, error)
                                      : plan_searches(campaign, request, workunit, error);
    bool redirects = request->search_count == 0 && request->names_application;
    return planned &&
           EXECUTE(campaign->database, error, "UPDATE campaign SET budget = ? WHERE id = ?",
                   integer(campaign->budget), integer(campaign->id)) &&
           (!redirects ||
            EXECUTE(campaign->database, error,
                    "UPDATE task SET application = ? WHERE campaign = ? AND state = 'unsent'",
                    text(request->application), integer(campaign->id)));
}

// The stars were reviewed when the campaign began, so only new sets can deserve a warning.
static bool submit(struct campaign *campaign, const struct request *request,
                   struct starsift_error *error)
{
    struct workunit workunit;
    if (!take_turn(campaign, error) ||
        !campaign_load(campaign, (struct workunit_source){.sets_path = request->sets_path},
                       request->sets_path ? &printed_warnings : &(struct warnings){0}, &workunit,
                       error))
        return false;
    int64_t sent_count = 0;
    bool sent = plan(campaign, request, &workunit, error) &&
                send_tasks(campaign, &workunit, &sent_count, error);
    if (sent)
        printf("Sent %" PRId64 " task%s to BOINC.\n", sent_count, plural((size_t)sent_count));
    workunit_free(&workunit);
    return sent;
}

bool server_submit(const struct request *request, struct starsift_error *error)
{
    return check_call(request, error) && with_campaign(request, submit, error);
}
