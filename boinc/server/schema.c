#include "boinc/server/schema.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    APPLICATION_ID = 0x53494654, // "SIFT"
    SCHEMA_VERSION = 1,          // tests/samples has a frozen sample of each
};

// SQLite keeps the comments, so `.schema` shows them to an operator.
static const char tables[] =
    "CREATE TABLE file (\n"
    "    id INTEGER PRIMARY KEY,\n"
    "    digest TEXT NOT NULL UNIQUE, -- XXH128 of the content\n"
    "    content TEXT NOT NULL\n"
    ");\n"
    "CREATE TABLE campaign (\n"
    "    id INTEGER PRIMARY KEY,\n"
    "    name TEXT NOT NULL UNIQUE,\n"
    "    workunit INTEGER NOT NULL REFERENCES file, -- Lua, with the model's flags\n"
    "    stars INTEGER NOT NULL REFERENCES file,\n"
    "    star_path TEXT, -- where they came from\n"
    "    budget INTEGER NOT NULL, -- tasks\n"
    "    stopped INTEGER NOT NULL DEFAULT 0,\n"
    "    task_seconds REAL NOT NULL,\n"
    "    core_flops REAL NOT NULL,\n"
    "    scout_seconds REAL, -- these two are timed before the first search\n"
    "    finalist_seconds REAL\n"
    ");\n"
    "CREATE TABLE task (\n"
    "    id INTEGER PRIMARY KEY, -- also a search's seed\n"
    "    campaign INTEGER NOT NULL REFERENCES campaign,\n"
    "    token TEXT NOT NULL DEFAULT (lower(hex(randomblob(6)))), -- in its job's name\n"
    "    application TEXT NOT NULL,\n"
    "    kind TEXT NOT NULL CHECK (kind IN ('bundle', 'search', 'follow-up')),\n"
    "    state TEXT NOT NULL DEFAULT 'unsent'\n"
    "        CHECK (state IN ('unsent', 'out', 'valid', 'failed')),\n"
    "    sets INTEGER NOT NULL REFERENCES file, -- a bundle's, or where a search starts\n"
    "    size INTEGER NOT NULL, -- sets or starts\n"
    "    flops REAL NOT NULL,\n"
    "    origin TEXT, -- the fingerprint of the file of sets that a bundle is part of\n"
    "    first_set INTEGER, -- and where in it, from 1\n"
    "    error_mask INTEGER, -- BOINC's, if it gave the job up\n"
    "    result TEXT, -- the name of the one that counts\n"
    "    fitness REAL -- that result's\n"
    ");\n"
    "CREATE INDEX task_standing ON task (campaign, state, fitness, kind);\n"
    "CREATE INDEX task_origin ON task (campaign, origin, first_set) WHERE origin IS NOT NULL;\n"
    "CREATE TABLE result (\n"
    "    name TEXT NOT NULL UNIQUE, -- of the uploaded file\n"
    "    task INTEGER NOT NULL REFERENCES task,\n"
    "    campaign INTEGER NOT NULL REFERENCES campaign,\n"
    "    refusal TEXT, -- NULL if it is valid; the rest is NULL if it is not\n"
    "    fitness REAL, -- of its best set, as the server computed it, or -999\n"
    "    parameters TEXT, -- that set\n"
    "    fitnesses TEXT -- a bundle's, as its host gave them, one a line\n"
    ");\n"
    "CREATE INDEX result_refused ON result (campaign) WHERE refusal IS NOT NULL;\n";

// With a write-ahead log, a slow reader holds up no daemon.
static bool create_tables(struct database *database, struct starsift_error *error)
{
    char marks[80];
    snprintf(marks, sizeof marks, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             APPLICATION_ID, SCHEMA_VERSION);
    return database_execute(database, "PRAGMA journal_mode = WAL", error) &&
           database_begin(database, error) &&
           database_end(database,
                        database_execute(database, tables, error) &&
                            database_execute(database, marks, error),
                        error);
}

static bool look_up(struct database *database, const char *sql, int64_t *value,
                    struct starsift_error *error)
{
    return query_run(query_begin(database, sql, NULL), value, error);
}

bool schema_settle(struct database *database, const char *path, bool may_create,
                   struct starsift_error *error)
{
    int64_t table_count = 0, application = 0, version = 0;
    if (!look_up(database, "SELECT count(*) FROM sqlite_schema", &table_count, error) ||
        !look_up(database, "PRAGMA application_id", &application, error) ||
        !look_up(database, "PRAGMA user_version", &version, error))
        return false;
    if (table_count == 0)
        return may_create ? create_tables(database, error)
                          : fail(error, STARSIFT_BAD_INPUT, "%s: has no campaign", path);
    if (application != APPLICATION_ID)
        return fail(error, SERVER_FAULT, "%s: is not starsift's database", path);
    return version == SCHEMA_VERSION ||
           fail(error, SERVER_FAULT,
                "%s: is in format %" PRId64 ", but this starsift-server reads only %d", path,
                version, SCHEMA_VERSION);
}
