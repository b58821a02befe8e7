#include "cli/console.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/system.h"

void console_init(void)
{
    system_prepare_streams(); // so that results can still be saved

    // One write for each line, so that a kill cannot leave half a result tag. Windows takes
    // this for full buffering, so whoever ends a line also flushes.
    static char buffer[8192];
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
    fflush(stderr);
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

void console_explain_driver_crashes(void)
{
    system_explain_driver_crashes(
        "starsift: the GPU's driver crashed; update it, or use --backend cpu\n",
        STARSIFT_GPU_FAILED);
}
