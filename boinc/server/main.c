// starsift-server: the BOINC project's side. docs/validation.md describes it.
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/spelling.h"
#include "boinc/server/validate.h"
#include "input/span.h"
#include "report/describe.h"
#include "result/claim.h"

static const char tolerance_option[] = "--fitness-tolerance";

static const struct command {
    const char *name, *synopsis, *summary;
    int file_count;
    bool takes_tolerance;
    enum verdict (*judge)(const struct request *request, struct starsift_error *error);
} commands[] = {
    {"check", "FILE", "Say whether a result file or a log is whole and well formed.", 1, false,
     validate_one},
    {"compare", "[--fitness-tolerance X] FILE FILE",
     "Say whether two are for the same work and each fitness agrees to X (1e-7).", 2, true,
     validate_pair},
};

static void print_help(void)
{
    puts("starsift-server judges results for BOINC's script_validator.\n\nUsage:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  starsift-server %s %s\n      %s\n", commands[i].name, commands[i].synopsis,
               commands[i].summary);
    puts("  starsift-server --help | --version\n\n"
         "Exit status: 0 yes; 1 no; 2 a wrong call; 3 undecided, through this machine's fault.");
}

static const struct command *find_command(const char *word, struct starsift_error *error)
{
    error_set(error, STARSIFT_BAD_CALL, "unknown command '%s'; --help lists them all", word);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(word, commands[i].name) == 0)
            return &commands[i];
        if (is_slip_or_short_for(word, commands[i].name))
            error_set(error, STARSIFT_BAD_CALL, "unknown command '%s'; did you mean '%s'?", word,
                      commands[i].name);
    }
    return NULL;
}

// Steps over the option and its value, which follows a blank or '='.
static bool take_option(const struct command *command, char ***words, struct request *request,
                        struct starsift_error *error)
{
    const char *word = *(*words)++;
    size_t length = strcspn(word, "=");
    if (!command->takes_tolerance || length != strlen(tolerance_option) ||
        strncmp(word, tolerance_option, length) != 0)
        return fail(error, STARSIFT_BAD_CALL, "unknown option %s; usage: starsift-server %s %s",
                    word, command->name, command->synopsis);
    const char *value = word + length;
    if (*value)
        value++;
    else if (**words)
        value = *(*words)++;
    return (span_number(span_of(value), '.', &request->tolerance) && request->tolerance >= 0 &&
            request->tolerance <= MAX_FITNESS_TOLERANCE) ||
           fail(error, STARSIFT_BAD_CALL, "%s takes a number from 0 to %g, not '%s'",
                tolerance_option, MAX_FITNESS_TOLERANCE, value);
}

// Some releases of script_validator pass no arguments at all, which must never count as a pass.
static bool parse_request(const struct command *command, char **words, struct request *request,
                          struct starsift_error *error)
{
    int count = 0;
    for (bool options_ended = false; *words;) {
        if (options_ended || **words != '-') {
            if (count < command->file_count)
                request->paths[count] = *words;
            count++;
            words++;
        } else if (strcmp(*words, "--") == 0) {
            options_ended = true;
            words++;
        } else if (!take_option(command, &words, request, error)) {
            return false;
        }
    }
    return count == command->file_count ||
           fail(error, STARSIFT_BAD_CALL,
                "%s takes %d file%s, not %d; usage: starsift-server %s %s", command->name,
                command->file_count, plural((size_t)command->file_count), count, command->name,
                command->synopsis);
}

static bool asks_for(char **words, const char *letter, const char *name)
{
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, letter) == 0 || strcmp(*words, name) == 0)
            return true;
    return false;
}

static enum verdict perform(char **words, struct starsift_error *error)
{
    if (asks_for(words, "-h", "--help")) {
        print_help();
        return VERDICT_YES;
    }
    if (asks_for(words, "-v", "--version")) {
        puts(application_description);
        return VERDICT_YES;
    }
    if (!*words) {
        error_set(error, STARSIFT_BAD_CALL, "the command is missing; --help lists them all");
        return VERDICT_BAD_CALL;
    }
    const struct command *command = find_command(*words, error);
    struct request request = {.tolerance = DEFAULT_FITNESS_TOLERANCE};
    if (!command || !parse_request(command, words + 1, &request, error))
        return VERDICT_BAD_CALL;
    return command->judge(&request, error);
}

int main(int argc, char **argv)
{
    // The exit status is the verdict, and a log that is full or closed must not change it.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct starsift_error error = {0};
    enum verdict verdict = perform(argv + (argc > 0), &error);
    if (verdict != VERDICT_YES)
        fprintf(stderr, "starsift-server: %s%s\n",
                verdict == VERDICT_UNDECIDED ? "undecided: " : "", error.message);
    return (int)verdict;
}
