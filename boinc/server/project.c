#include "boinc/server/project.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"
#include "base/number.h"
#include "base/system.h"

static const char folder_variable[] = "BOINC_PROJECT_DIR";

static const char *usual_folder(void)
{
    const char *named = getenv(folder_variable);
    if (named)
        return named;
    if (file_exists("config.xml"))
        return ".";
    return file_exists("../config.xml") ? ".." : NULL; // daemons work in a folder of the project's
}

bool project_find(struct project *project, const char *folder, struct starsift_error *error)
{
    if (!folder)
        folder = usual_folder();
    if (!folder)
        return fail(error, STARSIFT_BAD_CALL,
                    "this is no BOINC project's folder, as it has no config.xml; give --project");
    if (!realpath(folder, project->folder))
        return fail(error, STARSIFT_BAD_CALL, "%s: is no project: %s", folder, strerror(errno));
    // To BOINC's programs, this means more than the folder that they are run in.
    return system_set_variable(folder_variable, project->folder, true) ||
           fail(error, STARSIFT_OUT_OF_MEMORY, "out of memory for the environment");
}

struct project_path project_path(const struct project *project, const char *name)
{
    struct project_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", project->folder, name);
    return path;
}

bool project_lock(const struct project *project, struct starsift_error *error)
{
    struct project_path path = project_path(project, "starsift.lock");
    return system_lock(path.text) ||
           fail(error, SERVER_FAULT, "%s: cannot lock: %s", path.text, strerror(errno));
}

bool project_run(const struct project *project, const char *const *words,
                 struct program_output *output, struct starsift_error *error)
{
    char name[NAME_MAX];
    snprintf(name, sizeof name, "bin/%s", words[0]);
    return system_run(project_path(project, name).text, words, project->folder, output->text,
                      sizeof output->text) ||
           fail(error, SERVER_FAULT, "%s failed: %.*s", name, (int)strcspn(output->text, "\n"),
                output->text);
}

enum {
    APPLICATION_ID = 0x53494654, // "SIFT"
    SCHEMA_VERSION = 3,          // tests/samples has a frozen sample of each
};

// SQLite keeps the comments, so `.schema` shows them to an operator.
static const char version_1[] =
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

static const char version_2[] =
    "CREATE TABLE warning (\n"
    "    campaign INTEGER NOT NULL REFERENCES campaign,\n"
    "    message TEXT NOT NULL, -- of its workunit, its stars or some of its sets\n"
    "    UNIQUE (campaign, message)\n"
    ");\n"
    "ALTER TABLE campaign ADD best_is_judged INTEGER NOT NULL DEFAULT 1;\n"
    "UPDATE campaign SET best_is_judged = 0;\n"
    "CREATE INDEX result_fitness ON result (fitness);\n"
    "DROP INDEX task_standing;\n"
    "CREATE INDEX task_state ON task (campaign, state, fitness, kind);\n";

// SQLite's manual gives this way to loosen a CHECK, which spares copying a million tasks.
static const char version_3[] =
    "PRAGMA writable_schema = ON;\n"
    "UPDATE sqlite_schema SET sql = replace(sql, '''follow-up''', '''follow-up'', ''sample''')\n"
    "    WHERE name = 'task';\n"
    "PRAGMA writable_schema = RESET;\n"
    "ALTER TABLE task ADD climb_version INTEGER;\n"
    "ALTER TABLE task ADD is_for_gpus INTEGER NOT NULL DEFAULT 0;\n"
    "ALTER TABLE campaign ADD priors TEXT;\n"
    "UPDATE campaign SET scout_seconds = NULL; -- it timed a far slower kind of start\n"
    "CREATE TABLE sample (\n"
    "    result TEXT NOT NULL UNIQUE, -- its name; that row has the best fit\n"
    "    task INTEGER NOT NULL REFERENCES task,\n"
    "    draws INTEGER NOT NULL REFERENCES file, -- chain after chain; a line is a set, then ln L\n"
    "    best_fitness REAL NOT NULL, -- these four are as its host gave them\n"
    "    log_evidence REAL NOT NULL,\n"
    "    log_evidence_error REAL NOT NULL,\n"
    "    evaluations REAL NOT NULL\n"
    ");\n"
    "CREATE INDEX sample_draws ON sample (draws);\n";

