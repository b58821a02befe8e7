// Every option of every command.
#include <limits.h>

#include "cli/commands.h"
#include "result/result.h"
#include "sample/sample.h"

#define FIELD(member) offsetof(struct options, member)

_Static_assert(sizeof(enum method) == sizeof(int), "enums are stored as ints");

enum {
    EVALUATING = 1U << COMMAND_DROP_IN | 1U << COMMAND_RUN,
    DESCRIBING = 1U << COMMAND_INFO,
    SIMULATING = 1U << COMMAND_SIMULATE,
    VERIFYING = 1U << COMMAND_VERIFY,
    FITTING = 1U << COMMAND_FIT,
    SAMPLING = 1U << COMMAND_SAMPLE,
    SEPARATING = 1U << COMMAND_SEPARATE,
    SWEEPING = 1U << COMMAND_SWEEP,
    PLOTTING = 1U << COMMAND_PLOT,
    RESUMING = EVALUATING | FITTING | SAMPLING | SEPARATING | SWEEPING,
    COMPUTING = RESUMING | VERIFYING,
    EVERY_COMMAND = (1U << COMMAND_COUNT) - 1,
};

static const struct option workunit_options[] = {
    {"astronomy-parameter-file", 'a', OPTION_TEXT, FIELD(source.parameter_path), "FILE",
     .help = "the workunit (default astronomy_parameters.txt)"},
    {"model", 0, OPTION_TEXT, FIELD(source.model_name), .choices = model_names,
     .help = "default: as the workunit says or implies"},
    {"modfit", 'f', OPTION_SWITCH, FIELD(source.modfit), .help = "use the modified fit"},
    {"newbg", 'y', OPTION_SWITCH, FIELD(source.broken_power_law),
     .help = "make the background a broken power law"},
    {"sets", 0, OPTION_TEXT, FIELD(source.sets_path), "FILE", .help = "parameter sets, one a line"},
    {"search-parameters", 0, OPTION_TEXT, FIELD(source.search_path), "FILE",
     .help = "one set, from a search file"},
    {"p", 'p', OPTION_VALUES, FIELD(values), "VALUE...", .help = "parameter sets, end to end"},
    {"np", 0, OPTION_INTEGER, FIELD(announced_values), "N", .max = INT_MAX,
     .help = "check that -p has N values in all"},
    {0},
};

static const struct option star_options[] = {
    {"star-points-file", 's', OPTION_TEXT, FIELD(source.star_path), "FILE",
     .help = "default: the file that the workunit names, or else stars.txt for an evaluation"},
    {"columns", 0, OPTION_TEXT, FIELD(source.columns), "LIST",
     .help = "which columns hold what, as in l,b,g or ra=RAdeg,dec=3,r=Dist:pc"},
    {"inside-only", 0, OPTION_PRESET, FIELD(source.star_choice), .preset = STARS_INSIDE,
     .help = "leave out stars that lie outside the area or in a cut (the default of a fit)"},
    {"all-stars", 0, OPTION_PRESET, FIELD(source.star_choice), .preset = STARS_ALL,
     .help = "count every star, wherever it lies"},
    {0},
};

static const struct option method_options[] = {
    {"method", 0, OPTION_CHOICE, FIELD(settings.method), .choices = method_names,
     .help = "sum few points (default), or every cell"},
    {"tolerance", 0, OPTION_REAL, FIELD(settings.tolerance), "X", .min = MIN_TOLERANCE,
     .max = MAX_TOLERANCE, .help = "relative, for the reduced method (default 1e-10)"},
    {"backend", 0, OPTION_CHOICE, FIELD(settings.backend), .choices = backend_names,
     .help = "auto takes a GPU if the work repays starting it"},
    {"force-no-opencl", 0, OPTION_PRESET, FIELD(settings.backend), .preset = BACKEND_CPU,
     .help = "the same as --backend cpu"},
    {0},
};

