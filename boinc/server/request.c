#include "boinc/server/request.h"

#include <limits.h>
#include <stdio.h>

#include "fit/fit.h"
#include "report/report.h"
#include "result/result.h"

// clang-format off
static const struct {
    bool (*perform)(const struct request *request, struct starsift_error *error);
    int fewest_operands, most_operands;
    struct usage usage;
} commands[SERVER_COMMAND_COUNT] = {
    [SERVER_CREATE] = {server_create, 2, MAX_OPERANDS, {"create", "NAME WORKUNIT [STARS...] [OPTION...]",
        "Begin a campaign, with its own copy of the workunit and the stars."}},
    [SERVER_SUBMIT] = {server_submit, 1, 1, {"submit", "NAME [OPTION...]",
        "Hand searches, samples or bundles to BOINC."}},
    [SERVER_STATUS] = {server_status, 0, 1, {"status", "[NAME] [OPTION...]",
        "Show the tasks and the best fit of one campaign, or of all."}},
    [SERVER_EXPORT] = {server_export, 1, 1, {"export", "NAME [OPTION...]",
        "Write the best fit as a workunit."}},
    [SERVER_RESULTS] = {server_export, 1, 1, {"results", "NAME [OPTION...]",
        "Write each search's best fit and each bundle's sets as CSV."}},
    [SERVER_POSTERIOR] = {server_posterior, 1, 1, {"posterior", "NAME [OPTION...]",
        "Merge the samples, for intervals and the evidence."}},
    [SERVER_STOP] = {server_stop, 1, 1, {"stop", "NAME [OPTION...]",
        "Submit no more. Tasks that are out still count when they return."}},
    [SERVER_RESUME] = {server_stop, 1, 1, {"resume", "NAME [OPTION...]",
        "Let a stopped campaign submit again."}},
    [SERVER_CHECK] = {server_check, 1, 1, {"check", "FILE [OPTION...]",
        "Say whether a result is well formed and, in a campaign, true."}},
    [SERVER_COMPARE] = {server_compare, 2, 2, {"compare", "FILE FILE [OPTION...]",
        "Say whether two results are for the same work, and agree."}},
    [SERVER_ASSIMILATE] = {server_assimilate, 2, 3, {"assimilate",
        "JOB_ID FILE | --error MASK JOB JOB_ID BATCH",
        "Count a job's valid result, or its failure, once."}},
};
// clang-format on

#define FIELD(member) offsetof(struct request, member)

static const struct option model_options[] = {
    {"model", 0, OPTION_TEXT, FIELD(source.model_name), .choices = model_names,
     .help = "default: as the workunit says or implies"},
    {"modfit", 'f', OPTION_SWITCH, FIELD(source.modfit), .help = "use the modified fit"},
    {"newbg", 'y', OPTION_SWITCH, FIELD(source.broken_power_law),
     .help = "make the background a broken power law"},
    {"columns", 0, OPTION_TEXT, FIELD(source.columns), "LIST",
     .help = "which of the stars' columns hold what, as for starsift"},
    {"inside-only", 0, OPTION_PRESET, FIELD(source.star_choice), .preset = STARS_INSIDE,
     .help = "leave out stars that lie outside the area or in a cut (the default)"},
    {"all-stars", 0, OPTION_PRESET, FIELD(source.star_choice), .preset = STARS_ALL,
     .help = "count every star, wherever it lies"},
    {"streams", 0, OPTION_INTEGER, FIELD(stream_count), "N", .max = MAX_STREAMS,
     .help = "fit N streams (default: as many as the workunit has)"},
    {"priors", 0, OPTION_TEXT, FIELD(priors), "LIST", .help = "of samples, as for starsift"},
    {0},
};

static const struct option sizing_options[] = {
    {"task-minutes", 0, OPTION_REAL, FIELD(task_minutes), "X", .min = 0.001, .max = 1440,
     .help =
         "how long a task would take on one core of this machine, or on a fast GPU (default 10)"},
    {"core-gflops", 0, OPTION_REAL, FIELD(core_gflops), "X", .min = 0.01, .max = 1000,
     .help = "that core's speed in BOINC's benchmark, for estimates and credit (default 5)"},
    {0},
};

