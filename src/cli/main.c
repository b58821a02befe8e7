#include "base/system.h"
#include "boinc/client/client.h"
#include "cli/commands.h"
#include "report/report.h"

static void print_overview(void)
{
    puts("starsift scores or fits a model of the Milky Way's halo on one stripe of "
         "stars.\n\nUsage:");
    for (int command = COMMAND_RUN; command < COMMAND_COUNT; command++)
        print_usage(&starsift_syntax, command);
    print_usage(&starsift_syntax, COMMAND_DROP_IN);
    puts("\nEach command has its own --help. These options serve run and the last form.");
}

static void print_help(enum command command)
{
    if (command == COMMAND_DROP_IN) {
        print_overview();
    } else {
        puts("Usage:");
        print_usage(&starsift_syntax, (int)command);
    }
    print_options(&starsift_syntax, (int)command);
}

static void print_copyright(void)
{
    puts(application_description);
    puts("Copyright (c) 2026 The starsift authors. MIT licence; there is no warranty.\n"
         "Includes Lua (Lua.org, PUC-Rio; MIT) and xxHash (Yann Collet; BSD 2-Clause).\n"
         "The model is MilkyWay@home's: Cole et al. 2008 and Weiss et al. 2018.\n"
         "starsift is independent of MilkyWay@home.");
}

static bool perform(const struct options *options, struct starsift_error *error)
{
    if (options->help)
        print_help(options->command);
    else if (options->copyright)
        print_copyright();
    else if (options->version)
        puts(application_description);
    else if (!invocation_perform(&(struct invocation){.options = options}, error))
        return false;
    return console_flush(error);
}

static int report_failure(const struct starsift_error *error)
{
    console_say(error->message);
    return (int)error->status;
}

// Only an evaluation, a fit or a sample is a task, so a volunteer may look into a slot with the
// others.
static bool is_boinc_task(int argc, char **argv)
{
    int command = argc > 1 ? command_named(&starsift_syntax, argv[1]) : -1;
    return (command < 0 || command == COMMAND_RUN || command == COMMAND_FIT ||
            command == COMMAND_SAMPLE) &&
           client_is_present();
}

int main(int argc, char **argv)
{
    console_init();
    // We use one CUDA stream, and the driver starts 0.15 s sooner with one queue than with eight.
    (void)system_set_variable("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
    struct starsift_error error = {0};
    argv = system_arguments(argv, &error);
    if (!argv)
        return report_failure(&error);
    for (argc = 0; argv[argc];)
        argc++;
    bool is_task = is_boinc_task(argc, argv);
    struct options options;
    if (!options_parse(&options, argc, argv, &error))
        return is_task ? task_perform(NULL, &error) : report_failure(&error);

    int status = STARSIFT_OK;
    if (!is_task)
        console_explain_driver_crashes();
    if (is_task && !options.help && !options.copyright && !options.version)
        status = task_perform(&options, &error);
    else if (!perform(&options, &error))
        status = report_failure(&error);
    options_free(&options);
    return status;
}
