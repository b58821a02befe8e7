// starsift fit: the best parameters of a workunit, with their errors.
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/fitting.h"
#include "cli/standalone.h"

bool command_fit(const struct options *options, struct starsift_error *error)
{
    struct fitting fitting;
    if (!fitting_prepare(&fitting, options, error))
        return false;
    struct standalone standalone;
    standalone_begin(&standalone, options->checkpoint_interval);
    bool searched = fitting_search(&fitting, &standalone.host, error);
    standalone_end(&standalone);
    bool fitted = searched && fitting_deliver(&fitting, error);
    fitting_free(&fitting);
    return fitted;
}