// In version 1 a workunit that was silent on it counted every star. Now a host has to be told.
static bool state_star_choices(struct database *database, struct starsift_error *error)
{
    struct query silent =
        query_begin(database,
                    "SELECT campaign.id, content || 'inside_only = false' || char(10) FROM campaign"
                    " JOIN file ON file.id = workunit WHERE NOT instr(content, 'inside_only')",
                    NULL);
    bool stated = true;
    while (stated && query_next(&silent)) {
        int64_t campaign = sqlite3_column_int64(silent.row, 0), file = 0;
        stated = stored_file_add(database, query_text(&silent, 1), &file, error) &&
                 EXECUTE(database, error, "UPDATE campaign SET workunit = ? WHERE id = ?",
                         integer(file), integer(campaign)) &&
                 EXECUTE(database, error, "INSERT INTO warning VALUES (?, ?)", integer(campaign),
                         text("it counts any stars outside the area, on which a stream can settle; "
                              "a new campaign leaves them out"));
    }
    return query_end(&silent, error) && stated;
}

static bool look_up(struct database *database, const char *sql, int64_t *value,
                    struct starsift_error *error)
{
    return query_run(query_begin(database, sql, NULL), value, error);
}

// In a transaction, as another process may have done it meanwhile.
static bool upgrade(struct database *database, struct starsift_error *error)
{
    char marks[80];
    snprintf(marks, sizeof marks, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             APPLICATION_ID, SCHEMA_VERSION);
    int64_t version = 0;
    return look_up(database, "PRAGMA user_version", &version, error) &&
           (version >= 1 || database_execute(database, version_1, error)) &&
           (version >= 2 || (database_execute(database, version_2, error) &&
                             state_star_choices(database, error))) &&
           (version >= 3 || database_execute(database, version_3, error)) &&
           database_execute(database, marks, error);
}

// Fails, changing nothing, unless the database is ours and of a version that we know. If it
// `may_create`, which needs the project's lock, an empty one gets the tables. An older one is
// upgraded.
static bool check_schema(struct database *database, const char *path, bool may_create,
                         struct starsift_error *error)
{
    int64_t table_count = 0, application = 0, version = 0;
    if (!look_up(database, "SELECT count(*) FROM sqlite_schema", &table_count, error) ||
        !look_up(database, "PRAGMA application_id", &application, error) ||
        !look_up(database, "PRAGMA user_version", &version, error))
        return false;
    if (table_count == 0 && !may_create)
        return fail(error, STARSIFT_BAD_INPUT, "%s: has no campaign", path);
    if (table_count > 0 && application != APPLICATION_ID)
        return fail(error, SERVER_FAULT, "%s: is not starsift's database", path);
    if (version > SCHEMA_VERSION)
        return fail(error, SERVER_FAULT,
                    "%s: is in format %" PRId64 ", but this starsift-server reads only up to %d",
                    path, version, SCHEMA_VERSION);
    // With a write-ahead log, a slow reader holds up no daemon.
    return version == SCHEMA_VERSION ||
           (database_execute(database, "PRAGMA journal_mode = WAL", error) &&
            database_begin(database, error) &&
            database_end(database, upgrade(database, error), error));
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

bool rows_read(struct span lines, double *numbers, size_t row_count, int width)
{
    for (size_t row = 0; row < row_count; row++)
        for (int column = 1; column <= width; column++) {
            struct span word = {lines.start, span_find(lines, column < width ? ' ' : '\n')};
            if (word.end == lines.end || !span_number(word, '.', numbers++))
                return false;
            lines.start = word.end + 1;
        }
    return true;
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
                 stored_file_add(database, span_of(file.bytes), id, error);
    free(file.bytes);
    return added;
}

bool stored_file_open(struct database *database, int64_t id, struct stored_file *file,
                      struct starsift_error *error)
{
    *file = (struct stored_file){
        .query = QUERY(database, "SELECT digest, content FROM file WHERE id = ?", integer(id))};
    if (query_next(&file->query)) {
        file->digest = query_text(&file->query, 0);
        file->content = query_text(&file->query, 1);
    }
    if (file->query.code == SQLITE_DONE)
        return fail(error, SERVER_FAULT, "the database has lost its file %" PRId64, id);
    return file->query.code == SQLITE_ROW || blame_database(database, file->query.code, error);
}

void stored_file_close(struct stored_file *file)
{
    sqlite3_finalize(file->query.row);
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
    bool written = stored_file_open(database, id, &file, error);
    if (written) {
        if (stem)
            snprintf(staged->name, sizeof staged->name, "%s%s", stem, ending);
        else
            snprintf(staged->name, sizeof staged->name, "sift_%.*s%s", QUOTED(file.digest), ending);
        staged->size = span_length(file.content);
        written = write_download(&database->project, staged->name, file.content, error);
    }
    stored_file_close(&file);
    return written;
}
