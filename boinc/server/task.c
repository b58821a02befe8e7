#include "boinc/server/task.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const kind_names[] = {
    [TASK_BUNDLE] = "bundle", [TASK_SEARCH] = "search", [TASK_FOLLOW_UP] = "follow-up"};

static const char job_prefix[] = "sift_";

bool task_numbered(struct database *database, int64_t id, struct task *task,
                   struct starsift_error *error)
{
    struct query query =
        QUERY(database,
              "SELECT campaign, kind, sets, size, flops, token, application FROM task WHERE id = ?",
              integer(id));
    *task = (struct task){0};
    if (query_next(&query)) {
        *task = (struct task){.id = id,
                              .campaign = sqlite3_column_int64(query.row, 0),
                              .set_file = sqlite3_column_int64(query.row, 2),
                              .size = sqlite3_column_int(query.row, 3),
                              .flops = sqlite3_column_double(query.row, 4)};
        snprintf(task->token, sizeof task->token, "%s", query_text(&query, 5).start);
        snprintf(task->application, sizeof task->application, "%s", query_text(&query, 6).start);
        for (enum task_kind kind = 0; kind < COUNT_OF(kind_names); kind++)
            if (span_is(query_text(&query, 1), kind_names[kind]))
                task->kind = kind;
    }
    return query_end(&query, error);
}

bool task_add(struct database *database, const struct task *task, const char *origin,
              size_t first_set, struct starsift_error *error)
{
    return EXECUTE(
        database, error,
        "INSERT INTO task (campaign, application, kind, sets, size, flops, origin, first_set)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, 0))",
        integer(task->campaign), text(task->application), text(kind_names[task->kind]),
        integer(task->set_file), integer(task->size), real(task->flops), text(origin),
        integer((int64_t)first_set));
}

// No two searches of a project share a seed, so none can pass for another.
struct order task_order(const struct task *task)
{
    if (task->kind == TASK_BUNDLE)
        return (struct order){.kind = KIND_BUNDLE};
    return (struct order){.kind = KIND_SEARCH,
                          .random_start = task->kind == TASK_SEARCH,
                          .seed = (uint64_t)task->id,
                          .start_count = task->size};
}

struct job_name job_name(const struct task *task)
{
    struct job_name name;
    snprintf(name.text, sizeof name.text, "%s%s_%" PRId64, job_prefix, task->token, task->id);
    return name;
}

struct task_reference task_reference(const char *name)
{
    struct task_reference reference = {0};
    if (strncmp(name, job_prefix, strlen(job_prefix)) != 0)
        return reference;
    const char *token = name + strlen(job_prefix);
    if (strspn(token, "0123456789abcdef") != TOKEN_DIGITS || token[TOKEN_DIGITS] != '_')
        return reference;
    const char *number = token + TOKEN_DIGITS + 1;
    const char *rest = number + strspn(number, DIGITS);
    if (rest > number && (!*rest || *rest == '_')) {
        memcpy(reference.token, token, TOKEN_DIGITS);
        reference.id = strtoll(number, NULL, 10);
    }
    return reference;
}