static const struct option cpu_options[] = {
    {"simd", 0, OPTION_CHOICE, FIELD(settings.simd), .choices = simd_names,
     .help = "the CPU's vector instructions"},
    {"force-no-intrinsics", 0, OPTION_PRESET, FIELD(settings.simd), .preset = SIMD_PORTABLE,
     .help = "the same as --simd portable"},
    {"threads", 0, OPTION_INTEGER, FIELD(settings.threads), "N", .min = 1, .max = MAX_THREADS,
     .help = "default: every core that the process may use"},
    {"nthreads", 0, OPTION_INTEGER, FIELD(settings.threads), "N", .min = 1, .max = MAX_THREADS,
     .help = "the same as --threads"},
    {0},
};

static const struct option gpu_options[] = {
    {"device", 'd', OPTION_GPUS, FIELD(settings.devices), "N,...", .max = INT_MAX,
     .help = "the GPUs' numbers, or all (default 0)"},
    {"precision", 0, OPTION_CHOICE, FIELD(settings.precision), .choices = precision_names,
     .help = "of the grid's integrals on a GPU (default double)"},
    {"gpu-likelihood", 0, OPTION_SWITCH, FIELD(settings.gpu_likelihood),
     .help = "take a GPU, if there is one, however little the work"},
    {"gpu-target-frequency", 'q', OPTION_REAL, FIELD(settings.launch_frequency), "HZ", .max = 1e6,
     .help = "at least so many launches a second, to keep the desktop smooth (default 60)"},
    {"non-responsive", 'r', OPTION_SWITCH, FIELD(settings.long_launches),
     .help = "let launches take longer"},
    {0},
};

static const struct option checkpoint_options[] = {
    {"checkpoint-dir", 0, OPTION_TEXT, FIELD(settings.checkpoint_directory), "DIR",
     .help = "made when first needed (default checkpoints)"},
    {"checkpoint-interval", 0, OPTION_REAL, FIELD(checkpoint_interval), "SECONDS", .max = 1e9,
     .help = "default 60; 0 saves at every chance"},
    {"r-increment", 0, OPTION_INTEGER, FIELD(settings.r_increment), "N", .min = 1, .max = 1e6,
     .help = "r steps of the grid between chances to save (default: from measured time)"},
    {"ignore-checkpoint", 'i', OPTION_SWITCH, FIELD(settings.ignore_checkpoint),
     .help = "do not resume"},
    {"gpu-disable-checkpointing", 'k', OPTION_SWITCH, FIELD(settings.no_gpu_checkpoints),
     .help = "write no checkpoints on a GPU"},
    {0},
};

static const struct option result_options[] = {
    {"json", 0, OPTION_SWITCH, FIELD(json), .help = "print one JSON object a line, for each set"},
    {"result", 0, OPTION_TEXT, FIELD(result_path), "FILE",
     .help = "write the result file, which a validator reads"},
    {"output", 'o', OPTION_TEXT, FIELD(output_path), "FILE",
     .help = "write each star with a component drawn at random"},
    {"seed", 'e', OPTION_SEED, FIELD(seed), "N", .help = "for those draws (default 0)"},
    {"print-likelihood-text", 't', OPTION_FILE, FIELD(fitness_path), .file = "results.txt",
     .help = "write the fitness to results.txt"},
    {"verbose", 0, OPTION_SWITCH, FIELD(verbose),
     .help = "describe the workunit on standard error first"},
    {0},
};

static const struct option summary_options[] = {
    {"json", 0, OPTION_SWITCH, FIELD(json), .help = "print one JSON object"},
    {0},
};

static const struct option simulate_options[] = {
    {"count", 0, OPTION_INTEGER, FIELD(count), "N", .min = 1, .max = MAX_STARS,
     .help = "how many stars to draw"},
    {"seed", 'e', OPTION_SEED, FIELD(seed), "N",
     .help = "the same seed gives the same stars (default 0)"},
    {"output", 'o', OPTION_TEXT, FIELD(output_path), "FILE", .help = "the star file to write"},
    {0},
};

