// create: begins a campaign.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "boinc/server/campaign.h"
#include "cli/console.h"
#include "fit/admission.h"
#include "fit/space.h"
#include "model/fingerprint.h"
#include "report/survey.h"

enum { DEFAULT_BUDGET = 1000 };

static bool check_name(const char *name, struct starsift_error *error)
{
    bool is_plain = *name && strlen(name) <= MAX_CAMPAIGN_NAME_BYTES;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        is_plain &= *c >= ' ' && *c != '\x7f';
    return is_plain || fail(error, STARSIFT_BAD_CALL,
                            "a campaign's name has 1 to %d bytes, and no control characters",
                            MAX_CAMPAIGN_NAME_BYTES);
}

static bool check_survey(const struct request *request, const struct workunit *workunit,
                         struct starsift_error *error)
{
    const char *path = request->operands[1];
    if (request->stream_count >= 0 || request->priors)
        return fail(error, STARSIFT_BAD_CALL, "%s is a survey, whose campaign takes no %s", path,
                    request->priors ? "--priors" : "--streams");
    int size = workunit_set_size(workunit);
    return (size > 0 && size <= MAX_PARAMETERS) ||
           fail(error, STARSIFT_BAD_INPUT, "%s: has %d free parameters; a campaign takes 1 to %d",
                path, size, MAX_PARAMETERS);
}

static bool load_workunit(const struct request *request, struct workunit *workunit,
                          struct starsift_error *error)
{
    struct workunit_source source = request->source;
    source.parameter_path = request->operands[1];
    source.star_path = request->operands[2];
    for (int i = 3; i < request->operand_count; i++)
        source.more_star_paths[source.more_star_count++] = request->operands[i];
    source.needs_stars = source.takes_survey = true;
    source.default_star_choice = STARS_FOR_FIT;
    if (!workunit_load(workunit, &source, &printed_warnings, error))
        return false;
    if (workunit->survey)
        return check_survey(request, workunit, error);
    size_t left_out = workunit->problem.stars_left_out;
    if (left_out > 0)
        warn(&printed_warnings, "%zu star%s outside the area or in a cut %s left out", left_out,
             plural(left_out), left_out == 1 ? "is" : "are");
    if (request->stream_count >= 0 &&
        !workunit_set_stream_count(workunit, request->stream_count, error))
        return false;
    if (workunit->bundle.free_count == 0)
        return fail(error, STARSIFT_BAD_INPUT, "%s: has no free parameter", source.parameter_path);
    struct space space;
    union parameters start = bundle_parameters(&workunit->bundle, 0);
    if (!space_init(&space, &workunit->problem, &workunit->bundle, NULL, error) ||
        !problem_check_coverage(&workunit->problem, &start, error))
        return false;
    double set[MAX_PARAMETERS];
    struct flaw flaw;
    (void)space_admit(&space, &start);
    extract_set(&workunit->bundle, &start, set);
    return flaw_of_set(workunit, set, true, &flaw, error) &&
           (!flaw.kind ||
            fail(error, STARSIFT_BAD_INPUT, "%s: %s", source.parameter_path, flaw_text(flaw).text));
}

static void write_workunit(FILE *stream, const struct workunit *workunit)
{
    union parameters values = bundle_parameters(&workunit->bundle, 0);
    report_lua_workunit(stream, workunit, &values, NULL);
}

static void write_survey(FILE *stream, const struct workunit *workunit)
{
    const struct survey *survey = &workunit->survey->survey;
    report_packed_survey_lua(stream, survey, &survey->galaxy,
                             "stars.txt"); // as in templates/starsift_in
}

static void write_pack(FILE *stream, const struct workunit *workunit)
{
    report_survey_pack(stream, workunit->survey);
}

static void write_stars(FILE *stream, const struct workunit *workunit)
{
    fprintf(stream, "%zu\n# l b r_kpc\n", workunit->problem.star_count);
    for (const struct star *star = workunit->problem.stars;
         star < workunit->problem.stars + workunit->problem.star_count; star++)
        fprintf(stream, "%s %s %s\n", number_short(star->l).text, number_short(star->b).text,
                number_short(star->r).text);
}

