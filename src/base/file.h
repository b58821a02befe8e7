// Reading a whole file, and writing one that appears whole or not at all.
#ifndef STARSIFT_BASE_FILE_H
#define STARSIFT_BASE_FILE_H

#include <limits.h>
#include <stdio.h>

#include "base/error.h"

enum { PATH_SIZE = 4096 }; // bytes; Linux's limit. Windows' PATH_MAX is far below what it allows.

// How much of a path names the file's directory, with the last separator.
int path_directory_length(const char *path);

// Whether it starts at a root or a drive, so that no directory may be put before it.
bool path_is_absolute(const char *path);

struct file_content {
    char *bytes; // followed by a NUL; the caller frees them
    size_t size;
};

// Pipes work too. A file longer than `max_size` bytes is refused without being read in full,
// and errno is then EFBIG.
bool file_read(const char *path, size_t max_size, struct file_content *content,
               struct starsift_error *error);

// To read its bytes as they are. NULL, with errno set, on failure.
FILE *file_open(const char *path);

bool file_exists(const char *path);

// Whether there surely is no file. False also where that cannot be found out.
bool file_is_missing(const char *path);

// Whether it is a stored file with something in it, so that reading it waits for no one.
bool file_is_ordinary(const char *path);

// Makes the directory and any missing parents.
bool directory_make(const char *path, struct starsift_error *error);

// Replaces whatever is at `to`, in one step.
bool file_rename(const char *from, const char *to, struct starsift_error *error);

// Also removes the temporaries that killed writers of it left. A missing file is no failure.
bool file_remove(const char *path, struct starsift_error *error);

// A file being written under a temporary name. Write to `stream` without checking each call:
// output_commit notices any failure. A device, a pipe or a standard stream is written directly,
// and a symbolic link is followed. The next writer removes a killed one's temporary.
struct output {
    FILE *stream;
    char *path;           // where the file will be, links followed
    char *temporary_path; // NULL when written directly
};

bool output_open(struct output *output, const char *path, struct starsift_error *error);

// Flushes, syncs and renames into place. Either way the output is closed and no temporary is left.
bool output_commit(struct output *output, struct starsift_error *error);

// Opens, writes and commits, for content that is at hand.
bool file_write(const char *path, const char *bytes, size_t size, struct starsift_error *error);

// Leaves what was at the path. Harmless on an output that is zeroed, closed or failed to open.
void output_abandon(struct output *output);

// Text that is written in memory. It must stay in place while it is open. Write to `stream` without
// checking each call: memory_file_close notices any failure. Not on Windows.
struct memory_file {
    FILE *stream;
    char *bytes; // once it is closed; followed by a NUL; the caller frees them
    size_t size;
};

bool memory_file_open(struct memory_file *file, struct starsift_error *error);
bool memory_file_close(struct memory_file *file, struct starsift_error *error);

// Whether two paths, however spelt, name one ordinary file. An output need not exist yet.
bool same_file(const char *one, const char *other);
bool same_output(const char *one, const char *other);

#endif
