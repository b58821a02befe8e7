#include "boinc/server/database.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"
#include "report/number.h"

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

// Fails, changing nothing, unless the database is ours and of a version that we know. If it
// `may_create`, which needs the project's lock, an empty one gets the tables.
static bool check_schema(struct database *database, const char *path, bool may_create,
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
           check_schema(database, path.text, creates, error);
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

static bool lacks_memory(struct starsift_error *error)
{
    return fail(error, STARSIFT_OUT_OF_MEMORY, "out of memory for a file of the campaign's");
}

bool memory_file_open(struct memory_file *file, struct starsift_error *error)
{
    *file = (struct memory_file){0};
    file->stream = open_memstream(&file->bytes, &file->size);
    return file->stream || lacks_memory(error);
}

bool memory_file_close(struct memory_file *file, struct starsift_error *error)
{
    bool whole = !ferror(file->stream);
    whole &= fclose(file->stream) == 0;
    file->stream = NULL;
    return (whole && file->bytes) || lacks_memory(error);
}

bool memory_file_rows(struct memory_file *file, const double *numbers, size_t row_count, int width,
                      struct starsift_error *error)
{
    if (!memory_file_open(file, error))
        return false;
    for (size_t row = 0; row < row_count; row++)
        for (int column = 1; column <= width; column++)
            fprintf(file->stream, "%s%c", number_short(*numbers++).text,
                    column < width ? ' ' : '\n');
    return memory_file_close(file, error);
}

struct span memory_file_text(const struct memory_file *file)
{
    return (struct span){file->bytes, file->bytes ? file->bytes + file->size : NULL};
}

void memory_file_free(struct memory_file *file)
{
    free(file->bytes);
    *file = (struct memory_file){0};
}

bool stored_file_add(struct database *database, struct span content, int64_t *id,
                     struct starsift_error *error)
{
    XXH128_hash_t hash = XXH3_128bits(content.start, span_length(content));
    char digest[33];
    snprintf(digest, sizeof digest, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return EXECUTE(database, error,
                   "INSERT INTO file (digest, content) VALUES (?, ?) ON CONFLICT DO NOTHING",
                   text(digest), text_of_span(content)) &&
           query_run(QUERY(database, "SELECT id FROM file WHERE digest = ?", text(digest)), id,
                     error);
}

bool stored_file_add_rows(struct database *database, const double *numbers, size_t row_count,
                          int width, int64_t *id, struct starsift_error *error)
{
    struct memory_file file;
    bool added = memory_file_rows(&file, numbers, row_count, width, error) &&
                 stored_file_add(database, memory_file_text(&file), id, error);
    memory_file_free(&file);
    return added;
}

struct stored_file {
    struct query query;
    struct span digest, content;
};

// If it succeeds, end the query when done with the file.
static bool fetch(struct database *database, int64_t id, struct stored_file *file,
                  struct starsift_error *error)
{
    file->query = QUERY(database, "SELECT digest, content FROM file WHERE id = ?", integer(id));
    if (query_next(&file->query)) {
        file->digest = query_text(&file->query, 0);
        file->content = query_text(&file->query, 1);
        if (file->query.code == SQLITE_ROW)
            return true;
    }
    if (query_end(&file->query, error))
        error_set(error, SERVER_FAULT, "the database has lost its file %" PRId64, id);
    return false;
}

static bool fill(int descriptor, struct span content)
{
    while (!span_is_empty(content)) {
        ssize_t count = write(descriptor, content.start, span_length(content));
        if (count < 0)
            return false;
        content.start += count;
    }
    return true;
}

bool stored_file_view(struct database *database, int64_t id, struct file_view *view,
                      struct starsift_error *error)
{
    *view = (struct file_view){0};
    struct stored_file file;
    if (!fetch(database, id, &file, error))
        return false;
    view->descriptor = memfd_create("starsift", MFD_CLOEXEC);
    view->is_open = view->descriptor >= 0;
    snprintf(view->path, sizeof view->path, "/proc/self/fd/%d", view->descriptor);
    bool filled = (view->is_open && fill(view->descriptor, file.content)) ||
                  fail(error, SERVER_FAULT, "cannot hold a file in memory: %s", strerror(errno));
    return query_end(&file.query, error) && filled;
}

void file_view_close(struct file_view *view)
{
    if (view->is_open)
        close(view->descriptor);
    view->is_open = false;
}

// A download appears whole or not at all, and its name is never used for other content.
static bool write_download(const struct project *project, const char *name, struct span content,
                           struct starsift_error *error)
{
    struct program_output path;
    if (!project_run(project, (const char *[]){"dir_hier_path", name, NULL}, &path, error))
        return false;
    path.text[strcspn(path.text, "\n")] = '\0';
    const char *slash = strrchr(path.text, '/');
    if (*path.text != '/' || strcmp(slash + 1, name) != 0)
        return fail(error, SERVER_FAULT, "bin/dir_hier_path gave no full path for %s, but '%s'",
                    name, path.text);
    return file_exists(path.text) ||
           file_write(path.text, content.start, span_length(content), error);
}

bool stored_file_stage(struct database *database, int64_t id, const char *stem, const char *ending,
                       struct staged_file *staged, struct starsift_error *error)
{
    struct stored_file file;
    if (!fetch(database, id, &file, error))
        return false;
    if (stem)
        snprintf(staged->name, sizeof staged->name, "%s%s", stem, ending);
    else
        snprintf(staged->name, sizeof staged->name, "sift_%.*s%s", QUOTED(file.digest), ending);
    staged->size = span_length(file.content);
    bool written = write_download(&database->project, staged->name, file.content, error);
    return query_end(&file.query, error) && written;
}
