#include "boinc/server/stored_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"
#include "boinc/server/draft.h"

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
    struct draft draft;
    bool added = draft_rows(&draft, numbers, row_count, width, error) &&
                 stored_file_add(database, draft_text(&draft), id, error);
    draft_free(&draft);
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
