// Which files a checkpoint is kept in, so that a kill at any instant leaves a sound one.
#ifndef STARSIFT_RUN_CHECKPOINT_FILES_H
#define STARSIFT_RUN_CHECKPOINT_FILES_H

#include "base/error.h"
#include "run/archive.h"

struct checkpoint_place {
    const char *directory;
    struct checkpoint_name name;
};

// Reads the newest sound checkpoint, and reports damaged ones. False if there is none to use.
bool checkpoint_files_load(const struct checkpoint_place *place, archive_reader *reader,
                           void *state, const struct warnings *warnings);

// Makes the directory if need be, and keeps the checkpoint before this one as a fallback.
bool checkpoint_files_save(const struct checkpoint_place *place, archive_writer *writer,
                           const void *state, struct starsift_error *error);

// Removes the files of this name, and no others.
void checkpoint_files_remove(const struct checkpoint_place *place, const struct warnings *warnings);

#endif
