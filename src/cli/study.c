#include "cli/study.h"

#include "cli/commands.h"
#include "cli/standalone.h"

bool study_perform(const struct options *options,
                   bool (*work)(struct study *study, struct starsift_error *error),
                   struct starsift_error *error)
{
    struct study study = {.options = options};
    struct workunit *workunit = &study.workunit;
    if (!workunit_load(workunit, &options->source, &printed_warnings, error))
        return false;
    bool done = check_one_set(options, workunit, error) &&
                destination_try(&study.table, options->table_path, options, workunit, error) &&
                destination_try(&study.picture, options->picture_path, options, workunit, error) &&
                work(&study, error);
    destination_abandon(&study.table);
    destination_abandon(&study.picture);
    workunit_free(workunit);
    return done;
}

bool study_evaluate(const struct study *study, const struct bundle *bundle,
                    struct delivery delivery, struct starsift_error *error)
{
    struct standalone standalone;
    standalone_begin(&standalone, study->options->checkpoint_interval);
    bool done = evaluate_and_deliver(&study->workunit.problem, bundle, &study->options->settings,
                                     &standalone.host, delivery, error);
    standalone_end(&standalone);
    return done;
}
