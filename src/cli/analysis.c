#include "cli/analysis.h"

#include "cli/commands.h"
#include "cli/standalone.h"

bool analysis_perform(const struct options *options,
                      bool (*work)(struct analysis *analysis, struct starsift_error *error),
                      struct starsift_error *error)
{
    struct analysis analysis = {.options = options};
    struct workunit *workunit = &analysis.workunit;
    if (!workunit_load(workunit, &options->source, &printed_warnings, error))
        return false;
    bool done =
        check_one_set(options, workunit, error) &&
        destination_try(&analysis.table, options->table_path, options, workunit, error) &&
        destination_try(&analysis.picture, options->picture_path, options, workunit, error) &&
        work(&analysis, error);
    destination_abandon(&analysis.table);
    destination_abandon(&analysis.picture);
    workunit_free(workunit);
    return done;
}

bool analysis_evaluate(const struct analysis *analysis, const struct bundle *bundle,
                       struct delivery delivery, struct starsift_error *error)
{
    struct standalone standalone;
    standalone_begin(&standalone, analysis->options->checkpoint_interval);
    bool done =
        evaluate_and_deliver(&analysis->workunit.problem, bundle, &analysis->options->settings,
                             &standalone.host, delivery, error);
    standalone_end(&standalone);
    return done;
}