static const struct option verify_options[] = {
    {"no-sets", 0, OPTION_SWITCH, FIELD(no_sets), .help = "the job had no sets (the default)"},
    {"streams", 0, OPTION_INTEGER, FIELD(stream_count), "N", .max = MAX_STREAMS,
     .help = "as given to the fit that is verified"},
    {"fitness-tolerance", 0, OPTION_REAL, FIELD(fitness_tolerance), "X",
     .max = MAX_FITNESS_TOLERANCE, .help = "how far a fitness may be off (default 1e-7)"},
    {"sample", 0, OPTION_INTEGER, FIELD(sample_size), "N", .min = 1, .max = MAX_SETS,
     .help = "recompute only N sets, drawn at random"},
    {"seed", 'e', OPTION_SEED, FIELD(seed), "N", .help = "for that draw (default: unpredictable)"},
    {0},
};

static const struct option fit_options[] = {
    {"start", 0, OPTION_CHOICE, FIELD(start), .choices = start_names,
     .help = "begin at the file's values (default), or ignore them"},
    {"starts", 0, OPTION_INTEGER, FIELD(start_count), "N", .min = 1, .max = MAX_STARTS,
     .help = "how many starting points to try"},
    {"seed", 'e', OPTION_SEED, FIELD(seed), "N",
     .help = "the same seed gives the same fit (default 0)"},
    {"streams", 0, OPTION_INTEGER, FIELD(stream_count), "N", .max = MAX_STREAMS,
     .help = "fit N streams (default: as many as the workunit has)"},
    {"time-limit", 0, OPTION_REAL, FIELD(time_limit), "SECONDS", .min = 0.001, .max = 1e9,
     .help = "then stop, and report the best so far"},
    {"write-params", 0, OPTION_TEXT, FIELD(parameters_path), "FILE",
     .help = "write the best fit as a workunit"},
    {"table", 0, OPTION_TEXT, FIELD(table_path), "FILE",
     .help = "write the streams' places and errors as ECSV"},
    {"result", 0, OPTION_TEXT, FIELD(result_path), "FILE",
     .help = "write the result file of a complete search, which a validator reads"},
    {"climb-version", 0, OPTION_INTEGER, FIELD(climb_version), "N", .min = 1, .max = INT_MAX,
     .help = "fail at once unless a validator of this version can retrace the climbs"},
    {"verbose", 0, OPTION_SWITCH, FIELD(verbose),
     .help = "first describe the workunit on standard error"},
    {0},
};

static const struct option sample_options[] = {
    {"output", 'o', OPTION_TEXT, FIELD(output_path), "FILE", .help = "write the draws as CSV"},
    {"table", 0, OPTION_TEXT, FIELD(table_path), "FILE",
     .help = "write the streams' places and intervals as ECSV"},
    {"priors", 0, OPTION_TEXT, FIELD(priors), "LIST",
     .help = "as in q=normal:0.6:0.1,streams.sigma=log-uniform:0.5:10"},
    {"draws", 0, OPTION_INTEGER, FIELD(wanted_draws), "N", .min = FEWEST_DRAWS, .max = MOST_DRAWS,
     .help = "effective draws of every parameter, at least (default 1000)"},
    {"seed", 'e', OPTION_SEED, FIELD(seed), "N",
     .help = "the same seed gives the same draws (default 0)"},
    {"streams", 0, OPTION_INTEGER, FIELD(stream_count), "N", .max = MAX_STREAMS,
     .help = "of the model (default: as many as the workunit has)"},
    {"time-limit", 0, OPTION_REAL, FIELD(time_limit), "SECONDS", .min = 0.001, .max = 1e9,
     .help = "then save and stop"},
    {"result", 0, OPTION_TEXT, FIELD(result_path), "FILE",
     .help = "write the result file, which a validator reads"},
    {0},
};

static const struct option track_options[] = {
    {"tracks", 0, OPTION_TEXT, FIELD(tracks_path), "FILE",
     .help = "write the streams' tracks, with errors, as CSV"},
    {"galstreams", 0, OPTION_TEXT, FIELD(galstreams_path), "DIR",
     .help = "write each track there in the form of galstreams"},
    {0},
};

