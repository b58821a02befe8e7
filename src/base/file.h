// Reading a whole file, and writing one that appears whole or not at all.
#ifndef STARSIFT_BASE_FILE_H
#define STARSIFT_BASE_FILE_H

#include <stdio.h>

#include "base/error.h"

struct file_content {
    char *bytes; // followed by a NUL; the caller frees them
    size_t size;
};

// Pipes work too. A file longer than `max_size` bytes is refused without being read in full.
bool file_read(const char *path, size_t max_size, struct file_content *content,
               struct starsift_error *error);

bool file_exists(const char *path);

// Makes the directory and any missing parents.
bool directory_make(const char *path, struct starsift_error *error);

// A file being written under a temporary name. Write to `stream` without checking each call:
// output_commit notices any failure. A device or a pipe is written directly.
struct output {
    FILE *stream;
    char *path;
    char *temporary_path; // NULL when written directly
};

bool output_open(struct output *output, const char *path, struct starsift_error *error);

// Flushes, syncs and renames into place. Either way the output is closed and no temporary is left.
bool output_commit(struct output *output, struct starsift_error *error);

void output_abandon(struct output *output);

#endif
