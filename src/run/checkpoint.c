// Which files a checkpoint is kept in, so that a kill at any instant leaves a sound one.
#include "run/checkpoint.h"

#include "base/file.h"
#include "run/checkpoint_format.h"

enum { NEWEST, PREVIOUS, SET_ASIDE, FILE_COUNT };

struct paths {
    char of[FILE_COUNT][FILENAME_MAX];
};

static bool paths_init(struct paths *paths, const struct checkpoint_key *key)
{
    static const char *const endings[FILE_COUNT] = {"checkpoint", "previous", "damaged"};
    for (int file = 0; file < FILE_COUNT; file++)
        if (snprintf(paths->of[file], FILENAME_MAX, "%s/%s.%s", key->directory,
                     checkpoint_name(key).text, endings[file]) >= FILENAME_MAX)
            return false;
    return true;
}

static void set_aside(const struct paths *paths, int file, const char *reason,
                      const struct warnings *warnings)
{
    struct starsift_error error;
    warn(warnings, "%s: the checkpoint is damaged and is set aside: %s", paths->of[file], reason);
    if (!file_rename(paths->of[file], paths->of[SET_ASIDE], &error))
        warn(warnings, "%s", error.message);
}

bool checkpoint_load(const struct checkpoint_key *key, const struct workunit *workunit,
                     struct run_state *state, const struct warnings *warnings)
{
    struct paths paths;
    if (!paths_init(&paths, key))
        return false;
    for (int file = NEWEST; file <= PREVIOUS; file++) {
        struct checkpoint_verdict verdict = checkpoint_read(paths.of[file], key, workunit, state);
        if (verdict.condition == CHECKPOINT_SOUND)
            return true;
        if (verdict.condition == CHECKPOINT_DAMAGED)
            set_aside(&paths, file, verdict.reason, warnings);
        if (verdict.condition == CHECKPOINT_FOREIGN)
            warn(warnings, "%s: the checkpoint is left alone: %s", paths.of[file], verdict.reason);
    }
    return false;
}

bool checkpoint_save(const struct checkpoint_key *key, const struct run_state *state,
                     struct starsift_error *error)
{
    struct paths paths;
    if (!paths_init(&paths, key))
        return fail(error, STARSIFT_CANNOT_WRITE, "the checkpoint directory's name is too long");
    enum checkpoint_condition newest = checkpoint_inspect(paths.of[NEWEST], key).condition;
    enum checkpoint_condition previous = checkpoint_inspect(paths.of[PREVIOUS], key).condition;
    if (newest == CHECKPOINT_FOREIGN && previous == CHECKPOINT_FOREIGN)
        return fail(error, STARSIFT_CANNOT_WRITE,
                    "%s: cannot write: a checkpoint of other work or a newer format is in the way",
                    paths.of[NEWEST]);

    struct output output;
    const char *path = paths.of[newest == CHECKPOINT_FOREIGN ? PREVIOUS : NEWEST];
    if (!directory_make(key->directory, error) || !output_open(&output, path, error))
        return false;
    checkpoint_write(output.stream, key, state);

    // Only a sound one becomes the fallback. If it cannot, the new one is still worth having.
    struct starsift_error ignored;
    if (newest == CHECKPOINT_SOUND && previous != CHECKPOINT_FOREIGN)
        file_rename(paths.of[NEWEST], paths.of[PREVIOUS], &ignored);
    return output_commit(&output, error);
}

void checkpoint_remove(const struct checkpoint_key *key, const struct warnings *warnings)
{
    struct paths paths;
    if (!paths_init(&paths, key))
        return;
    for (int file = FILE_COUNT - 1; file >= NEWEST; file--) {
        struct starsift_error error;
        if (checkpoint_inspect(paths.of[file], key).condition != CHECKPOINT_FOREIGN &&
            !file_remove(paths.of[file], &error))
            warn(warnings, "%s", error.message);
    }
}
