#include "cli/overwrite.h"

#include <sys/stat.h>

static bool same_regular_file(const char *one, const char *other)
{
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool check_spares_inputs(const char *output, const struct workunit_source *source,
                         struct starsift_error *error)
{
    const char *inputs[] = {source->parameter_path, source->star_path, source->sets_path,
                            source->search_path};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        if (inputs[i] && same_regular_file(output, inputs[i]))
            return fail(error, STARSIFT_BAD_CALL, "%s: is an input, and would be overwritten",
                        output);
    return true;
}
