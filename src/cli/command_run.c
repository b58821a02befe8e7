#include "cli/commands.h"
#include "cli/evaluation.h"
#include "cli/standalone.h"

// Until the inputs are read there is nothing to save, and a signal simply ends the process.
bool command_run(const struct options *options, struct starsift_error *error)
{
    struct evaluation evaluation;
    if (!evaluation_prepare(&evaluation, options, error))
        return false;
    struct standalone standalone;
    standalone_begin(&standalone, options->checkpoint_interval);
    bool done = evaluation_perform(&evaluation, &standalone.host, error);
    standalone_end(&standalone);
    evaluation_free(&evaluation);
    return done;
}
