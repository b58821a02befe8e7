#include "boinc/server/database.h"

#include "base/file.h"
#include "boinc/server/schema.h"

enum { PATIENCE_MILLISECONDS = 120000 }; // with another writer; the largest submission takes less

static const char database_name[] = "starsift.sqlite";

static bool blame_database(const struct database *database, int code, struct starsift_error *error)
{
    bool is_explained = sqlite3_errcode(database->connection) == code;
    return fail(error, SERVER_FAULT, "%s: %s", project_path(&database->project, database_name).text,
                is_explained ? sqlite3_errmsg(database->connection) : sqlite3_errstr(code));
}

// BOINC deletes a result once we say that we have it, so each commit waits for the disk.
bool database_open(struct database *database, const char *folder, enum opening opening,
                   struct starsift_error *error)
{
    *database = (struct database){0};
    if (!project_find(&database->project, folder, error))
        return false;
    struct project_path path = project_path(&database->project, database_name);
    bool creates = opening == OPEN_OR_CREATE;
    if (!creates && !file_exists(path.text))
        return fail(error, STARSIFT_BAD_INPUT, "%s is missing, so the project has no campaign",
                    path.text);
    if (creates && !project_lock(&database->project, error))
        return false;
    int code = sqlite3_open_v2(path.text, &database->connection,
                               SQLITE_OPEN_READWRITE | (creates ? SQLITE_OPEN_CREATE : 0), NULL);
    if (code == SQLITE_OK)
        code = sqlite3_busy_timeout(database->connection, PATIENCE_MILLISECONDS);
    return (code == SQLITE_OK || blame_database(database, code, error)) &&
           database_execute(database, "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
                            error) &&
           schema_settle(database, path.text, creates, error);
}

void database_close(struct database *database)
{
    sqlite3_close(database->connection);
    database->connection = NULL;
}

bool database_execute(struct database *database, const char *sql, struct starsift_error *error)
{
    int code = sqlite3_exec(database->connection, sql, NULL, NULL, NULL);
    return code == SQLITE_OK || blame_database(database, code, error);
}

// A transaction that read first and wrote later could fail at once, rather than wait its turn.
bool database_begin(struct database *database, struct starsift_error *error)
{
    return database_execute(database, "BEGIN IMMEDIATE", error);
}

bool database_end(struct database *database, bool succeeded, struct starsift_error *error)
{
    if (succeeded && database_execute(database, "COMMIT", error))
        return true;
    (void)sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL); // closing does it too
    return false;
}

static int bind(sqlite3_stmt *statement, int position, const struct value *value)
{
    if (value->type == SQLITE_INTEGER)
        return sqlite3_bind_int64(statement, position, value->integer);
    if (value->type == SQLITE_FLOAT)
        return sqlite3_bind_double(statement, position, value->real);
    if (!value->text.start)
        return sqlite3_bind_null(statement, position);
    return sqlite3_bind_text64(statement, position, value->text.start, span_length(value->text),
                               SQLITE_STATIC, SQLITE_UTF8);
}

struct query query_begin(struct database *database, const char *sql, const struct value *values)
{
    struct query query = {.database = database};
    query.code = sqlite3_prepare_v2(database->connection, sql, -1, &query.row, NULL);
    for (int i = 0; query.code == SQLITE_OK && values && values[i].type; i++)
        query.code = bind(query.row, 1 + i, &values[i]);
    return query;
}

bool query_next(struct query *query)
{
    if (query->code == SQLITE_OK || query->code == SQLITE_ROW)
        query->code = sqlite3_step(query->row);
    return query->code == SQLITE_ROW;
}

bool query_end(struct query *query, struct starsift_error *error)
{
    int code = query->code;
    bool fine =
        code == SQLITE_ROW || code == SQLITE_DONE || blame_database(query->database, code, error);
    sqlite3_finalize(query->row);
    return fine;
}

struct span query_text(struct query *query, int column)
{
    bool is_null = sqlite3_column_type(query->row, column) == SQLITE_NULL;
    const char *start = (const char *)sqlite3_column_text(query->row, column);
    if (start)
        return (struct span){start, start + sqlite3_column_bytes(query->row, column)};
    if (!is_null)
        query->code = SQLITE_NOMEM;
    return span_of("");
}

bool query_run(struct query query, int64_t *value, struct starsift_error *error)
{
    while (query_next(&query))
        if (value)
            *value = sqlite3_column_int64(query.row, 0);
    return query_end(&query, error);
}
