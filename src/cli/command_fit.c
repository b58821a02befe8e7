#include "cli/commands.h"

bool command_fit(const struct options *options, struct starsift_error *error)
{
    (void)options;
    return fail(error, STARSIFT_BAD_CALL, "fit is not written yet");
}
