#include "boinc/client/logical_names.h"

#include <string.h>

static const char default_result_name[] = "starsift_result"; // as in templates/starsift_out

static bool resolve(const struct api *api, const char **name, char physical[FILENAME_MAX],
                    struct starsift_error *error)
{
    if (!*name)
        return true;
    if (strlen(*name) >= FILENAME_MAX || api->resolve_filename(*name, physical, FILENAME_MAX) != 0)
        return fail(error, STARSIFT_BAD_CALL, "cannot resolve the file name %s", *name);
    *name = physical;
    return true;
}

// With its last slash.
static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

// A Lua workunit may name its stars. The reader looks for them beside the real workunit, but the
// name is a logical one, so it belongs beside the workunit's logical name.
static bool find_star_name(const struct workunit_source *source, const char *workunit_name,
                           char name[FILENAME_MAX], struct starsift_error *error)
{
    struct workunit_source starless = *source;
    starless.skips_stars = true;
    starless.sets_path = starless.default_star_path = NULL;
    struct workunit workunit;
    if (!workunit_load(&workunit, &starless, &(struct warnings){0}, error))
        return false;
    const char *path = workunit.star_path;
    size_t real_folder = folder_length(source->parameter_path);
    if (path && strncmp(path, source->parameter_path, real_folder) == 0)
        snprintf(name, FILENAME_MAX, "%.*s%s", (int)folder_length(workunit_name), workunit_name,
                 path + real_folder);
    else
        snprintf(name, FILENAME_MAX, "%s", path ? path : source->default_star_path);
    workunit_free(&workunit);
    return true;
}

static bool resolve_stars(const struct api *api, struct workunit_source *source,
                          const char *workunit_name, char physical[FILENAME_MAX],
                          struct starsift_error *error)
{
    char found[FILENAME_MAX];
    const char *name = source->star_path ? source->star_path : found;
    if (!source->star_path && !find_star_name(source, workunit_name, found, error))
        return false;
    source->star_path = physical;
    return resolve(api, &name, physical, error);
}

bool resolve_logical_names(const struct api *api, struct options *options,
                           struct physical_names *names, struct starsift_error *error)
{
    struct workunit_source *source = &options->source;
    const char *workunit_name = source->parameter_path;
    if (!options->result_path)
        options->result_path = default_result_name;

    const char **const all_but_stars[] = {
        &source->parameter_path, &source->sets_path,     &source->search_path,
        &options->answer_path,   &options->fitness_path, &options->output_path,
        &options->result_path,
    };
    enum { STARS = sizeof all_but_stars / sizeof *all_but_stars };
    _Static_assert(STARS + 1 == TASK_FILE_COUNT, "each file needs room for its name");
    for (int i = 0; i < STARS; i++)
        if (!resolve(api, all_but_stars[i], names->of[i], error))
            return false;
    return resolve_stars(api, source, workunit_name, names->of[STARS], error);
}
