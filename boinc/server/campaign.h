// A campaign: one workunit and its stars, searched or sampled by many tasks.
#ifndef STARSIFT_BOINC_SERVER_CAMPAIGN_H
#define STARSIFT_BOINC_SERVER_CAMPAIGN_H

#include "boinc/server/database.h"
#include "boinc/server/request.h"

enum { MAX_CAMPAIGN_NAME_BYTES = 100 };

// On one core of the server.
struct search_cost {
    double scout_seconds, finalist_seconds; // each; zero until they are timed
};

// A row of the table `campaign`, and the database that it is from.
struct campaign {
    struct database *database;
    int64_t id; // from 1
    char name[MAX_CAMPAIGN_NAME_BYTES + 1];
    char star_path[PATH_MAX]; // empty if it is not known
    int64_t workunit_file, star_file;
    int64_t budget;
    bool stopped;
    double task_seconds, core_flops;
    struct search_cost search_cost;
};

// The first whose id is at least `id`. If there is none, the campaign's id is 0.
bool campaign_from(struct database *database, int64_t id, struct campaign *campaign,
                   struct starsift_error *error);

bool campaign_named(struct database *database, const char *name, struct campaign *campaign,
                    struct starsift_error *error);

// Opens the project's database, and acts on the campaign that the request's first operand names.
bool with_campaign(const struct request *request,
                   bool (*act)(struct campaign *campaign, const struct request *request,
                               struct starsift_error *error),
                   struct starsift_error *error);

// The workunit as hosts see it. Of the source, only `skips_stars` and `sets_path` count.
bool campaign_load(const struct campaign *campaign, struct workunit_source source,
                   const struct warnings *warnings, struct workunit *workunit,
                   struct starsift_error *error);

#endif
