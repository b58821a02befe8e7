#include "cli/destination.h"

#include "cli/console.h"
#include "cli/overwrite.h"

// A pipe stays open, since closing it would end its reader. A file is opened anew when its turn
// comes, so that a killed run leaves no temporary behind.
bool destination_try(struct destination *destination, const char *path,
                     const struct options *options, const struct workunit *workunit,
                     struct starsift_error *error)
{
    *destination = (struct destination){.path = path};
    if (!path)
        return true;
    struct workunit_source inputs = options->source;
    inputs.star_path = workunit->star_path;
    if (!check_spares_inputs(path, &inputs, error) ||
        !output_open(&destination->output, path, error))
        return false;
    if (destination->output.temporary_path)
        output_abandon(&destination->output);
    return true;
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
