#include "cli/commands.h"

#include "report/report.h"

static bool command_info(struct invocation *call, struct starsift_error *error)
{
    (void)error;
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
                         command_run,
                         NULL},
    [COMMAND_RUN] = {{"run", "WORKUNIT [STARS...] [OPTION...]",
                      "Evaluate a workunit and print a short table."},
                     true,
                     command_run,
                     survey_command_run},
    [COMMAND_INFO] = {{"info", "WORKUNIT [STARS...] [OPTION...]",
                       "Show a workunit as it is understood, computing nothing."},
                      true,
                      command_info,
                      survey_command_info},
    [COMMAND_SIMULATE] = {{"simulate", "WORKUNIT --count N -o FILE [OPTION...]",
                           "Draw a star file from the workunit's model."},
                          false,
                          command_simulate,
                          survey_command_simulate},
    [COMMAND_VERIFY] = {{"verify", "WORKUNIT [STARS] RESULT [OPTION...]",
                         "Recompute a result file or a log, and say whether it holds."},
                        true,
                        command_verify,
                        NULL},
    [COMMAND_FIT] = {{"fit", "WORKUNIT [STARS...] [OPTION...]",
                      "Find the best parameters, with their errors."},
                     true,
                     command_fit,
                     survey_command_fit},
    [COMMAND_SAMPLE] = {{"sample", "WORKUNIT [STARS...] [OPTION...]",
                         "Draw from the posterior, for intervals and the evidence."},
                        true,
                        command_sample,
                        survey_command_sample},
    [COMMAND_SEPARATE] = {{"separate", "WORKUNIT [STARS...] [OPTION...]",
                           "Write each star's membership probabilities as CSV."},
                          true,
                          command_separate,
                          survey_command_separate},
    [COMMAND_SWEEP] = {{"sweep", "WORKUNIT [STARS] --vary NAME [OPTION...]",
                        "Give the fitness along one or two parameters, as CSV and as a picture."},
                       true,
                       command_sweep,
                       NULL},
    [COMMAND_PLOT] = {{"plot", "WORKUNIT [STARS...] -o FILE [OPTION...]",
                       "Draw the wedge, or a survey's sky: the data, the model and the residual."},
                      true,
                      command_plot,
                      survey_command_plot},
};
