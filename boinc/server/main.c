// starsift-server: the BOINC project's side.
#include "boinc/server/request.h"
#include "cli/console.h"

// As script_validator reads them: to it, all but 0 and 3 mean no.
enum exit_status {
    EXIT_YES = 0,
    EXIT_NO = 1,
    EXIT_BAD_CALL = 2,
    EXIT_SERVER_FAULT = 3, // ask again later; not starsift's STARSIFT_BAD_INPUT
};

int main(int argc, char **argv)
{
    console_init();
    console_name_program(server_syntax.program);
    struct starsift_error error = {0};
    struct request request;
    bool done = request_parse(&request, argc, argv, &error) && request_perform(&request, &error);

    // For a daemon the exit status is a verdict, and a log that is full or closed must not change
    // it.
    bool serves_daemon = request.command >= SERVER_CHECK;
    if (done && (serves_daemon || console_flush(&error)))
        return EXIT_YES;
    enum exit_status status = error.status == STARSIFT_BAD_CALL ? EXIT_BAD_CALL : EXIT_SERVER_FAULT;
    if (error.status == STARSIFT_REFUSED || error.status == STARSIFT_BAD_INPUT)
        status = EXIT_NO;
    if (serves_daemon && status == EXIT_SERVER_FAULT)
        error_set(&error, error.status, "undecided: %s", error.message);
    console_say(error.message);
    return (int)status;
}
