#include "run/checkpoint_files.h"

#include "base/file.h"

enum { NEWEST, PREVIOUS, SET_ASIDE, FILE_COUNT };

struct paths {
    char of[FILE_COUNT][FILENAME_MAX];
};

static bool paths_init(struct paths *paths, const struct checkpoint_place *place)
{
    static const char *const endings[FILE_COUNT] = {"checkpoint", "previous", "damaged"};
    for (int file = 0; file < FILE_COUNT; file++)
        if (snprintf(paths->of[file], FILENAME_MAX, "%s/%s.%s", place->directory, place->name.text,
                     endings[file]) >= FILENAME_MAX)
            return false;
    return true;
}

static enum checkpoint_condition condition_of(const char *path,
                                              const struct checkpoint_place *place)
{
    return archive_read(path, &place->name, NULL, NULL).condition;
}

static void set_aside(const struct paths *paths, int file, const char *reason,
                      const struct warnings *warnings)
{
    struct starsift_error error;
    warn(warnings, "%s: the checkpoint is damaged and is set aside: %s", paths->of[file], reason);
    if (!file_rename(paths->of[file], paths->of[SET_ASIDE], &error))
        warn(warnings, "%s", error.message);
}

bool checkpoint_files_load(const struct checkpoint_place *place, archive_reader *reader,
                           void *state, const struct warnings *warnings)
{
    struct paths paths;
    if (!paths_init(&paths, place))
        return false;
    for (int file = NEWEST; file <= PREVIOUS; file++) {
        struct checkpoint_verdict verdict =
            archive_read(paths.of[file], &place->name, reader, state);
        if (verdict.condition == CHECKPOINT_SOUND)
            return true;
        if (verdict.condition == CHECKPOINT_DAMAGED)
            set_aside(&paths, file, verdict.reason, warnings);
        if (verdict.condition == CHECKPOINT_FOREIGN)
            warn(warnings, "%s: the checkpoint is left alone: %s", paths.of[file], verdict.reason);
    }
    return false;
}

bool checkpoint_files_save(const struct checkpoint_place *place, archive_writer *writer,
                           const void *state, struct starsift_error *error)
{
    struct paths paths;
    if (!paths_init(&paths, place))
        return fail(error, STARSIFT_CANNOT_WRITE, "the checkpoint directory's name is too long");
    enum checkpoint_condition newest = condition_of(paths.of[NEWEST], place);
    enum checkpoint_condition previous = condition_of(paths.of[PREVIOUS], place);
    if (newest == CHECKPOINT_FOREIGN && previous == CHECKPOINT_FOREIGN)
        return fail(error, STARSIFT_CANNOT_WRITE,
                    "%s: cannot write: a checkpoint of other work or a newer format is in the way",
                    paths.of[NEWEST]);

    struct output output;
    const char *path = paths.of[newest == CHECKPOINT_FOREIGN ? PREVIOUS : NEWEST];
    if (!directory_make(place->directory, error) || !output_open(&output, path, error))
        return false;
    archive_write(output.stream, &place->name, writer, state);

    // Only a sound one becomes the fallback. If it cannot, the new one is still worth having.
    struct starsift_error ignored;
    if (newest == CHECKPOINT_SOUND && previous != CHECKPOINT_FOREIGN)
        file_rename(paths.of[NEWEST], paths.of[PREVIOUS], &ignored);
    return output_commit(&output, error);
}

void checkpoint_files_remove(const struct checkpoint_place *place, const struct warnings *warnings)
{
    struct paths paths;
    if (!paths_init(&paths, place))
        return;
    for (int file = FILE_COUNT - 1; file >= NEWEST; file--) {
        struct starsift_error error;
        if (condition_of(paths.of[file], place) != CHECKPOINT_FOREIGN &&
            !file_remove(paths.of[file], &error))
            warn(warnings, "%s", error.message);
    }
}
