#include "cli/commands.h"
#include "cli/help.h"

static bool perform(const struct options *options, struct starsift_error *error)
{
    if (options->help)
        print_help(options->command);
    else if (options->copyright)
        print_copyright();
    else if (options->version)
        print_version();
    else if (!commands[options->command].perform(options, error))
        return false;
    return console_flush(error);
}

int main(int argc, char **argv)
{
    console_init();
    struct starsift_error error = {0};
    struct options options;
    bool succeeded = options_parse(&options, argc, argv, &error);
    if (succeeded) {
        succeeded = perform(&options, &error);
        options_free(&options);
    }
    if (succeeded)
        return STARSIFT_OK;
    console_say(error.message);
    return (int)error.status;
}
