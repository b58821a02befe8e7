// What every checkpoint file has, as checkpoints/README.md gives it: a version line, a key, lines
// of counts, binary numbers and a checksum.
#ifndef STARSIFT_RUN_ARCHIVE_H
#define STARSIFT_RUN_ARCHIVE_H

#include <stdbool.h>
#include <stdio.h>

// A key in words. It names the files, and each file repeats it.
struct checkpoint_name {
    char text[100];
};

enum checkpoint_condition {
    CHECKPOINT_MISSING,
    CHECKPOINT_SOUND,
    CHECKPOINT_DAMAGED,
    CHECKPOINT_FOREIGN, // of other work or a newer format: not ours to use, replace or remove
};

struct checkpoint_verdict {
    enum checkpoint_condition condition;
    const char *reason; // if damaged or foreign
};

// A file on its way to or from the disk.
struct archive;

// These handle what lies between the key and the checksum. A reader returns NULL, or else why the
// file is no use, and then leaves the state as it was.
typedef void archive_writer(struct archive *archive, const void *state);
typedef const char *archive_reader(struct archive *archive, void *state);

void archive_write(FILE *stream, const struct checkpoint_name *name, archive_writer *writer,
                   const void *state);

// Judges a file by its version, checksum and key. Any reader is then given a sound one.
struct checkpoint_verdict archive_read(const char *path, const struct checkpoint_name *name,
                                       archive_reader *reader, void *state);

void archive_write_field(struct archive *archive, const char *label, long value);

// Negative unless the next line is the label and a count.
long archive_read_field(struct archive *archive, const char *label);

// Writes or reads, so that one walk over the numbers serves both directions.
void archive_transfer(struct archive *archive, double *numbers, int count);

// For a reader that has finished: whether just the checksum was left.
bool archive_is_at_end(struct archive *archive);

#endif
