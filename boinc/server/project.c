#include "boinc/server/project.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

static const char folder_variable[] = "BOINC_PROJECT_DIR";

static const char *usual_folder(void)
{
    const char *named = getenv(folder_variable);
    if (named)
        return named;
    if (file_exists("config.xml"))
        return ".";
    return file_exists("../config.xml") ? ".." : NULL; // daemons work in a folder of the project's
}

bool project_find(struct project *project, const char *folder, struct starsift_error *error)
{
    if (!folder)
        folder = usual_folder();
    if (!folder)
        return fail(error, STARSIFT_BAD_CALL,
                    "this is no BOINC project's folder, as it has no config.xml; give --project");
    if (!realpath(folder, project->folder))
        return fail(error, STARSIFT_BAD_CALL, "%s: is no project: %s", folder, strerror(errno));
    // To BOINC's programs, this means more than the folder that they are run in.
    return setenv(folder_variable, project->folder, true) == 0 ||
           fail(error, STARSIFT_OUT_OF_MEMORY, "out of memory for the environment");
}

struct project_path project_path(const struct project *project, const char *name)
{
    struct project_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", project->folder, name);
    return path;
}

bool project_lock(const struct project *project, struct starsift_error *error)
{
    struct project_path path = project_path(project, "starsift.lock");
    int descriptor = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    return (descriptor >= 0 && flock(descriptor, LOCK_EX) == 0) ||
           fail(error, SERVER_FAULT, "%s: cannot lock: %s", path.text, strerror(errno));
}

// Returns 0, or an error's number.
static int spawn(pid_t *child, const char *program, const char *const *words, const char *folder,
                 int output)
{
    union { // posix_spawn changes no word, but its type does not say so
        const char *const *given;
        char *const *taken;
    } arguments = {words};
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!failure)
        failure = posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    if (!failure)
        failure = posix_spawn_file_actions_addchdir_np(&actions, folder);
    if (!failure)
        failure = posix_spawn(child, program, &actions, NULL, arguments.taken, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

// Reads to the end, so that the program never waits for room in the pipe.
static void collect(int descriptor, struct program_output *output)
{
    char block[BUFSIZ];
    size_t used = 0;
    for (ssize_t count; (count = read(descriptor, block, sizeof block)) > 0;)
        for (ssize_t i = 0; i < count && used + 1 < sizeof output->text; i++)
            output->text[used++] = block[i];
    output->text[used] = '\0';
}

bool project_run(const struct project *project, const char *const *words,
                 struct program_output *output, struct starsift_error *error)
{
    char name[NAME_MAX];
    snprintf(name, sizeof name, "bin/%s", words[0]);
    struct project_path program = project_path(project, name);
    *output->text = '\0';
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, SERVER_FAULT, "%s: cannot run: %s", program.text, strerror(errno));
    pid_t child = 0;
    int failure = spawn(&child, program.text, words, project->folder, ends[1]), status = 0;
    close(ends[1]);
    collect(ends[0], output);
    close(ends[0]);
    if (!failure && waitpid(child, &status, 0) < 0)
        failure = errno;
    if (failure)
        return fail(error, SERVER_FAULT, "%s: cannot run: %s", program.text, strerror(failure));
    return status == 0 || fail(error, SERVER_FAULT, "%s failed: %.*s", name,
                               (int)strcspn(output->text, "\n"), output->text);
}
