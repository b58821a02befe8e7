#include "cli/destination.h"

#include "cli/console.h"

// One option may fill two of these fields, but then with the very same string.
static bool is_named_twice(const char *path, const struct options *options)
{
    const char *outputs[] = {options->output_path, options->answer_path, options->fitness_path,
                             options->result_path, options->table_path,  options->picture_path};
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        if (outputs[i] && outputs[i] != path && same_output(outputs[i], path))
            return true;
    return false;
}

// A pipe stays open, since closing it would end its reader. A file is opened anew when its turn
// comes, so that a killed run leaves no temporary behind.
bool destination_try(struct destination *destination, const char *path,
                     const struct options *options, const struct workunit *workunit,
                     struct starsift_error *error)
{
    *destination = (struct destination){.path = path};
    if (!path)
        return true;
    const struct workunit_source *source = &options->source;
    const char *inputs[] = {source->parameter_path, source->sets_path, source->search_path,
                            workunit->star_path, workunit->named_star_path};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (inputs[i] && same_file(path, inputs[i]))
            return fail(error, STARSIFT_BAD_CALL, "%s: is an input, and would be overwritten",
                        path);
    if (!output_open(&destination->output, path, error))
        return false;
    if (!destination->output.temporary_path)
        return true;
    output_abandon(&destination->output);
    return !is_named_twice(path, options) ||
           fail(error, STARSIFT_BAD_CALL, "%s: is named for two outputs", path);
}

FILE *destination_open(struct destination *destination, struct starsift_error *error)
{
    if (!destination->path)
        return stdout;
    if (!destination->output.stream && !output_open(&destination->output, destination->path, error))
        return NULL;
    return destination->output.stream;
}

bool destination_commit(struct destination *destination, struct starsift_error *error)
{
    return destination->path ? output_commit(&destination->output, error) : console_flush(error);
}

void destination_abandon(struct destination *destination)
{
    output_abandon(&destination->output);
}
