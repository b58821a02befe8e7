#include "cli/overwrite.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

// `type` is S_IFREG or S_IFDIR.
static bool same_existing(mode_t type, const char *one, const char *other)
{
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 &&
           (first.st_mode & S_IFMT) == type && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

// Returns the name within that directory.
static const char *split_path(const char *path, char directory[PATH_MAX])
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    snprintf(directory, PATH_MAX, "%.*s.", (int)(name - path), path);
    return name;
}

static bool same_entry(const char *one, const char *other)
{
    char first[PATH_MAX], second[PATH_MAX];
    return strcmp(split_path(one, first), split_path(other, second)) == 0 &&
           same_existing(S_IFDIR, first, second);
}

bool same_output(const char *one, const char *other)
{
    char first[PATH_MAX], second[PATH_MAX];
    return same_existing(S_IFREG, one, other) ||
           (follow_links(one, first) && follow_links(other, second) && same_entry(first, second));
}

bool check_spares_inputs(const char *output, const struct workunit_source *source,
                         struct starsift_error *error)
{
    const char *inputs[] = {source->parameter_path, source->star_path, source->sets_path,
                            source->search_path};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (inputs[i] && same_existing(S_IFREG, output, inputs[i]))
            return fail(error, STARSIFT_BAD_CALL, "%s: is an input, and would be overwritten",
                        output);
    return true;
}