// Hosts get files of our own writing: no script of the operator's, and no column that they do not
// need.
static bool store(struct database *database, const struct workunit *workunit,
                  void (*write)(FILE *stream, const struct workunit *workunit), int64_t *id,
                  struct starsift_error *error)
{
    struct memory_file file;
    if (!memory_file_open(&file, error))
        return false;
    write(file.stream, workunit);
    bool stored = memory_file_close(&file, error) &&
                  stored_file_add(database, span_of(file.bytes), id, error);
    free(file.bytes);
    return stored;
}

static bool insert(struct database *database, const struct request *request,
                   const struct workunit *workunit, struct starsift_error *error)
{
    const char *name = request->operands[0];
    int64_t namesake = 0, workunit_file = 0, star_file = 0;
    if (!query_run(QUERY(database, "SELECT id FROM campaign WHERE name = ?", text(name)), &namesake,
                   error))
        return false;
    if (namesake)
        return fail(error, STARSIFT_BAD_INPUT, "a campaign is named '%s' already", name);
    char star_path[PATH_MAX];
    struct order order;
    struct priors priors;
    return order_set_priors(&order, request->priors, error) &&
           (!request->priors ||
            priors_init(&priors, &workunit->problem, &workunit->bundle, order.priors, error)) &&
           store(database, workunit, workunit->survey ? write_survey : write_workunit,
                 &workunit_file, error) &&
           store(database, workunit, workunit->survey ? write_pack : write_stars, &star_file,
                 error) &&
           EXECUTE(database, error,
                   "INSERT INTO campaign"
                   " (name, workunit, stars, star_path, budget, task_seconds, core_flops, priors)"
                   " VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, ''))",
                   text(name), integer(workunit_file), integer(star_file),
                   text(workunit->survey ? NULL : realpath(workunit->star_path, star_path)),
                   integer(request->budget ? request->budget : DEFAULT_BUDGET),
                   real(60 * request->task_minutes), real(1e9 * request->core_gflops),
                   text(order.priors));
}

// Every task rests on the copy, so it is read back before anything depends on it.
static bool check_copy(const struct campaign *campaign, const struct workunit *workunit,
                       struct starsift_error *error)
{
    struct workunit copy;
    if (!campaign_load(campaign, (struct workunit_source){0}, NULL, &copy, error))
        return false;
    // A survey's numbers are rounded on the way, so a star on its very edge may be lost.
    size_t stars = workunit_star_count(workunit);
    bool is_same = workunit->survey
                       ? workunit_set_size(&copy) == workunit_set_size(workunit) &&
                             workunit_star_count(&copy) >= stars - stars / 1000
                       : strcmp(fingerprint_of(&copy.problem, &copy.bundle).hex,
                                fingerprint_of(&workunit->problem, &workunit->bundle).hex) == 0;
    workunit_free(&copy);
    return is_same ||
           fail(error, SERVER_FAULT, "the campaign's copy of the workunit differs from it");
}

bool server_create(const struct request *request, struct starsift_error *error)
{
    const char *name = request->operands[0];
    struct workunit workunit = {0};
    struct database database = {0};
    struct campaign campaign = {0};
    bool created = check_name(name, error) && load_workunit(request, &workunit, error) &&
                   database_open(&database, request->project_folder, OPEN_OR_CREATE, error) &&
                   database_begin(&database, error) &&
                   database_end(&database,
                                insert(&database, request, &workunit, error) &&
                                    campaign_named(&database, name, &campaign, error) &&
                                    check_copy(&campaign, &workunit, error) &&
                                    campaign_keep_warnings(&campaign, error),
                                error);
    if (created)
        printf("Created %s: %zu star%s, %d free parameter%s, a budget of %" PRId64 " task%s.\n",
               name, workunit_star_count(&workunit), plural(workunit_star_count(&workunit)),
               workunit_set_size(&workunit), plural((size_t)workunit_set_size(&workunit)),
               campaign.budget, plural((size_t)campaign.budget));
    database_close(&database);
    workunit_free(&workunit);
    return created;
}
