#include "boinc/server/campaign.h"

#include <stdio.h>

#include "boinc/server/stored_file.h"

bool campaign_from(struct database *database, int64_t id, struct campaign *campaign,
                   struct starsift_error *error)
{
    struct query query =
        QUERY(database,
              "SELECT id, name, star_path, workunit, stars, budget, stopped, task_seconds,"
              " core_flops, scout_seconds, finalist_seconds"
              " FROM campaign WHERE id >= ? ORDER BY id LIMIT 1",
              integer(id));
    *campaign = (struct campaign){.database = database};
    if (query_next(&query)) {
        sqlite3_stmt *row = query.row;
        campaign->id = sqlite3_column_int64(row, 0);
        snprintf(campaign->name, sizeof campaign->name, "%s", query_text(&query, 1).start);
        snprintf(campaign->star_path, sizeof campaign->star_path, "%s",
                 query_text(&query, 2).start);
        campaign->workunit_file = sqlite3_column_int64(row, 3);
        campaign->star_file = sqlite3_column_int64(row, 4);
        campaign->budget = sqlite3_column_int64(row, 5);
        campaign->stopped = sqlite3_column_int(row, 6);
        campaign->task_seconds = sqlite3_column_double(row, 7);
        campaign->core_flops = sqlite3_column_double(row, 8);
        campaign->search_cost =
            (struct search_cost){sqlite3_column_double(row, 9), sqlite3_column_double(row, 10)};
    }
    return query_end(&query, error);
}

bool campaign_named(struct database *database, const char *name, struct campaign *campaign,
                    struct starsift_error *error)
{
    int64_t id = 0;
    if (!query_run(QUERY(database, "SELECT id FROM campaign WHERE name = ?", text(name)), &id,
                   error))
        return false;
    return id ? campaign_from(database, id, campaign, error)
              : fail(error, STARSIFT_BAD_INPUT, "no campaign is named '%s'; status lists them all",
                     name);
}

bool with_campaign(const struct request *request,
                   bool (*act)(struct campaign *campaign, const struct request *request,
                               struct starsift_error *error),
                   struct starsift_error *error)
{
    struct database database;
    struct campaign campaign;
    bool done = database_open(&database, request->project_folder, OPEN_EXISTING, error) &&
                campaign_named(&database, request->operands[0], &campaign, error) &&
                act(&campaign, request, error);
    database_close(&database);
    return done;
}

bool campaign_load(const struct campaign *campaign, struct workunit_source source,
                   const struct warnings *warnings, struct workunit *workunit,
                   struct starsift_error *error)
{
    struct file_view parameters = {0}, stars = {0};
    source.parameter_path = parameters.path;
    source.star_path = source.skips_stars ? NULL : stars.path;
    *workunit = (struct workunit){0};
    bool loaded =
        stored_file_view(campaign->database, campaign->workunit_file, &parameters, error) &&
        (source.skips_stars ||
         stored_file_view(campaign->database, campaign->star_file, &stars, error)) &&
        workunit_load(workunit, &source, warnings, error);
    file_view_close(&parameters);
    file_view_close(&stars);
    return loaded;
}
