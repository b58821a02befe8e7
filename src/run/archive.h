// Checkpoint files, as checkpoints/README.md gives them: a version line, a key, lines of counts,
// binary numbers and a checksum. A kill at any instant leaves a sound one.
#ifndef STARSIFT_RUN_ARCHIVE_H
#define STARSIFT_RUN_ARCHIVE_H

#include <stdio.h>

#include "base/error.h"

// A key in words. It names the files, and each file repeats it.
struct checkpoint_name {
    char text[100];
};

struct checkpoint_place {
    const char *directory;
    struct checkpoint_name name;
};

// A file on its way to or from the disk.
struct archive;

// These handle what lies between the key and the checksum. A reader returns NULL, or else why the
// file is no use, and then leaves the state as it was.
typedef void archive_writer(struct archive *archive, const void *state);
typedef const char *archive_reader(struct archive *archive, void *state);

// Reads the newest sound checkpoint, and reports damaged ones. False if there is none to use.
bool archive_load(const struct checkpoint_place *place, archive_reader *reader, void *state,
                  const struct warnings *warnings);

// Makes the directory if need be, and keeps the checkpoint before this one as a fallback.
bool archive_save(const struct checkpoint_place *place, archive_writer *writer, const void *state,
                  struct starsift_error *error);

// Removes the files of this name, and no others.
void archive_remove(const struct checkpoint_place *place, const struct warnings *warnings);

void archive_write_field(struct archive *archive, const char *label, long value);

// Negative unless the next line is the label and a count.
long archive_read_field(struct archive *archive, const char *label);

// Writes or reads, so that one walk over the numbers serves both directions.
void archive_transfer(struct archive *archive, double *numbers, int count);

// The same, but false if what was read is not finite, or no whole number from 0 to `most`.
bool archive_transfer_finite(struct archive *archive, double *numbers, int count);
bool archive_transfer_count(struct archive *archive, int *count, int most);

// For a reader: whether just the checksum is left.
bool archive_is_at_end(struct archive *archive);

#endif
