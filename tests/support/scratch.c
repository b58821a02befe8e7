#include "tests/support/scratch.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

struct scratch {
    char *folder;
    char **strings; // all that were handed out
    size_t count, capacity;
};

static char *kept(struct scratch *scratch, char *string)
{
    struct starsift_error error;
    if (!RESERVE(scratch->strings, scratch->capacity, scratch->count + 1, &error))
        abort();
    return scratch->strings[scratch->count++] = string;
}

static char *joined(const char *folder, const char *name)
{
    char *path = NULL;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        abort();
    return path;
}

int scratch_setup(void **state)
{
    struct scratch *scratch = calloc(1, sizeof *scratch);
    if (!scratch)
        return -1;
    *state = scratch;
    const char *parent = getenv("TMPDIR");
    scratch->folder = kept(scratch, joined(parent && *parent ? parent : "/tmp", "starsift-XXXXXX"));
    return mkdtemp(scratch->folder) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int scratch_teardown(void **state)
{
    enum { OPEN_FOLDERS = 16 };
    struct scratch *scratch = *state;
    int failure = nftw(scratch->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    for (size_t i = 0; i < scratch->count; i++)
        free(scratch->strings[i]);
    free(scratch->strings);
    free(scratch);
    return failure;
}

const char *scratch_folder(const struct scratch *scratch)
{
    return scratch->folder;
}

const char *scratch_path(struct scratch *scratch, const char *name)
{
    return kept(scratch, joined(scratch->folder, name));
}

const char *scratch_read(struct scratch *scratch, const char *name)
{
    struct file_content content;
    struct starsift_error error;
    if (!file_read(scratch_path(scratch, name), SIZE_MAX, &content, &error))
        fail_msg("%s", error.message);
    return kept(scratch, content.bytes);
}

const char *scratch_write(struct scratch *scratch, const char *name, const char *text)
{
    return scratch_write_bytes(scratch, name, text, strlen(text));
}

const char *scratch_write_bytes(struct scratch *scratch, const char *name, const void *bytes,
                                size_t size)
{
    const char *path = scratch_path(scratch, name);
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

int scratch_entry_count(const struct scratch *scratch)
{
    DIR *folder = opendir(scratch->folder);
    if (!folder)
        abort();
    int count = 0;
    while (readdir(folder))
        count++;
    assert_int_equal(closedir(folder), 0);
    return count - 2; // "." and ".."
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text);
}
