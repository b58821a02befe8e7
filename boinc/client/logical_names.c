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

static bool resolve_stars(void *context, const char **name, struct starsift_error *error)
{
    struct physical_names *names = context;
    return resolve(names->api, name, names->of_stars, error);
}

bool resolve_logical_names(const struct api *api, struct options *options,
                           struct physical_names *names, struct starsift_error *error)
{
    struct workunit_source *source = &options->source;
    names->api = api;
    source->star_resolver = (struct star_resolver){resolve_stars, names, source->parameter_path};
    if (!options->result_path)
        options->result_path = default_result_name;

    const char **const others[] = {
        &source->parameter_path, &source->sets_path,        &source->search_path,
        &options->answer_path,   &options->fitness_path,    &options->output_path,
        &options->result_path,   &options->parameters_path,
    };
    _Static_assert(COUNT_OF(others) == OTHER_FILE_COUNT, "each file needs room for its name");
    for (int i = 0; i < OTHER_FILE_COUNT; i++)
        if (!resolve(api, others[i], names->of_others[i], error))
            return false;
    return true;
}