static const struct option budget_options[] = {
    {"budget", 0, OPTION_INTEGER, FIELD(budget), "N", .min = 1, .max = INT_MAX,
     .help = "the most tasks that the campaign may ever have (at first 1000)"},
    {0},
};

static const struct option work_options[] = {
    {"queue", 0, OPTION_INTEGER, FIELD(queue_length), "N", .min = 1, .max = 1e6,
     .help = "add searches until N tasks are out (the default, with 100)"},
    {"searches", 0, OPTION_INTEGER, FIELD(search_count), "N", .max = 1e6,
     .help = "add N searches; 0 only sends what is planned already"},
    {"samples", 0, OPTION_INTEGER, FIELD(sample_count), "N", .min = 1, .max = 1e6,
     .help = "add N independent samples of the posterior"},
    {"sets", 0, OPTION_TEXT, FIELD(sets_path), "FILE", .help = "add these sets, in bundles"},
    {"starts", 0, OPTION_INTEGER, FIELD(start_count), "N", .min = 1, .max = MAX_STARTS,
     .help = "in each search (default: as many as fill a task)"},
    {"bundle-size", 0, OPTION_INTEGER, FIELD(bundle_size), "N", .min = 1, .max = MAX_SETS,
     .help = "the most sets in a bundle (default: as many as fill a task)"},
    {"draws", 0, OPTION_INTEGER, FIELD(draw_count), "N", .min = FEWEST_DRAWS, .max = MOST_DRAWS,
     .help = "effective ones in each sample (default: as many as fill a task, 2000 to 6000, or "
             "with --gpu 20000)"},
    {"gpu", 0, OPTION_SWITCH, FIELD(is_for_gpus), .help = "size the tasks for GPUs"},
    {"app", 0, OPTION_TEXT, FIELD(application), "NAME",
     .help = "the project's name for the application (default starsift, or starsift_gpu)"},
    {0},
};

static const struct option status_options[] = {
    {"json", 0, OPTION_SWITCH, FIELD(json), .help = "print one JSON object for each campaign"},
    {0},
};

static const struct option output_options[] = {
    {"output", 'o', OPTION_TEXT, FIELD(output_path), "FILE", .help = "default: standard output"},
    {0},
};

static const struct option posterior_options[] = {
    {"json", 0, OPTION_SWITCH, FIELD(json), .help = "print one JSON object"},
    {"output", 'o', OPTION_TEXT, FIELD(output_path), "FILE", .help = "write the draws as CSV"},
    {"table", 0, OPTION_TEXT, FIELD(table_path), "FILE",
     .help = "write the streams' places and intervals as ECSV"},
    {"draws", 0, OPTION_INTEGER, FIELD(draw_count), "N", .min = FEWEST_DRAWS, .max = INT_MAX,
     .help = "effective draws of every parameter, at least (default 1000)"},
    {"leave-out", 0, OPTION_TEXT, FIELD(left_out), "TASK,...",
     .help = "ignore these tasks' samples"},
    {0},
};

static const struct option stop_options[] = {
    {"cancel", 0, OPTION_SWITCH, FIELD(cancel),
     .help = "also cancel the tasks that are out, which may cost their hosts the credit"},
    {0},
};

static const struct option compare_options[] = {
    {"fitness-tolerance", 0, OPTION_REAL, FIELD(tolerance), "X", .max = MAX_FITNESS_TOLERANCE,
     .help = "how far two fitnesses may differ (default 1e-7)"},
    {0},
};

static const struct option assimilate_options[] = {
    {"error", 0, OPTION_INTEGER, FIELD(error_mask), "MASK", .max = INT_MAX,
     .help = "BOINC gave the job up, for these reasons"},
    {0},
};

static const struct option common_options[] = {
    {"project", 0, OPTION_TEXT, FIELD(project_folder), "DIR",
     .help = "the BOINC project (default: BOINC_PROJECT_DIR, this folder or its parent)"},
    {"help", 'h', OPTION_SWITCH, FIELD(help), .help = "print this help"},
    {"version", 'v', OPTION_SWITCH, FIELD(version), .help = "print the version"},
    {0},
};

