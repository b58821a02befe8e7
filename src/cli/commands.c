#include "cli/commands.h"

#include "report/report.h"

static bool command_info(struct invocation *call, struct starsift_error *error)
{
    if (!invocation_load(call, false, error))
        return false;
    if (call->options->json)
        report_workunit_json(stdout, &call->workunit, &warned);
    else
        report_workunit(stdout, &call->workunit);
    return true;
}

const struct command_entry commands[COMMAND_COUNT] = {
    [COMMAND_DROP_IN] = {{"", "[OPTION...]",
                          "Stand in for milkyway_separation: result tags on standard error."},
                         false,
                         command_run},
    [COMMAND_RUN] = {{"run", "WORKUNIT [STARS] [OPTION...]",
                      "Evaluate a workunit and print a short table."},
                     true,
                     command_run},
    [COMMAND_INFO] = {{"info", "WORKUNIT [STARS] [OPTION...]",
                       "Show a workunit as it is understood, computing nothing."},
                      true,
                      command_info},
    [COMMAND_SIMULATE] = {{"simulate", "WORKUNIT --count N -o FILE [OPTION...]",
                           "Draw a star file from the workunit's model."},
                          false,
                          command_simulate},
    [COMMAND_VERIFY] = {{"verify", "WORKUNIT [STARS] RESULT [OPTION...]",
                         "Recompute a result file or a log, and say whether it holds."},
                        true,
                        command_verify},
    [COMMAND_FIT] = {{"fit", "WORKUNIT [STARS] [OPTION...]",
                      "Find the best parameters, with their errors."},
                     true,
                     command_fit},
    [COMMAND_SAMPLE] = {{"sample", "WORKUNIT [STARS] [OPTION...]",
                         "Draw from the posterior, for intervals and the evidence."},
                        true,
                        command_sample},
    [COMMAND_SEPARATE] = {{"separate", "WORKUNIT [STARS] [OPTION...]",
                           "Write each star's membership probabilities as CSV."},
                          true,
                          command_separate},
    [COMMAND_SWEEP] = {{"sweep", "WORKUNIT [STARS] --vary NAME [OPTION...]",
                        "Give the fitness along one or two parameters, as CSV and as a picture."},
                       true,
                       command_sweep},
    [COMMAND_PLOT] = {{"plot", "WORKUNIT [STARS] -o FILE [OPTION...]",
                       "Draw the wedge: the data, the model, the residual and each component."},
                      true,
                      command_plot},
};
