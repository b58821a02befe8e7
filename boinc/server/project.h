// A BOINC project: its folder, the programs in its bin/, and our SQLite database there. Values
// reach that only as bound parameters, never as SQL.
#ifndef STARSIFT_BOINC_SERVER_PROJECT_H
#define STARSIFT_BOINC_SERVER_PROJECT_H

#include <sqlite3.h>
#include <stdint.h>

#include "base/file.h"
#include "input/text.h"

// The status of whatever is neither the caller's fault nor a volunteer's.
#define SERVER_FAULT STARSIFT_CANNOT_WRITE

// Gives the error that status. Always false.
static inline bool blame_server(struct starsift_error *error)
{
    error->status = SERVER_FAULT;
    return false;
}

struct project {
    char folder[PATH_MAX];
};

// With `folder` NULL, it looks where BOINC's own programs do.
bool project_find(struct project *project, const char *folder, struct starsift_error *error);

struct project_path {
    char text[PATH_MAX + 2 * NAME_MAX];
};

struct project_path project_path(const struct project *project, const char *name);

// Waits until no other command is changing the project's work, and keeps them out until this
// process ends, however it ends.
bool project_lock(const struct project *project, struct starsift_error *error);

// The start of what a program wrote to either stream.
struct program_output {
    char text[PATH_MAX];
};

// Runs bin/WORDS[0] in the project's folder, with no shell. The words end with NULL. It fails
// unless the program exits with 0.
bool project_run(const struct project *project, const char *const *words,
                 struct program_output *output, struct starsift_error *error);

struct database {
    struct project project;
    sqlite3 *connection;
};

enum opening { OPEN_EXISTING, OPEN_OR_CREATE };

// `folder` is as for project_find. Close it afterwards, even if this fails.
bool database_open(struct database *database, const char *folder, enum opening opening,
                   struct starsift_error *error);
void database_close(struct database *database);

// Statements without values.
bool database_execute(struct database *database, const char *sql, struct starsift_error *error);

// What changes between the two happens wholly or not at all. database_end commits if `succeeded`,
// and returns whether it did.
bool database_begin(struct database *database, struct starsift_error *error);
bool database_end(struct database *database, bool succeeded, struct starsift_error *error);

// The value of a parameter. Its bytes must outlive the query.
struct value {
    int type; // as SQLITE_INTEGER
    int64_t integer;
    double real;
    struct span text; // SQL's NULL if it starts at NULL
};

static inline struct value integer(int64_t number)
{
    return (struct value){SQLITE_INTEGER, .integer = number};
}

static inline struct value real(double number)
{
    return (struct value){SQLITE_FLOAT, .real = number};
}

static inline struct value text_of_span(struct span span)
{
    return (struct value){SQLITE_TEXT, .text = span};
}

static inline struct value text(const char *string)
{
    return text_of_span(string ? span_of(string) : (struct span){0});
}

// A failure at any step yields no more rows, and query_end reports it.
struct query {
    struct database *database;
    sqlite3_stmt *row;
    int code; // SQLite's, of the last step
};

// The values are those of the statement's parameters, in order.
#define QUERY(database, sql, ...)                                                                  \
    query_begin(database, sql, (const struct value[]){__VA_ARGS__, {0}})
struct query query_begin(struct database *database, const char *sql, const struct value *values);
bool query_next(struct query *query);
bool query_end(struct query *query, struct starsift_error *error);

// Of the current row, until the next. A NULL is empty.
struct span query_text(struct query *query, int column);

// Runs a whole query, and gives the first value of its last row, if it has any and `value` is not
// NULL.
#define EXECUTE(database, error, sql, ...) query_run(QUERY(database, sql, __VA_ARGS__), NULL, error)
bool query_run(struct query query, int64_t *value, struct starsift_error *error);

// Opens it, writes a line for each row with blanks between its numbers, and closes it. The numbers
// read back as the same doubles.
bool memory_file_rows(struct memory_file *file, const double *numbers, size_t row_count, int width,
                      struct starsift_error *error);

// The inverse. False if there are too few.
bool rows_read(struct span lines, double *numbers, size_t row_count, int width);

// The table `file` has each content once, however many campaigns use it.
bool stored_file_add(struct database *database, struct span content, int64_t *id,
                     struct starsift_error *error);

// A file of parameter sets, or of any rows of numbers.
bool stored_file_add_rows(struct database *database, const double *numbers, size_t row_count,
                          int width, int64_t *id, struct starsift_error *error);

struct stored_file {
    struct query query;
    struct span digest, content; // until it is closed
};

// Close it even if this fails. A zeroed one may be closed too.
bool stored_file_open(struct database *database, int64_t id, struct stored_file *file,
                      struct starsift_error *error);
void stored_file_close(struct stored_file *file);

struct staged_file {
    char name[80];
    size_t size;
};

// Puts the file among the project's downloads, unless it is there. Its name is `stem`, or else one
// that follows from its content, and then `ending`.
bool stored_file_stage(struct database *database, int64_t id, const char *stem, const char *ending,
                       struct staged_file *staged, struct starsift_error *error);

#endif
