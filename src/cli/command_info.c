#include "cli/commands.h"
#include "report/report.h"

bool command_info(const struct options *options, struct starsift_error *error)
{
    struct workunit workunit;
    if (!workunit_load(&workunit, &options->source, &printed_warnings, error))
        return false;
    if (options->json)
        report_workunit_json(stdout, &workunit, &warned);
    else
        report_workunit(stdout, &workunit);
    workunit_free(&workunit);
    return true;
}