static const struct option_group option_groups[] = {
    {"Model", 1U << SERVER_CREATE, model_options},
    {"Tasks", 1U << SERVER_CREATE, sizing_options},
    {"Work", 1U << SERVER_SUBMIT, work_options},
    {"Budget", 1U << SERVER_CREATE | 1U << SERVER_SUBMIT, budget_options},
    {"Output", 1U << SERVER_STATUS, status_options},
    {"Output", 1U << SERVER_EXPORT | 1U << SERVER_RESULTS, output_options},
    {"Posterior", 1U << SERVER_POSTERIOR, posterior_options},
    {"Stopping", 1U << SERVER_STOP, stop_options},
    {"Comparison", 1U << SERVER_COMPARE, compare_options},
    {"Failure", 1U << SERVER_ASSIMILATE, assimilate_options},
    {"General", (1U << SERVER_COMMAND_COUNT) - 1, common_options},
    {0},
};

static const struct usage *usage_of(int command)
{
    return &commands[command].usage;
}

const struct syntax server_syntax = {"starsift-server", SERVER_COMMAND_COUNT, usage_of,
                                     option_groups};

// Some releases of BOINC's daemons pass no arguments at all, which must never count as a pass.
static bool check_operands(const struct request *request, const struct parser *parser)
{
    int fewest = commands[request->command].fewest_operands;
    int most = commands[request->command].most_operands;
    if (request->command == SERVER_ASSIMILATE && request->error_mask < 0)
        most = fewest;
    else if (request->command == SERVER_ASSIMILATE) // BOINC before 1.6 gives JOB_ID alone
        fewest = request->operand_count == 1 && span_has_only(span_of(*request->operands), DIGITS)
                     ? 1
                     : most;
    const struct usage *usage = usage_of(request->command);
    if (request->operand_count > most)
        return refuse_operand(parser, request->operands[most]);
    return request->operand_count >= fewest ||
           fail(parser->error, STARSIFT_BAD_CALL, "an argument is missing; usage: %s %s %s",
                server_syntax.program, usage->name, usage->synopsis);
}

bool request_parse(struct request *request, int argc, char **argv, struct starsift_error *error)
{
    *request = (struct request){.command = argc > 1 ? command_named(&server_syntax, argv[1]) : -1,
                                .stream_count = -1,
                                .task_minutes = 10,
                                .core_gflops = 5,
                                .search_count = -1,
                                .tolerance = DEFAULT_FITNESS_TOLERANCE,
                                .error_mask = -1};
    if (argc < 2)
        return fail(error, STARSIFT_BAD_CALL, "the command is missing; --help lists them all");
    bool has_command = request->command >= 0;
    struct parser parser = {.syntax = &server_syntax,
                            .command = has_command ? request->command : SERVER_RESUME,
                            .next = argv + 1 + has_command,
                            .end = argv + argc,
                            .fields = request,
                            .error = error};
    bool parsed = parse_words(&parser);
    if (parsed && (request->help || request->version))
        return true;
    if (!has_command)
        return refuse_command(&server_syntax, parser.operand_count ? *parser.operands : argv[1],
                              error);
    for (; request->operand_count < parser.operand_count; request->operand_count++)
        request->operands[request->operand_count] = parser.operands[request->operand_count];
    request->names_application = request->application != NULL;
    if (!request->application)
        request->application = request->is_for_gpus ? "starsift_gpu" : "starsift";
    return parsed && check_operands(request, &parser);
}

static void print_help(int command)
{
    if (command >= 0) {
        puts("Usage:");
        print_usage(&server_syntax, command);
        print_options(&server_syntax, command);
        return;
    }
    puts("starsift-server runs campaigns on a BOINC project, and judges their results.\n\nUsage:");
    for (int each = 0; each < SERVER_COMMAND_COUNT; each++)
        print_usage(&server_syntax, each);
    puts("\nEach command has its own --help. Exit status: 0 yes, or done; 1 no, or bad\n"
         "input; 2 a wrong call; 3 this machine's fault, so that a later try may succeed.");
}

bool request_perform(const struct request *request, struct starsift_error *error)
{
    if (request->help)
        print_help(request->command);
    else if (request->version)
        puts(application_description);
    else
        return commands[request->command].perform(request, error);
    return true;
}
