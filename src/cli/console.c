#include "cli/console.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Otherwise the next file to be opened would take a closed stream's number, and get its text.
// With a directory in its place, writing to the stream still fails.
static void occupy_closed_streams(void)
{
    int descriptor = 0;
    do
        descriptor = open("/", O_RDONLY);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        (void)close(descriptor);
}

void console_init(void)
{
    occupy_closed_streams();

    // A closed pipe or a limit on file size then fails the write, rather than ending the process
    // before it has saved its results.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    // One write for each line, so that a kill cannot leave half a result tag.
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOLBF, sizeof buffer);
}

// If an earlier write failed and left nothing to flush, errno is still that write's.
static bool flush(FILE *stream, const char *name, struct starsift_error *error)
{
    return (fflush(stream) == 0 && !ferror(stream)) ||
           fail(error, STARSIFT_CANNOT_WRITE, "%s: cannot write: %s", name, strerror(errno));
}

bool console_flush(struct starsift_error *error)
{
    return flush(stdout, "standard output", error) && flush(stderr, "standard error", error);
}

static const char *program = "starsift";
static bool escapes_markup;

void console_name_program(const char *name)
{
    program = name;
}

void console_escape_markup(void)
{
    escapes_markup = true;
}

static void put_character(unsigned char c)
{
    if (escapes_markup && (c == '<' || c == '>' || c == '&'))
        fputs(c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;", stderr);
    else
        fputc(escapes_markup && c > '~' ? '?' : c, stderr);
}

// A remark that cannot be written is no reason to fail a run.
static void remark(const char *kind, const char *message)
{
    fprintf(stderr, "%s: %s", program, kind);
    for (; *message; message++)
        put_character((unsigned char)*message);
    fputc('\n', stderr);
    clearerr(stderr);
}

void console_say(const char *message)
{
    remark("", message);
}

void console_note_resumption(double fraction)
{
    char note[64];
    snprintf(note, sizeof note, "resuming from a checkpoint, %.1f%% done", 100 * fraction);
    if (fraction > 0)
        console_say(note);
}

static void print_warning(void *context, const char *message)
{
    warning_log_add(context, message);
    remark("warning: ", message);
}

struct warning_log warned;
const struct warnings printed_warnings = {print_warning, &warned};