static const struct option table_options[] = {
    {"output", 'o', OPTION_TEXT, FIELD(table_path), "FILE",
     .help = "the CSV file to write (default: standard output)"},
    {0},
};

static const struct option sweep_options[] = {
    {"vary", 0, OPTION_TEXT, FIELD(last_varied), "NAME[=FROM:TO[:POINTS]]",
     .help = "once or twice, as in --vary q or --vary stream2.sigma=0.5:2:50 (default range: "
             "around its value)"},
    {"svg", 0, OPTION_TEXT, FIELD(picture_path), "FILE", .help = "also draw the sweep"},
    {"title", 0, OPTION_TEXT, FIELD(title), "TEXT", .help = "the picture's title"},
    {0},
};

static const struct option plot_options[] = {
    {"output", 'o', OPTION_TEXT, FIELD(picture_path), "FILE", .help = "the SVG file to write"},
    {"title", 0, OPTION_TEXT, FIELD(title), "TEXT", .help = "default: the stripe's number"},
    {"cell-size", 0, OPTION_REAL, FIELD(cell_size), "KPC", .min = 0.001, .max = 1000,
     .help = "default: such that a cell holds about 60 stars"},
    {"csv", 0, OPTION_TEXT, FIELD(table_path), "FILE", .help = "also write each cell's counts"},
    {0},
};

static const struct option ignored_options[] = {
    {"cleanup-checkpoint", 'c', .kind = OPTION_IGNORED},
    {"debug-boinc", 'g', .kind = OPTION_IGNORED},
    {"process-priority", 'b', OPTION_IGNORED, .value_name = "N"},
    {"gpu-wait-factor", 'w', OPTION_IGNORED, .value_name = "X"},
    {"gpu-polling-mode", 'm', OPTION_IGNORED, .value_name = "N"},
    {"platform", 'l', OPTION_IGNORED, .value_name = "N"},
    {"platform-vendor", 0, OPTION_IGNORED, .value_name = "NAME"},
    {"force-no-il-kernel", .kind = OPTION_IGNORED},
    {"force-x87", .kind = OPTION_IGNORED},
    {"force-sse2", .kind = OPTION_IGNORED},
    {"force-sse3", .kind = OPTION_IGNORED},
    {"force-sse4.1", .kind = OPTION_IGNORED},
    {"force-avx", .kind = OPTION_IGNORED},
    {0},
};

static const struct option about_options[] = {
    {"help", 'h', OPTION_SWITCH, FIELD(help), .help = "print this help"},
    {"version", 'v', OPTION_SWITCH, FIELD(version), .help = "print the version"},
    {"copyright", 0, OPTION_SWITCH, FIELD(copyright), .help = "print the licence and credits"},
    {0},
};

static const struct option_group option_groups[] = {
    {"Workunit", EVERY_COMMAND, workunit_options},
    {"Stars", COMPUTING | DESCRIBING | PLOTTING, star_options},
    {"Results", EVALUATING, result_options},
    {"Verification", VERIFYING, verify_options},
    {"Fit", FITTING, fit_options},
    {"Sample", SAMPLING, sample_options},
    {"Surveys", FITTING | SAMPLING, track_options},
    {"Output", DESCRIBING | VERIFYING | FITTING | SAMPLING, summary_options},
    {"Sweep", SWEEPING, sweep_options},
    {"Output", SEPARATING | SWEEPING, table_options},
    {"Picture", PLOTTING, plot_options},
    {"Simulation", SIMULATING, simulate_options},
    {"Method", COMPUTING, method_options},
    {"CPU", COMPUTING | PLOTTING, cpu_options},
    {"GPU", COMPUTING, gpu_options},
    {"Checkpoints", RESUMING, checkpoint_options},
    {"Accepted for MilkyWay@home's sake, and ignored", EVALUATING, ignored_options},
    {"About", EVERY_COMMAND, about_options},
    {0},
};

static const struct usage *usage_of(int command)
{
    return &commands[command].usage;
}

const struct syntax starsift_syntax = {"starsift", COMMAND_COUNT, usage_of, option_groups};
